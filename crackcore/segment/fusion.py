"""The default method: sure main bodies, grown through weaker evidence, outlined by FCM.

Cracks are a thousandth of a frame, so after the network the work is done on lists of pixels.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from crackcore.preprocess import clahe_curves, equalised, equalised_at, smoothed, smoothed_cells
from crackcore.segment.fcm import cluster_histogram, darkness
from crackcore.segment.network import TileEvidence, assemble
from crackcore.segment.result import Segmentation
from crackcore.segment.runs import CELL_PX, Runs
from crackcore.segment.thinning import Skeleton, thin
from crackcore.settings import Detection, Fusion

FULL_SHARE_OF_LINE, FULL_SHARE_OF_SUPPORT = 0.85, 0.7  # the rest is the half size's say
ALONE = 0.7  # what a reduced size's evidence is worth when the full size sees nothing
VERY_WIDE_PX = 28  # the full size follows cracks to about 35 px; thinner marks at a quarter size are mostly joints
DOUBT = 0.05  # the most that a pixel of weak evidence takes from a run's support
AT_EDGE = 0.3  # of the support: a run that leaves the picture may go on outside
OUTLINE_WEIGHTS, OUTLINE = (0.5, 0.25, 0.25), 0.4  # line, body and FCM membership; and the sum that makes a crack pixel
BACKGROUND_STEP, BACKGROUND_SAMPLES = 4, 5  # the local background is a median of 5 × 5 quarter-size pixels, over 80 px
CROSS = np.array([(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)])


@dataclass(frozen=True)
class Evidence:
    """The network's planes, uint8, each at its own size."""

    full: np.ndarray  # the line
    half: np.ndarray  # the line
    quarter: np.ndarray  # the body, where it is very wide
    body: np.ndarray  # at full size

    @classmethod
    def of(cls, levels: list[np.ndarray], tiles: Iterable[TileEvidence]) -> "Evidence":
        (full, body), (half, _), (_, quarter) = assemble(levels, tiles)
        very_wide = cv2.morphologyEx(quarter, cv2.MORPH_OPEN, np.ones((VERY_WIDE_PX // 4,) * 2, np.uint8))
        return cls(full, half, very_wide, body)

    def at(self, y: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At these pixels, from 0 to 1: the evidence that a crack could pass, and the stricter one that it does."""
        full, half, quarter = self.full[y, x] / 255, sample(self.half, 2, y, x), ALONE * sample(self.quarter, 4, y, x)
        line = np.maximum(FULL_SHARE_OF_LINE * full + (1 - FULL_SHARE_OF_LINE) * half, ALONE * half)
        support = FULL_SHARE_OF_SUPPORT * full + (1 - FULL_SHARE_OF_SUPPORT) * half
        return np.maximum(line, quarter), np.maximum(support, quarter)

    def cells(self, weak: float, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of the cells in which the line evidence can exceed `weak`, and of their neighbours."""
        found = np.zeros([side // CELL_PX for side in self.full.shape], np.uint8)
        least_full = (weak - (1 - FULL_SHARE_OF_LINE) * weak / ALONE) / FULL_SHARE_OF_LINE
        for plane, scale, least in (
            (self.full, 1, least_full),
            (self.half, 2, weak / ALONE),
            (self.quarter, 4, weak / ALONE),
        ):
            y, x = np.divmod(np.flatnonzero(plane > min(int(255 * least), 255)), plane.shape[1])
            inside = (y * scale < shape[0]) & (x * scale < shape[1])
            found[y[inside] * scale // CELL_PX, x[inside] * scale // CELL_PX] = 1
        return np.divmod(np.flatnonzero(cv2.dilate(found, np.ones((3, 3), np.uint8)).view(bool)), found.shape[1])


def sample(plane: np.ndarray, scale: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """A reduced uint8 plane, from 0 to 1, at pixels of the full size."""
    place = [(y + 0.5) / scale - 0.5, (x + 0.5) / scale - 0.5]
    return map_coordinates(plane, place, float, order=1, mode="nearest") / 255


def segment_fusion(levels: list[np.ndarray], tiles: Iterable[TileEvidence], settings: Detection) -> Segmentation:
    shape = levels[0].shape[:2]
    evidence = Evidence.of(levels, tiles)
    rows, columns = evidence.cells(settings.fusion.weak, shape)
    down, across = np.divmod(np.arange(CELL_PX**2), CELL_PX)
    y = np.minimum(CELL_PX * rows[:, None] + down, shape[0] - 1)  # one row of pixels for each cell
    x = np.minimum(CELL_PX * columns[:, None] + across, shape[1] - 1)
    line, support = evidence.at(y, x)

    weak = line > settings.fusion.weak
    skeleton = thin(y[weak], x[weak], shape)
    run_of = Runs.of(y[weak], x[weak], shape, settings.fusion.gap_px)
    accepted = main_bodies(skeleton, run_of, evidence, settings.fusion)
    band = accepted[run_of(y[:, 0], x[:, 0])]
    grown = weak & band[:, None]

    membership = np.zeros_like(line)
    if band.any():
        grey = smoothed_cells(levels[0], rows[band], columns[band], CELL_PX, settings.preprocess)
        membership[band] = crack_membership(grey.reshape(-1, CELL_PX**2), y[band], x[band], levels, settings)
    fused = np.tensordot(OUTLINE_WEIGHTS, [line, evidence.body[y, x] / 255, membership], axes=1)

    def painted(values: np.ndarray, where: np.ndarray) -> np.ndarray:
        picture = np.zeros(shape, values.dtype)
        picture[y[where], x[where]] = values[where]
        return picture

    def shaded(values: np.ndarray) -> np.ndarray:
        return painted((255 * values).astype(np.uint8), values > 0)

    mask = painted(grown, fused > OUTLINE)
    # The outline may thin a crack but not cut it: its spine stays.
    spine = accepted[run_of(skeleton.y, skeleton.x)]
    mask[*(np.c_[skeleton.y, skeleton.x][spine] + CROSS[:, None]).clip(0, np.subtract(shape, 1)).T] = True
    return Segmentation(
        mask,
        confidence=shaded(support * band[:, None]),
        gap_px=settings.fusion.gap_px,
        stages={
            "gaussian": lambda: smoothed(levels[0], settings.preprocess),
            "clahe": lambda: equalised(smoothed(levels[0], settings.preprocess), settings.preprocess),
            "evidence": lambda: shaded(line),
            "candidates": lambda: painted(weak, weak),
            "gvm": lambda: painted(grown, support > settings.fusion.strong),
            "avm": lambda: painted(grown, grown),
            "fcm": lambda: shaded(membership),
        },
    )


def main_bodies(skeleton: Skeleton, run_of: Runs, evidence: Evidence, settings: Fusion) -> np.ndarray:
    """Which runs are cracks, by the strong evidence along each as a whole: false marks are short and alone."""
    excess = np.maximum(evidence.at(skeleton.y, skeleton.x)[1] - settings.strong, -DOUBT)
    a, b = skeleton.links.T
    length = np.hypot(skeleton.y[a] - skeleton.y[b], skeleton.x[a] - skeleton.x[b])
    owner, count = run_of(skeleton.y[a], skeleton.x[a]), run_of.count
    needed = np.full(count, settings.support)
    needed[run_of.at_edge] *= AT_EDGE
    return np.bincount(owner, length * (excess[a] + excess[b]) / 2, count) > needed


def crack_membership(
    grey: np.ndarray, y: np.ndarray, x: np.ndarray, levels: list[np.ndarray], settings: Detection
) -> np.ndarray:
    """FCM of the band's treated blue, relative to the background: 1 in the darkest cluster, 0 in the lightest."""
    shape, reduced = levels[0].shape, cv2.extractChannel(levels[2], 0)
    curves = clahe_curves(reduced, settings.preprocess)
    sparse = np.ascontiguousarray(reduced[::BACKGROUND_STEP, ::BACKGROUND_STEP])
    # The background varies slowly, so one pixel of each cell speaks for it.
    background = 255 * sample(cv2.medianBlur(sparse, BACKGROUND_SAMPLES), 4 * BACKGROUND_STEP, y[:, :1], x[:, :1])
    ratio = (equalised_at(curves, grey, y, x, shape) + 1) / (
        equalised_at(curves, background, y[:, :1], x[:, :1], shape) + 1
    )
    relative = (128 * ratio).clip(0, 255).astype(np.uint8)
    return darkness(*cluster_histogram(np.bincount(relative.ravel(), minlength=256), settings.fcm))[relative]
