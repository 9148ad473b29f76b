from itertools import pairwise

import cv2
import numpy as np
import pytest

from crackcore.measure.graph import branches, pruned
from crackcore.segment.thinning import thin


def skeleton_of(*strokes):
    mask = np.zeros((200, 200), np.uint8)
    for start, end in strokes:
        cv2.line(mask, start, end, 1, 3)
    return thin(*np.nonzero(mask), mask.shape)


@pytest.mark.parametrize("seed", range(20))
def test_branches_walk_every_link_once_and_stop_at_junctions(seed):
    mask = cv2.blur(np.random.default_rng(seed).random((60, 80)), (3, 3)) > 0.5
    skeleton = thin(*np.nonzero(mask), mask.shape)
    nodes, counts = branches(skeleton.links, len(skeleton.y))
    paths = np.split(nodes, np.cumsum(counts)[:-1])
    assert sorted(sorted(pair) for path in paths for pair in pairwise(path)) == sorted(map(sorted, skeleton.links))
    assert all((np.bincount(skeleton.links.ravel())[path[1:-1]] == 2).all() for path in paths)


def test_a_ring_is_one_closed_branch():
    mask = cv2.circle(np.zeros((100, 100), np.uint8), (50, 50), 30, 1, 3)
    nodes, counts = pruned(thin(*np.nonzero(mask), mask.shape))
    assert len(counts) == 1
    assert nodes[0] == nodes[-1]


@pytest.mark.parametrize(("side_px", "count"), [(7, 1), (40, 3)])
def test_a_spur_goes_and_a_branch_stays(side_px, count):
    assert len(pruned(skeleton_of(((10, 100), (190, 100)), ((100, 100), (100, 100 + side_px))))[1]) == count


def test_a_speck_vanishes_and_a_small_star_does_not():
    assert len(pruned(skeleton_of(((98, 100), (102, 100))))[1]) == 0
    assert len(pruned(skeleton_of(((93, 100), (107, 100)), ((100, 93), (100, 107))))[1]) == 1
