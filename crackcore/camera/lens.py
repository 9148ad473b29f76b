"""From stored pixels to camera rays.

Pixels run x right and y down, with the first one's centre at (0.5, 0.5). The camera looks along z.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.polynomial import Polynomial

from crackcore.camera.metadata import Metadata
from crackcore.camera.table import CameraTable, Size

__all__ = ["CameraTable", "Lens", "lens_of"]

Distortion = tuple[float, float, float, float, float]
LensSource = Literal["calibration", "nominal", "equivalent"]

NO_DISTORTION: Distortion = (0.0, 0.0, 0.0, 0.0, 0.0)
# Nominal values miss these cameras' calibrations by 3–10 %. The 35 mm equivalent is also rounded, and makers
# differ on whether it follows a cropped mode.
ERROR_PCT: dict[LensSource, float] = {"calibration": 1.0, "nominal": 10.0, "equivalent": 15.0}
# A calibration further than this from the stated focal length is for another zoom setting or frame size.
MAX_CALIBRATION_RATIO = 1.25
_FILM_DIAGONAL_MM = math.hypot(36, 24)

# A frame's corners converge in six steps or so; the tolerance is 0.0001 px at the longest zoom.
_MAX_STEPS, _TOLERANCE = 30, 1e-9
# Beyond the frame a distortion polynomial flattens and folds back. Rays stop at this slope, just short of that.
_MIN_SLOPE = 0.02


@dataclass(frozen=True)
class Lens:
    """A pinhole in stored pixels, with Brown distortion in OpenCV's order: k1, k2, p1, p2, k3."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: Distortion
    source: LensSource
    error_pct: float  # of the focal length

    def rays(self, points: np.ndarray) -> np.ndarray:
        """The undistorted rays (N×3, z = 1) through pixel positions (N×2)."""
        plane = (np.asarray(points, dtype=float).reshape(-1, 2) - (self.cx, self.cy)) / (self.fx, self.fy)
        if any(self.distortion):
            plane = _undistorted(plane, self.distortion)
        return np.column_stack([plane, np.ones(len(plane))])


def lens_of(metadata: Metadata, cameras: CameraTable) -> Lens | None:
    """The best lens that the metadata supports, or None where the focal length in pixels would be a guess.

    That includes cropped pictures and digital zoom, which DJI's focal length may or may not count.
    """
    native = metadata.native_size(cameras)
    if native is None or metadata.digitally_zoomed:
        return None
    stated, calibrated = _stated(metadata, cameras, native), _calibrated(metadata, native)
    if calibrated is None:
        return stated
    if stated is None:  # nothing to check against, so the size that it refers to must be known
        return calibrated if metadata.tagged_size_px or cameras.sensor(metadata.camera, metadata.lens) else None
    return calibrated if 1 / MAX_CALIBRATION_RATIO <= calibrated.fx / stated.fx <= MAX_CALIBRATION_RATIO else stated


def _resize_factor(metadata: Metadata, native: Size) -> float:
    return max(metadata.width_px, metadata.height_px) / max(native)


def _stated(metadata: Metadata, cameras: CameraTable, native: Size) -> Lens | None:
    """An ideal lens of the focal length in EXIF."""
    width, height = metadata.width_px, metadata.height_px
    source: LensSource
    if metadata.focal_length_mm and (sensor := cameras.sensor(metadata.camera, metadata.lens)):
        source, focal_px = (
            "nominal",
            metadata.focal_length_mm / sensor.pixel_pitch_mm * _resize_factor(metadata, native),
        )
    elif metadata.focal_length_35mm:
        source, focal_px = "equivalent", metadata.focal_length_35mm / _FILM_DIAGONAL_MM * math.hypot(width, height)
    else:
        return None
    return Lens(focal_px, focal_px, width / 2, height / 2, NO_DISTORTION, source, ERROR_PCT[source])


def _calibrated(metadata: Metadata, native: Size) -> Lens | None:
    """The lens in DewarpData. A camera's cropped modes are centred, so its offsets hold for them all."""
    if metadata.calibration is None:
        return None
    width, height = metadata.width_px, metadata.height_px
    fx, fy, dx, dy = (value * _resize_factor(metadata, native) for value in metadata.calibration[:4])
    k1, k2, p1, p2, k3 = metadata.calibration[4:]
    if height > width:  # turned, but nothing says which way: keep what is the same for both
        fx, fy, dx, dy, p1, p2 = fy, fx, 0.0, 0.0, 0.0, 0.0
    distortion = NO_DISTORTION if metadata.dewarped else (k1, k2, p1, p2, k3)
    return Lens(fx, fy, width / 2 + dx, height / 2 + dy, distortion, "calibration", ERROR_PCT["calibration"])


def _undistorted(seen: np.ndarray, distortion: Distortion) -> np.ndarray:
    """Invert the Brown model by Newton's method, leaving the small tangential terms out of the Jacobian.

    OpenCV's fixed-point iteration crawls in the corners of a wide lens, and runs away just outside them.
    """
    k1, k2, p1, p2, k3 = distortion
    # Both in the squared radius: the distorted radius over the true one, and its derivative by the true one.
    gain, slope = Polynomial([1, k1, k2, k3]), Polynomial([1, 3 * k1, 5 * k2, 7 * k3])
    folds = [root.real for root in map(complex, (slope - _MIN_SLOPE).roots()) if root.imag == 0 and root.real > 0]
    max_radius, gain_rate = math.sqrt(min(folds, default=math.inf)), gain.deriv()
    ideal = _within(seen, max_radius)
    for _ in range(_MAX_STEPS):
        x, y = ideal[:, :1], ideal[:, 1:]
        r2 = x * x + y * y
        tangential = np.hstack([2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y])
        miss = seen - ideal * gain(r2) - tangential
        if np.all(np.abs(miss) < _TOLERANCE):
            break
        outward = (ideal * miss).sum(axis=1, keepdims=True)
        ideal = _within(ideal + (miss - 2 * ideal * outward * gain_rate(r2) / slope(r2)) / gain(r2), max_radius)
    return ideal


def _within(points: np.ndarray, radius: float) -> np.ndarray:
    return points / np.maximum(1, np.linalg.norm(points, axis=1, keepdims=True) / radius)
