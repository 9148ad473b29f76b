import runpy

import cv2
import numpy as np
import pytest
from skimage.measure import regionprops

from crackcore.segment.fcm import cluster_histogram
from crackcore.segment.paper import components, grow
from support.drawn import mask_of, settings
from support.shared import SHARED, needs_shared


@pytest.mark.parametrize("seed", range(5))
def test_circularity_is_scikit_images(seed):
    dark = cv2.blur(np.random.default_rng(seed).random((90, 120)), (4, 4)) > 0.53
    labels, area, circularity = components(dark.view(np.uint8))
    regions = regionprops(labels)
    assert list(area[1:]) == [region.area for region in regions]
    np.testing.assert_allclose(
        circularity[1:], [min(4 * np.pi * r.area / max(r.perimeter, 1) ** 2, 1) for r in regions]
    )


@pytest.mark.parametrize("window", [3, 5, 7])
@pytest.mark.parametrize("beyond", [0, 1])
def test_growth_steps_as_far_as_its_window_and_no_further(window, beyond):
    blue, body = np.full((20, 20), 200, np.uint8), np.zeros((20, 20), bool)
    other = 10, 5 + window // 2 + beyond
    body[10, 5], blue[other] = True, 50
    grown = grow(body, blue, np.bincount([49, 51], minlength=256), settings(paper={"window_px": window}).paper)
    assert grown[other] == (not beyond)


def test_a_slender_mark_stays_and_a_round_one_goes():
    bgr = np.full((200, 200, 3), 180, np.uint8)
    cv2.line(bgr, (10, 20), (190, 60), (30, 30, 30), 3)
    cv2.circle(bgr, (100, 150), 12, (30, 30, 30), -1)
    mask = mask_of(bgr, method="paper")
    assert mask[40, 100]
    assert not mask[120:].any()


def test_a_picture_of_one_grey_has_no_crack():
    assert not mask_of(np.full((40, 4000, 3), 90, np.uint8), method="paper").any()


@needs_shared
@pytest.mark.parametrize("source", ["deck", "uav75"])
def test_the_mask_is_that_of_the_method_written_out_on_scikit_fuzzy(source):
    literal = runpy.run_path(str(SHARED / "tools" / "paper_baseline.py"))["segment"]
    for file in sorted((SHARED / "data" / source).glob("images/*"))[:2]:
        bgr = cv2.imread(str(file))
        np.testing.assert_array_equal(mask_of(bgr, method="paper"), literal(bgr))


@needs_shared
def test_from_the_same_clusters_it_is_so_on_every_picture():
    """Where FCM has not settled within the published 100 iterations, its clusters depend on where it started."""

    def darkest(blue):
        return (cluster_histogram(np.bincount(blue.ravel(), minlength=256), settings().fcm)[1].argmax(axis=0) == 0)[
            blue
        ]

    literal = runpy.run_path(str(SHARED / "tools" / "paper_baseline.py"))["segment"]
    for file in sorted((SHARED / "data/deepcrack/images").iterdir())[:20]:
        bgr = cv2.imread(str(file))
        np.testing.assert_array_equal(mask_of(bgr, method="paper"), literal(bgr, darkest))
