"""Concrete with cracks of known width. Pixels are x right, y down, the first pixel's centre at (0.5, 0.5)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from shapely.affinity import translate

CRACK_GREY = 0.15  # of the background, in stored values: gauged cracks lack 0.85 of their width in grey
LENS_BLUR_PX = 0.65  # σ; with the spread of LENS_SHIFTS_PX a crack is blurred by 0.7
# A lens blurs before the pixels sample. Without these, a hairline inside one pixel would snap to its centre.
LENS_SHIFTS_PX = ((-0.375, -0.125), (-0.125, 0.375), (0.125, -0.375), (0.375, 0.125))
NOISE_GREY = 1.2  # a sensor in daylight, in 8-bit steps
CONCRETE_GREY = 160.0
TINT_BGR = (0.97, 1.0, 1.02)  # cement is slightly warm
GRAIN_GREY = (6.0, 4.5, 3.0, 2.0, 1.5, 1.5, 2.0, 2.5, 3.0)  # per octave, from sand at 1 px to blotches at 256 px
PIXELS_PER_AIR_HOLE = 12_000  # enough corners for overlapping frames to be aligned by
BAND_PX = 256  # rows worked on at once, so that a large picture needs only one full plane of floats
BLUR_REACH_PX = 3  # beyond 4 σ the lens adds nothing to an 8-bit value


@dataclass(frozen=True, eq=False)
class Crack:
    """A centreline, (N, 2), and a constant width in the same unit. Its ends are cut square."""

    line: np.ndarray
    width: float

    def length(self, sigma: float) -> float:
        """The length after Gaussian smoothing along the line, with its ends held in place."""
        samples_per_sigma, margin = 10, 40
        path = shapely.LineString(self.line)
        stations = np.linspace(0, path.length, math.ceil(samples_per_sigma * path.length / sigma) + 1)
        points = shapely.get_coordinates(shapely.line_interpolate_point(path, stations))
        # Mirroring the line through each end keeps the filter from pulling that end inwards.
        mirrored = np.pad(points, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
        return shapely.LineString(gaussian_filter1d(mirrored, samples_per_sigma, axis=0)[margin:-margin]).length


def jagged(rng: np.random.Generator, start: ArrayLike, end: ArrayLike) -> np.ndarray:
    """A path that wanders at every scale and never crosses itself. In pixels or millimetres: it bends every 2 to 4."""
    first, chord = np.asarray(start, float), np.subtract(end, start, dtype=float)
    span = float(np.hypot(*chord))
    aside = np.zeros(2)
    while (step := span / (len(aside) - 1)) > 4:
        reach = min(0.18 * step, 0.06 * span)  # rough close up, yet holding its course overall
        middles = (aside[:-1] + aside[1:]) / 2 + rng.uniform(-reach, reach, len(aside) - 1)
        aside = np.insert(aside, np.arange(1, len(aside)), middles)
    return first + np.outer(np.linspace(0, 1, len(aside)), chord) + np.outer(aside / span, (-chord[1], chord[0]))


def picture(width_px: int, height_px: int, cracks: Sequence[Crack], seed: int = 0) -> np.ndarray:
    """Concrete seen square on, with cracks given in pixels, as 8-bit BGR. The seed alone decides the concrete."""
    rng = np.random.default_rng(seed)
    return photograph(concrete(width_px, height_px, rng), opening(cracks), rng)


def opening(cracks: Sequence[Crack]) -> shapely.Geometry:
    """The area that the cracks take out of the surface."""
    return shapely.union_all([shapely.LineString(c.line).buffer(c.width / 2, cap_style="flat") for c in cracks])


def concrete(width_px: int, height_px: int, rng: np.random.Generator) -> np.ndarray:
    """Grey values of sound concrete, before the lens: grain, blotches and air holes."""
    sizes = [(math.ceil(width_px / 2**octave), math.ceil(height_px / 2**octave)) for octave in range(len(GRAIN_GREY))]
    grey = np.full((1, 1), CONCRETE_GREY, np.float32)
    for size, strength in zip(reversed(sizes), reversed(GRAIN_GREY), strict=True):
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC), np.float32)
        for top in range(0, len(grey), BAND_PX):
            band = grey[top : top + BAND_PX]
            band += strength * rng.standard_normal(band.shape, np.float32)
    for _ in range(width_px * height_px // PIXELS_PER_AIR_HOLE):
        x, y, radius = int(rng.integers(width_px)), int(rng.integers(height_px)), 1.5 + 5 * rng.random() ** 6
        axes = (2 * radius, 2 * radius * rng.uniform(0.7, 1))
        cv2.ellipse(grey, ((x, y), axes, rng.uniform(0, 180)), (CONCRETE_GREY * rng.uniform(0.5, 0.8),), cv2.FILLED)
    return grey


def photograph(grey: np.ndarray, opening_px: shapely.Geometry, rng: np.random.Generator) -> np.ndarray:
    """What a camera stores of a grey surface with that area cracked open: 8-bit BGR, blurred and slightly noisy."""
    height, width = grey.shape
    bgr = np.empty((height, width, 3), np.uint8)
    shifted = [translate(opening_px, *shift) for shift in LENS_SHIFTS_PX]
    for top in range(0, height, BAND_PX):
        low, high = max(top - BLUR_REACH_PX, 0), min(top + BAND_PX + BLUR_REACH_PX, height)
        sharp = grey[low:high] * (1 - (1 - CRACK_GREY) * _coverage(shifted, width, low, high))
        band: np.ndarray = cv2.GaussianBlur(sharp, (2 * BLUR_REACH_PX + 1,) * 2, LENS_BLUR_PX)[top - low :][:BAND_PX]
        band += NOISE_GREY * rng.standard_normal(band.shape, np.float32)
        bgr[top : top + BAND_PX] = cv2.merge([cv2.convertScaleAbs(band, alpha=tint) for tint in TINT_BGR])
    return bgr


def _coverage(areas: Sequence[shapely.Geometry], width: int, top: int, bottom: int) -> np.ndarray:
    """The exact share of each pixel in those rows that an area covers, averaged over the areas.

    Going along a row, cover begins at a rising piece of the outline and ends at a falling one.
    """
    changes = np.zeros((bottom - top + 1, width + 2), np.float32)
    inside = shapely.orient_polygons(shapely.intersection(areas, shapely.box(0, top, width, bottom)))
    for ring in shapely.get_rings(shapely.get_parts(inside)):
        points = _cut_at_pixel_edges(ring) - (0, top)
        x, y = ((points[:-1] + points[1:]) / 2).T
        rise, row, column = -np.diff(points[:, 1]), y.astype(int), x.astype(int)
        np.add.at(changes, (row, column), rise * (column + 1 - x))
        np.add.at(changes, (row, column + 1), rise * (x - column))
    return changes[:-1, :width].cumsum(axis=1) / len(areas)


def _cut_at_pixel_edges(ring: shapely.LinearRing) -> np.ndarray:
    """The ring's points, and more, so that the piece between any two neighbours lies in one pixel."""
    points = shapely.get_coordinates(shapely.segmentize(ring, 0.9))  # a piece now crosses one edge per axis at most
    cells, order = np.floor(points), np.arange(len(points))
    piece, axis = np.nonzero(cells[:-1] != cells[1:])
    before, after = points[piece, axis], points[piece + 1, axis]
    cuts = np.union1d(order, piece + (np.floor(np.maximum(before, after)) - before) / (after - before))
    return np.column_stack([np.interp(cuts, order, coordinate) for coordinate in points.T])
