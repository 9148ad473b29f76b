import numpy as np
import pytest
import shapely

from crackcore.simulate.surface import BAND_PX, Crack, jagged, photograph, picture

SIZE = 2 * BAND_PX


def openness(*cracks):
    """The share of each pixel that is crack, recovered from pictures with and without the cracks."""
    cracked, sound = (picture(SIZE, SIZE, drawn).sum(axis=2) for drawn in (cracks, []))
    return (1 - cracked / sound) / 0.85


@pytest.mark.parametrize("width", [0.4, 1.0, 2.7, 100.0])
@pytest.mark.parametrize("end", [(400.0, 255.8), (100.3, 450.0), (380.0, 421.0)], ids=["level", "upright", "slanted"])
def test_a_crack_has_the_width_and_the_place_it_was_given(width, end):
    line = np.array([(100.3, 255.8), end])
    share = openness(Crack(line, width))
    y, x = np.indices(share.shape) + 0.5
    along = (line[1] - line[0]) / np.hypot(*(line[1] - line[0]))
    aside = (x - line[0, 0]) * along[1] - (y - line[0, 1]) * along[0]

    assert share.sum() / shapely.LineString(line).length == pytest.approx(width, rel=0.02)
    assert np.average(aside, weights=share) == pytest.approx(0, abs=0.05)


def test_a_crack_may_run_out_of_the_picture():
    share = openness(Crack(np.array([(-50.0, 100.0), (SIZE + 50.0, 100.0)]), 3))
    assert share.sum(axis=0) == pytest.approx(3, rel=0.05)


def test_crossing_cracks_are_no_darker_than_one():
    share = openness(Crack(np.array([(50, 200), (350, 200)]), 20), Crack(np.array([(200, 50), (200, 350)]), 20))
    assert share[195:205, 195:205].mean() == pytest.approx(1, abs=0.01)


def test_concrete_enclosed_by_a_crack_stays_sound():
    ring = shapely.Point(100, 100).buffer(60).exterior.buffer(2)
    green = photograph(np.full((200, 200), 160, np.float32), ring, np.random.default_rng(0))[..., 1]
    assert green[70:130, 70:130].mean() == pytest.approx(160, abs=0.2)
    assert green[100, 160] < 50


def test_the_seed_decides_the_picture():
    first = picture(301, 97, [], seed=1)
    assert (first.shape, first.dtype) == ((97, 301, 3), np.uint8)
    assert np.array_equal(first, picture(301, 97, [], seed=1))
    assert not np.array_equal(first, picture(301, 97, [], seed=2))


def test_a_jagged_path_wanders_between_its_ends_without_crossing_itself():
    line = jagged(np.random.default_rng(0), (10, 20), (610, 820))
    assert line[[0, -1]] == pytest.approx(np.array([(10, 20), (610, 820)]))
    assert shapely.LineString(line).is_simple
    assert 1030 < shapely.LineString(line).length < 1300


def test_smoothing_drops_fine_zigzags_from_the_length_but_keeps_the_ends():
    zigzag = np.column_stack([np.arange(201.0), np.arange(201) % 2])
    assert Crack(zigzag, 1).length(sigma=5) == pytest.approx(200, rel=0.002)
    assert Crack(zigzag, 1).length(sigma=0.02) == pytest.approx(200 * 2**0.5, rel=0.02)
