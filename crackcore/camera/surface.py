"""The mapping from a frame's pixels to the surface that it shows.

The camera has x right, y down and z forward; the world is north, east, down. One frame cannot tell how its surface
lies, so it is taken to be level or upright, whichever faces the camera more, and an upright one to face its heading.
"""

from dataclasses import dataclass

import numpy as np
from pyproj import Geod

from crackcore.camera.lens import Lens
from crackcore.camera.metadata import Metadata

FORWARD = np.array([0.0, 0.0, 1.0])
GRAZING_DEG = 75  # beyond this, one degree of tilt changes the scale by more than a tenth
EARTH = Geod(ellps="WGS84")


def attitude(yaw_deg: float, pitch_deg: float, roll_deg: float) -> np.ndarray:
    """The rotation from camera to world. DJI's gimbal angles already refer to the world, not to the aircraft."""
    (cy, cp, cr), (sy, sp, sr) = (f(np.radians([yaw_deg, pitch_deg, roll_deg])) for f in (np.cos, np.sin))
    yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return yaw @ pitch @ roll @ np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


def assumed_normal(metadata: Metadata) -> np.ndarray | None:
    """The surface's normal in the camera's axes, away from it; None without gimbal angles that fit the pixels."""
    if metadata.gimbal_pitch_deg is None or metadata.height_px > metadata.width_px:
        return None
    to_world = attitude(0, metadata.gimbal_pitch_deg, metadata.gimbal_roll_deg or 0)
    north, _, down = to_world @ FORWARD
    return to_world.T @ ((0, 0, np.sign(down)) if abs(down) > abs(north) else (np.sign(north), 0, 0))


def squared_to(normal: np.ndarray) -> np.ndarray:
    """The rotation that makes the camera look along `normal`: its rows are the surface's two axes, and the normal."""
    across = np.cross((0, 1, 0), normal)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(normal, across), normal])


def tilt_deg(normal: np.ndarray) -> float:
    return float(np.degrees(np.arccos(min(normal[2], 1))))


@dataclass(frozen=True)
class Surface:
    """A plane that the optical axis meets at `range_m`."""

    lens: Lens
    normal: np.ndarray
    range_m: float

    @property
    def gsd_mm(self) -> float:
        """The size of the central pixel, across the tilt."""
        return 1000 * self.range_m / self.lens.fx

    def in_camera_m(self, points: np.ndarray) -> np.ndarray:
        """Where the pixels' rays meet the plane; NaN where they only graze it."""
        rays = self.lens.rays(points)
        facing = rays @ self.normal
        facing[facing < np.cos(np.radians(GRAZING_DEG)) * np.linalg.norm(rays, axis=1)] = np.nan
        return rays * (self.range_m * self.normal[2] / facing)[:, None]

    def on_surface_mm(self, points: np.ndarray) -> np.ndarray:
        return 1000 * self.in_camera_m(points) @ squared_to(self.normal)[:2].T


def on_earth(in_camera_m: np.ndarray, metadata: Metadata) -> np.ndarray | None:
    """Longitude, latitude and altitude of points near a camera; None unless its position and attitude are known."""
    m = metadata
    if m.longitude is None or m.latitude is None or m.altitude_m is None:
        return None
    if m.gimbal_yaw_deg is None or m.gimbal_pitch_deg is None or assumed_normal(m) is None:
        return None
    north, east, down = attitude(m.gimbal_yaw_deg, m.gimbal_pitch_deg, m.gimbal_roll_deg or 0) @ in_camera_m.T
    longitude, latitude = np.full_like(north, m.longitude), np.full_like(north, m.latitude)
    longitude, latitude, _ = EARTH.fwd(longitude, latitude, np.degrees(np.arctan2(east, north)), np.hypot(north, east))
    return np.column_stack([longitude, latitude, m.altitude_m - down])
