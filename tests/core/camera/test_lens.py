import math

import cv2
import numpy as np
import pytest

from crackcore.camera.lens import CameraTable, Lens, lens_of
from crackcore.camera.metadata import Metadata, read_metadata
from crackcore.errors import InputError
from support.photos import CAMERAS, photo

# A Phantom 4 RTK's, whose barrel distortion moves the corners by a thousand pixels.
CALIBRATION = (3657.02, 3650.62, -4.03, 23.1, -0.267098, 0.111977, 0.000924881, 0.0000882056, -0.0331614)


def lens(width, height, **fields):
    return lens_of(Metadata(width_px=width, height_px=height, **fields), CAMERAS)


def calibrated(width, height, **fields):
    return lens(width, height, **{"camera": "FC6310R", "focal_length_mm": 8.8, "calibration": CALIBRATION, **fields})


def projected(optics, rays):
    matrix = np.array([[optics.fx, 0, optics.cx], [0, optics.fy, optics.cy], [0, 0, 1]])
    return cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, np.array(optics.distortion))[0][:, 0]


def grid(width, height):
    return np.stack(np.meshgrid(np.linspace(0, width, 15), np.linspace(0, height, 11)), axis=-1).reshape(-1, 2)


@pytest.mark.parametrize(
    ("camera", "name", "native", "sensor_mm"),
    [
        ("ZH20", "zoom", (5184, 3888), 7.53),
        ("ZH20T", "wide", (4056, 3040), 6.16),
        ("ZenmuseP1", None, (8192, 5460), 35.9),
        ("EP800", None, (5472, 3078), 13.2),
        ("EP800", None, (5472, 3648), 13.2),
    ],
)
def test_the_nominal_lens_follows_any_resizing_or_turning(camera, name, native, sensor_mm):
    for width in map(int, np.random.default_rng(0).integers(64, 8193, 50)):
        height = round(width * native[1] / native[0])
        for size in ((width, height), (height, width)):
            found = lens(*size, camera=camera, lens=name, focal_length_mm=24, focal_length_35mm=50)
            assert (found.fx, found.fy) == pytest.approx((24 * width / sensor_mm,) * 2)
            assert (found.cx * 2, found.cy * 2, found.source, found.error_pct) == (*size, "nominal", 10)


def test_each_lens_of_one_model_has_its_own_scale():
    wide, zoom = (lens_of(read_metadata(photo(), f"DJI_0001_{letter}.JPG", CAMERAS), CAMERAS) for letter in "WZ")
    assert (wide.fx, zoom.fx) == pytest.approx((20 * 64 / 6.16, 20 * 64 / 7.53))


def test_an_h20_picture_of_unknown_lens_takes_no_row_of_the_table():
    assert lens(2000, 1500, camera="ZH20", focal_length_mm=20) is None
    assert lens(2000, 1500, camera="ZH20", focal_length_mm=20, focal_length_35mm=90).source == "equivalent"


def test_the_equivalent_focal_length_refers_to_the_diagonal():
    assert lens(3600, 2400, focal_length_35mm=50).fx == pytest.approx(5000)
    assert lens(4000, 3000, focal_length_35mm=math.hypot(36, 24)).fx == pytest.approx(5000)


@pytest.mark.parametrize("size", [(5472, 3648), (5472, 3078), (4864, 3648)])
@pytest.mark.parametrize("shrink", [1, 2])
def test_cropped_modes_keep_the_pixel_pitch(size, shrink):
    width, height = size[0] // shrink, size[1] // shrink
    assert calibrated(width, height, calibration=None).fx == pytest.approx(3648 / shrink)
    found = calibrated(width, height)
    expected = np.array([3657.02, 3650.62, size[0] / 2 - 4.03, size[1] / 2 + 23.1]) / shrink
    assert (found.fx, found.fy, found.cx, found.cy) == pytest.approx(expected)
    assert (found.source, found.error_pct, found.distortion) == ("calibration", 1, CALIBRATION[4:])


def test_a_turned_copy_keeps_only_the_symmetric_part_of_its_calibration():
    radial = (-0.267098, 0.111977, 0, 0, -0.0331614)
    assert calibrated(3648, 5472) == Lens(3650.62, 3657.02, 1824, 2736, radial, "calibration", 1)


def test_a_dewarped_picture_is_not_corrected_twice():
    assert not any(calibrated(5472, 3648, dewarped=True).distortion)


def test_an_unlisted_cameras_calibration_needs_the_size_that_it_refers_to():
    assert calibrated(1368, 912, camera="other", tagged_size_px=(5472, 3648)).fx == pytest.approx(3657.02 / 4)
    assert calibrated(1368, 912, camera="other") is None
    retagged = calibrated(1368, 912, camera="other", tagged_size_px=(1368, 912), focal_length_35mm=24)
    assert (retagged.source, retagged.fx) == ("equivalent", pytest.approx(912))


def test_a_calibration_for_another_focal_length_is_not_used():
    assert calibrated(5472, 3648, focal_length_mm=17.6).fx == pytest.approx(7296)


def test_cropping_and_digital_zoom_leave_the_lens_unknown():
    assert calibrated(3000, 3000, focal_length_35mm=24) is None
    assert lens(3000, 3000, focal_length_35mm=24, tagged_size_px=(4000, 3000)) is None
    assert calibrated(5472, 3648, digital_zoom=2) is None
    assert calibrated(5472, 3648, digital_zoom=1).source == "calibration"


def test_rays_run_right_down_and_forward():
    rays = lens(3600, 2400, focal_length_35mm=50).rays(np.array([[1800, 1200], [2300, 200]]))
    assert rays == pytest.approx(np.array([[0, 0, 1], [0.1, -0.2, 1]]))


def test_rays_project_back_to_their_pixels_out_to_the_corners():
    optics, pixels = calibrated(5472, 3648), grid(5472, 3648)
    assert np.abs(projected(optics, optics.rays(pixels)) - pixels).max() < 0.001


@pytest.mark.parametrize("seed", range(20))
def test_rays_invert_barrel_and_pincushion_alike(seed):
    rng = np.random.default_rng(seed)
    distortion = tuple(rng.uniform(-1, 1, 5) * (0.2, 0.05, 0.003, 0.003, 0.02))
    optics = Lens(*rng.uniform(4000, 4100, 2), *rng.normal((2000, 1500), 30), distortion, "calibration", 1)
    pixels = grid(4000, 3000)
    assert np.abs(projected(optics, optics.rays(pixels)) - pixels).max() < 0.001


def test_rays_outside_the_frame_stay_finite_and_on_their_side():
    rays = calibrated(5472, 3648).rays(np.array([[-400, -400], [9000, 7000], [1e6, -1e6]]))
    assert np.array_equal(np.sign(rays[:, :2]), [[-1, -1], [1, 1], [1, -1]])
    assert np.abs(rays).max() < 2


def test_no_points_give_no_rays():
    assert calibrated(5472, 3648).rays(np.empty((0, 2))).shape == (0, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[sensors]\n", "line 1"),
        ('[[sensors]]\nmodels = ["X"]\nsensor_width_mm = 0\nsizes_px = [[4, 3]]', "sensor_width_mm"),
        ('[[sensors]]\nmodels = ["X"]\nsensor_width_mm = 6\nsizes_px = [[4, 3]]\nlense = "wide"', "lense"),
    ],
)
def test_a_wrong_camera_table_is_refused_with_the_place(text, cause):
    with pytest.raises(InputError, match=cause):
        CameraTable.from_toml(text)
