import numpy as np

from crackcore.preprocess import clahe_curves, equalised, equalised_at, smoothed, smoothed_cells
from support.drawn import cracked, settings

PREPROCESS = settings().preprocess


def test_cells_are_smoothed_as_the_whole_picture_is():
    bgr, _ = cracked()
    rows, columns = np.random.default_rng(0).integers(1, 100, (2, 200))
    whole = smoothed(bgr, PREPROCESS).reshape(120, 4, 160, 4)
    np.testing.assert_array_equal(smoothed_cells(bgr, rows, columns, 4, PREPROCESS), whole[rows, :, columns])


def test_chosen_pixels_are_equalised_as_opencv_does_the_whole_picture():
    grey = (smoothed(cracked(size=(1600, 1200))[0], PREPROCESS) * np.linspace(0.4, 1.2, 1600)).astype(np.uint8)
    y, x = np.random.default_rng(0).integers((0, 0), grey.shape, (2000, 2)).T
    found = equalised_at(clahe_curves(grey, PREPROCESS), grey[y, x], y, x, grey.shape)
    assert np.abs(found - grey[y, x]).max() > 20
    np.testing.assert_allclose(found, equalised(grey, PREPROCESS)[y, x], atol=2)
