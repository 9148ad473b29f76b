import csv

import numpy as np
import pytest
from scipy.special import ndtr

from crackcore.measure.profile import read_valleys
from support.shared import SHARED, needs_shared

PLACE = np.arange(-32, 33)


def valley(width, centre=0.0, darkness=0.85, blur=0.7):
    inside = ndtr((PLACE - centre + width / 2) / blur) - ndtr((PLACE - centre - width / 2) / blur)
    return 150 * (1 - darkness * inside)[None]


@pytest.mark.parametrize("width", [0.4, 1, 2.5, 6, 20])
@pytest.mark.parametrize("centre", [0, 0.3, -1.5])
def test_width_and_middle_are_found_to_a_fraction_of_a_pixel(width, centre):
    found, offset = read_valleys(valley(width, centre), 3)
    assert found[0] == pytest.approx(width, rel=0.06)
    assert offset[0] == pytest.approx(centre, abs=0.1)


def test_a_wide_crack_that_is_pale_inside_keeps_its_width():
    assert read_valleys(valley(15, darkness=0.3), 3)[0][0] == pytest.approx(15, abs=0.2)


@pytest.mark.parametrize("blur", [2, 3])
def test_a_hairline_out_of_focus_or_smeared_stays_a_hairline(blur):
    smeared = valley(4 * blur + 1, darkness=0.85 / (4 * blur + 1))
    assert read_valleys(np.r_[valley(1, blur=blur), smeared], 3)[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("shade", [0.3, 0.5])
def test_a_shadow_leaves_the_width_right_or_unknown(width, shade):
    edges = np.arange(-12, 13)
    found = read_valleys(valley(width) * (1 - shade * ndtr(PLACE - edges[:, None])), 3)[0]
    assert found[np.abs(edges) > 9] == pytest.approx(width, rel=0.06)
    assert found[np.isfinite(found)] == pytest.approx(width, rel=0.4)


def test_exposure_does_not_matter():
    assert read_valleys(valley(1.5) / 3, 3)[0] == pytest.approx(read_valleys(valley(1.5), 3)[0])


@pytest.mark.parametrize("profile", [valley(0), valley(3, darkness=-0.4), valley(64, centre=31), 0 * valley(1)])
def test_flat_ground_a_pale_line_and_a_shadows_edge_have_no_width(profile):
    assert np.isnan(read_valleys(profile, 3)).all()


@needs_shared
def test_gauged_cracks():
    with (SHARED / "data/width/profiles.csv").open() as file:
        gauged = list(csv.DictReader(file))
    found = np.array([read_valleys(np.array([row["grey"].split()], float), 4)[0][0] for row in gauged])
    true = np.array([float(row["width_mm"]) / float(row["mm_per_px"]) for row in gauged])
    print(f"{np.isnan(found).sum()} of {len(found)} without a width; mean error {np.nanmean(abs(found - true)):.3f} px")
    assert np.isnan(found).mean() < 0.02
    assert np.nanmean(abs(found - true)) < 0.26
