import numpy as np
import pytest

from crackcore.measure.lines import Lines
from crackcore.simulate.surface import Crack, jagged


def lines_of(parts):
    return Lines(np.concatenate(parts), np.array([len(part) for part in parts]))


@pytest.mark.parametrize("seed", range(10))
def test_smoothing_holds_the_ends_and_treats_each_line_alone(seed):
    rng = np.random.default_rng(seed)
    parts = [rng.normal(size=(count, 2)).cumsum(axis=0) for count in rng.integers(2, 60, 6)]
    lines = lines_of(parts)
    smooth, ends = lines.smoothed(4), np.r_[lines.first, lines.last]
    np.testing.assert_allclose(smooth.points[ends], lines.points[ends], atol=1e-9)
    np.testing.assert_allclose(smooth.points, np.concatenate([lines_of([part]).smoothed(4).points for part in parts]))


def test_smoothed_lengths_agree_with_the_simulators():
    paths = [jagged(np.random.default_rng(seed), (0, 0), (40 + 300 * seed, 90)) for seed in range(5)]
    np.testing.assert_allclose(lines_of(paths).smoothed_lengths(5), [Crack(p, 1).length(5) for p in paths], rtol=0.002)


def test_length_does_not_grow_with_the_resolution():
    x = np.linspace(0, 500, 5001)
    fine = np.c_[x, 0.4 * np.sin(3 * x)]
    assert lines_of([fine]).lengths()[0] > 620
    np.testing.assert_allclose(lines_of([fine, fine[::25]]).smoothed_lengths(5), 500, rtol=0.002)
