"""Line evidence from the trained network, tile by tile, at three sizes of the picture."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from crackcore.segment.tiles import BLOCK_PX, Tile, level_shape, tile_grid

LEVELS = 3  # full size for hairlines, half for wide or blurred cracks, a quarter for very wide ones
FAINT = 50  # of 255: a block with no more evidence than this cannot add to a crack


@dataclass(frozen=True)
class TileEvidence:
    """The blocks of one tile in which the network sees something."""

    level: int
    blocks: np.ndarray  # K × 2: row and column among the level's blocks
    values: np.ndarray  # uint8, K × 2 × BLOCK_PX × BLOCK_PX: the chance of a crack's line, and of its body


@cache
def model_bytes() -> bytes:
    return files("crackcore.segment").joinpath("linenet.onnx").read_bytes()


@cache
def model_id() -> str:
    return f"linenet-{hashlib.sha256(model_bytes()).hexdigest()[:12]}"


@cache
def session() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # frames and tiles are what runs in parallel
    options.enable_mem_pattern = False  # it would keep a buffer for every size of tile
    return onnxruntime.InferenceSession(model_bytes(), options, providers=["CPUExecutionProvider"])


def pyramid(bgr: np.ndarray) -> list[np.ndarray]:
    """The picture at each level. One too small to halve stands in for its own reductions, which get no tiles."""
    levels = [bgr]
    for _ in range(1, LEVELS):
        height, width = level_shape(levels[-1].shape[:2], 1)
        even = levels[-1][: 2 * height, : 2 * width]
        levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA) if even.size else levels[-1])
    return levels


def tiles_of(shape: tuple[int, int], tile_px: int) -> list[Tile]:
    return tile_grid(shape, LEVELS, tile_px)


def look(levels: list[np.ndarray], tile: Tile) -> TileEvidence:
    pixels, corner = tile.cut(levels[tile.level])
    blocks, values = session().run(None, {"bgr": pixels[None]})
    places = blocks * BLOCK_PX + corner
    in_core = ((places >= (tile.top, tile.left)) & (places < (tile.bottom, tile.right))).all(axis=1)
    kept = in_core & (values.max(axis=(1, 2, 3)) > FAINT)
    return TileEvidence(tile.level, places[kept] // BLOCK_PX, values[kept])


def assemble(levels: list[np.ndarray], tiles: Iterable[TileEvidence]) -> list[np.ndarray]:
    """Per level the two planes of evidence, 2 × H × W, filled out to whole blocks with zeros."""
    counts = [[-(-side // BLOCK_PX) for side in level.shape[:2]] for level in levels]
    planes = [np.zeros((2, rows, BLOCK_PX, columns, BLOCK_PX), np.uint8) for rows, columns in counts]
    for tile in tiles:
        planes[tile.level][:, tile.blocks[:, 0], :, tile.blocks[:, 1]] = tile.values
    return [plane.reshape(2, plane.shape[1] * BLOCK_PX, -1) for plane in planes]
