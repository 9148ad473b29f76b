import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from crackcore.camera.lens import NO_DISTORTION, Lens
from crackcore.camera.metadata import Metadata
from crackcore.camera.rectify import rectifying
from crackcore.camera.surface import Surface, assumed_normal, attitude, on_earth

LENS = Lens(2000, 2000, 800, 600, NO_DISTORTION, "nominal", 10)


def posed(yaw, pitch, roll=0):
    place = {"latitude": 47, "longitude": 8, "altitude_m": 100}
    return Metadata(
        width_px=1600, height_px=1200, gimbal_yaw_deg=yaw, gimbal_pitch_deg=pitch, gimbal_roll_deg=roll, **place
    )


def surface_for(metadata, lens=LENS):
    return Surface(lens, assumed_normal(metadata), 5)


@pytest.mark.parametrize("seed", range(30))
def test_a_square_on_a_wall_or_deck_is_measured_as_a_square(seed):
    rng = np.random.default_rng(seed)
    yaw, pitch, roll = rng.uniform((-360, -90, -20), (360, 90, 20))
    to_world = Rotation.from_euler("ZYX", (yaw, pitch, roll), degrees=True).as_matrix()[:, (1, 2, 0)]
    np.testing.assert_allclose(attitude(yaw, pitch, roll), to_world, atol=1e-12)
    right, ahead = (Rotation.from_euler("Z", yaw, degrees=True).apply(axis) for axis in ((0, 1, 0), (1, 0, 0)))
    other = ahead if abs(pitch) > 45 else (0, 0, 1)
    corners = (5 * to_world[:, 2] + np.array([(0, 0), (0.5, 0), (0.5, 0.5)]) @ [right, other]) @ to_world
    pixels = 2000 * corners[:, :2] / corners[:, 2:] + (800, 600)
    a, b, c = surface_for(posed(yaw, pitch, roll)).on_surface_mm(pixels)
    np.testing.assert_allclose(np.linalg.norm([b - a, c - b, c - a], axis=1), (500, 500, 500 * 2**0.5))


def test_looking_down_with_roll_180_and_the_yaw_flipped_is_the_same_view():
    places = [on_earth(surface_for(m).in_camera_m([(100, 200)]), m) for m in (posed(10, -90), posed(-170, -90, 180))]
    np.testing.assert_allclose(*places, atol=1e-9, rtol=0)
    assert places[0][0, 1] > 47  # the top of the picture is to the north
    assert places[0][0, 2] == pytest.approx(95)


def test_a_ray_that_grazes_the_surface_measures_nothing():
    wide = Lens(500, 500, 800, 600, NO_DISTORTION, "nominal", 10)
    far, near = surface_for(posed(0, -50), wide).on_surface_mm(np.array([(800, 0), (800, 1200)]))
    assert np.isnan(far).all()
    assert np.isfinite(near).all()
    assert rectifying(wide, assumed_normal(posed(0, -50)), (1200, 1600)) is None


@pytest.mark.parametrize("pitch", [-70, -44, 20, 60])
def test_rectified_pixels_are_squares_on_the_surface(pitch):
    metadata = posed(0, pitch)
    warp = rectifying(LENS, assumed_normal(metadata), (1200, 1600))
    pixels = np.random.default_rng(0).uniform((0, 0), (1599, 1199), (20, 2))
    warped = np.c_[pixels, np.ones(20)] @ np.reshape(warp.matrix, (3, 3)).T
    warped = warped[:, :2] / warped[:, 2:]
    steps = np.diff(surface_for(metadata).on_surface_mm(pixels + 0.5), axis=0) / np.diff(warped, axis=0)
    np.testing.assert_allclose(steps, steps[0, 0], rtol=1e-4)
    assert (warped >= 0).all()
    assert (warped < warp.shape[::-1]).all()
    assert np.prod(warp.shape) < 2.01 * 1200 * 1600


@pytest.mark.parametrize("pitch", [0, -90, 89.5])
def test_a_square_view_is_not_warped(pitch):
    assert rectifying(LENS, assumed_normal(posed(0, pitch)), (1200, 1600)) is None
