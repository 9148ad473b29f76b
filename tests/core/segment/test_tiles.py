import numpy as np
import pytest

from crackcore.segment.tiles import BLOCK_PX, level_shape, tile_grid


@pytest.mark.parametrize("seed", range(40))
def test_cores_cover_each_level_once_and_start_on_blocks(seed):
    rng = np.random.default_rng(seed)
    shape, tile_px = tuple(np.exp(rng.uniform(0, 7.5, 2)).astype(int)), int(rng.integers(128, 900))
    covered = [np.zeros(level_shape(shape, level), np.uint8) for level in range(3)]
    for tile in tile_grid(shape, 3, tile_px):
        covered[tile.level][tile.top : tile.bottom, tile.left : tile.right] += 1
        pixels, corner = tile.cut(covered[tile.level][..., None])
        assert max(tile.bottom - tile.top, tile.right - tile.left) <= tile_px
        assert all(value % BLOCK_PX == 0 for value in (*corner, *pixels.shape[:2]))
    assert all((level == 1).all() for level in covered)
