"""Sub-pixel centrelines of a segmentation, with a width and a confidence at every point."""

from dataclasses import dataclass

import cv2
import numpy as np

from crackcore.measure.graph import cracks_of, pruned
from crackcore.measure.lines import Lines
from crackcore.measure.profile import read_valleys
from crackcore.segment.result import Segmentation
from crackcore.segment.thinning import thin

STAIRCASE_PX, DIRECTION_PX = 1.5, 3.0  # smoothing that takes out the pixel grid; and that gives a steady direction
ALONG = np.arange(-2, 3)  # each profile is the mean of five, as the gauged profiles are
MEDIAN_ALONG = np.arange(-5, 6)  # an air hole beside the crack spoils a few widths in a row, not half of eleven
LEAST_REACH_PX, REACH_RADII = 16, 3  # a profile ends well outside the mask, where the background is
PROFILE_SAMPLES = 1 << 21  # read at a time, to bound memory
PINHOLE_PX = 12  # a hole in the mask of no more than this across is a pale grain in the crack, not a cell of a mesh


@dataclass(frozen=True)
class Centrelines:
    """The branches of a frame's cracks, in stored pixels: x right, y down, the first pixel's centre at (0.5, 0.5).

    Branches that meet share their end point exactly. They are in the order of their cracks.
    """

    lines: Lines
    crack: np.ndarray  # per branch, from 0
    width_px: np.ndarray  # per point; NaN where the grey shows no valley, at junctions, and at the picture's edge
    confidence: np.ndarray  # per point, 0 to 1


def trace(bgr: np.ndarray, segmentation: Segmentation) -> Centrelines:
    shape = bgr.shape[:2]
    skeleton = thin(*np.divmod(np.flatnonzero(without_pinholes(segmentation.mask)), shape[1]), shape)
    nodes, counts = pruned(skeleton)
    if not len(nodes):
        return Centrelines(Lines(np.zeros((0, 2)), np.zeros(0, int)), np.zeros(0, int), np.zeros(0), np.zeros(0))

    crack = cracks_of(skeleton, nodes, counts, segmentation.gap_px)
    nodes = nodes[np.argsort(np.repeat(crack, counts), kind="stable")]
    counts, crack = counts[np.argsort(crack, kind="stable")], np.sort(crack)

    y, x, radius = skeleton.y[nodes], skeleton.x[nodes], skeleton.radius_px[nodes]
    rough = Lines(np.c_[x, y] + 0.5, counts).smoothed(STAIRCASE_PX)
    normals = rough.smoothed(DIRECTION_PX).normals(np.ceil(radius).astype(int))  # a wide crack turns slowly
    width, offset = valleys(bgr, rough, normals, radius)

    # Near a junction a profile runs along the other branch.
    is_junction = np.bincount(nodes)[nodes] > 1
    index = np.arange(len(nodes))
    for end in (rough.first[rough.line], rough.last[rough.line]):
        blocked = is_junction[end] & (np.abs(index - end) <= radius[end] + 2)
        width[blocked] = offset[blocked] = np.nan
    shift = np.nan_to_num(offset)[rough.nearby(ALONG)].mean(axis=1)
    points = np.where(is_junction[:, None], np.c_[x, y] + 0.5, rough.points + shift[:, None] * normals)
    return Centrelines(
        Lines(points.clip(0, shape[::-1]), counts),
        crack,
        np.where(np.isnan(width), np.nan, known_median(width[rough.nearby(MEDIAN_ALONG)])),
        segmentation.confidence[y, x] / 255,
    )


def without_pinholes(mask: np.ndarray) -> np.ndarray:
    outlines, family = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [outlines[i] for i in np.flatnonzero(family[0, :, 3] >= 0).tolist()] if outlines else []
    small = [hole for hole in holes if max(cv2.boundingRect(hole)[2:]) <= PINHOLE_PX]
    return cv2.fillPoly(mask.astype(np.uint8), small, 1).view(bool) if small else mask


def valleys(bgr: np.ndarray, lines: Lines, normals: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`read_valleys` across every point, on the untreated pixels. Wider parts of the mask get longer profiles."""
    width, offset = np.full((2, len(radius)), np.nan)
    reaches = 2 ** np.ceil(np.log2(np.maximum(REACH_RADII * radius, LEAST_REACH_PX))).astype(int)
    nearby = lines.nearby(ALONG)
    for reach in np.unique(reaches):
        chosen, steps = np.flatnonzero(reaches == reach), np.arange(-reach, reach + 1, dtype=np.float32)
        for part in np.array_split(chosen, 1 + len(chosen) * len(steps) * len(ALONG) // PROFILE_SAMPLES):
            needed, again = np.unique(nearby[part], return_inverse=True)
            centre, normal = (lines.points[needed] - 0.5).astype(np.float32), normals[needed].astype(np.float32)
            places = centre[:, None] + steps[:, None] * normal[:, None]
            colours = cv2.remap(bgr, places, None, cv2.INTER_LINEAR)
            profiles = cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)[again].mean(axis=1, dtype=np.float32)
            # A profile that leaves the picture lacks one side's background, and perhaps part of the crack.
            ends = places[:, [0, -1]]
            whole = ((ends >= 0) & (ends <= (bgr.shape[1] - 1, bgr.shape[0] - 1))).all(axis=(1, 2))[again].all(axis=1)
            width[part[whole]], offset[part[whole]] = read_valleys(profiles[whole], radius[part[whole]] + 1)
    return width, offset


def known_median(rows: np.ndarray) -> np.ndarray:
    """Each row's median without its NaNs; `np.nanmedian` loops over rows, and warns of empty ones."""
    ordered, known = np.sort(rows, axis=1), np.isfinite(rows).sum(axis=1, keepdims=True)
    return np.take_along_axis(ordered, np.c_[(known - 1) // 2, known // 2], axis=1).mean(axis=1)
