"""Skeletons of sparse masks, at a cost that follows the mask's pixels rather than the picture's."""

from dataclasses import dataclass

import numpy as np

RING = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])  # anticlockwise from the right


@dataclass(frozen=True)
class Skeleton:
    """Pixels in reading order."""

    y: np.ndarray
    x: np.ndarray
    radius_px: np.ndarray  # about half the mask's width there
    links: np.ndarray  # M × 2: each pair of neighbours once, without diagonals that cut a corner


def removable(turn: int) -> np.ndarray:
    """For each of the 256 neighbourhoods, whether Guo and Hall (1989) remove its centre in this half of a pass."""
    ring = np.roll(np.arange(256)[:, None] >> np.arange(8) & 1 > 0, -4 * turn, axis=1)
    sides, corners, next_sides = ring[:, ::2], ring[:, 1::2], np.roll(ring[:, ::2], -1, axis=1)
    crossings = (~sides & (corners | next_sides)).sum(axis=1)
    filled = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    shielded = (ring[:, 1] | ring[:, 2] | ~ring[:, 7]) & ring[:, 0]
    return (crossings == 1) & (filled >= 2) & (filled <= 3) & ~shielded


REMOVABLE = removable(0), removable(1)


def thin(y: np.ndarray, x: np.ndarray, shape: tuple[int, ...]) -> Skeleton:
    """The skeleton that scikit-image's `thin` gives. Only the pixels beside a removal are looked at again."""
    stride = shape[1] + 2
    pixels, steps = distinct((y + 1) * stride + x + 1), RING @ (stride, 1)
    canvas = np.zeros((shape[0] + 2) * stride, np.uint8)  # 0 outside; inside, 1 + the last pass that touched the pixel
    canvas[pixels] = 1
    waiting, half_pass = [pixels, pixels], 0
    while len(waiting[0]) or len(waiting[1]):
        turn = half_pass % 2
        due = waiting[turn][canvas[waiting[turn]] > 0]
        ring = np.packbits([canvas[due + step] for step in steps], axis=0, bitorder="little")[0]
        removed = due[REMOVABLE[turn][ring]]
        canvas[removed] = 0
        touched = (removed[:, None] + steps).ravel()
        touched = touched[canvas[touched] > 0]
        canvas[touched] = min(2 + half_pass // 2, 255)
        waiting[turn] = distinct(touched)
        waiting[1 - turn] = pixels if half_pass == 0 else distinct(np.r_[waiting[1 - turn], waiting[turn]])
        half_pass += 1
    left = pixels[canvas[pixels] > 0]
    return Skeleton(left // stride - 1, left % stride - 1, canvas[left] - 0.5, links(left, canvas, stride))


def links(pixels: np.ndarray, canvas: np.ndarray, stride: int) -> np.ndarray:
    right, left, below = (canvas[pixels + step] > 0 for step in (1, -1, stride))
    linked = {
        1: right,
        stride: below,
        stride + 1: (canvas[pixels + stride + 1] > 0) & ~right & ~below,
        stride - 1: (canvas[pixels + stride - 1] > 0) & ~left & ~below,
    }
    pairs = [(np.flatnonzero(has), np.searchsorted(pixels, pixels[has] + step)) for step, has in linked.items()]
    return np.hstack(pairs).T


def distinct(values: np.ndarray) -> np.ndarray:
    """Several times faster than `np.unique`, which hashes, on values that are nearly in order."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]
