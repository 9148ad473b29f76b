"""The grid of overlapping tiles in which the network sees a picture."""

from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil

import cv2
import numpy as np

BLOCK_PX = 32  # the network's coarsest stride: tiles start on multiples of it, and it answers in blocks of this size
MARGIN_PX = 192  # covers the network's whole field of view, so a tile's core gets exactly the whole picture's answer


@dataclass(frozen=True)
class Tile:
    """A core of whole blocks, in the pixels of the picture after `level` halvings."""

    level: int
    top: int
    left: int
    bottom: int
    right: int

    def cut(self, picture: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
        """The core with its margin, mirrored out to whole blocks at the picture's edge; and its top left corner."""
        top, left = max(self.top - MARGIN_PX, 0), max(self.left - MARGIN_PX, 0)
        pixels = picture[top : self.bottom + MARGIN_PX, left : self.right + MARGIN_PX]
        below, beside = (-side % BLOCK_PX for side in pixels.shape[:2])
        return cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REFLECT_101), (top, left)


def level_shape(shape: tuple[int, int], level: int) -> tuple[int, int]:
    """Height and width after halving: an odd last row or column is dropped, which keeps the levels in register."""
    return shape[0] >> level, shape[1] >> level


def tile_grid(shape: tuple[int, int], levels: int, tile_px: int) -> list[Tile]:
    """Cores of nearly equal size, at most `tile_px` a side, that cover each level exactly once."""

    def cuts(side: int) -> list[tuple[int, int]]:
        blocks = ceil(side / BLOCK_PX)
        count = ceil(blocks / (tile_px // BLOCK_PX))
        return list(pairwise(BLOCK_PX * (blocks * i // max(count, 1)) for i in range(count + 1)))

    return [
        Tile(level, top, left, bottom, right)
        for level in range(levels)
        for (top, bottom), (left, right) in product(*map(cuts, level_shape(shape, level)))
    ]
