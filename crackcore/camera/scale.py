"""A single frame's scale, and what is doubtful about it."""

from dataclasses import dataclass
from math import hypot
from typing import Literal

from crackcore.camera.lens import Lens, lens_of
from crackcore.camera.metadata import Metadata
from crackcore.camera.surface import FORWARD, Surface, assumed_normal, tilt_deg
from crackcore.camera.table import CameraTable

LASER_ERROR_M, LASER_ERROR_SHARE = 0.2, 0.0015  # DJI's stated accuracy
OBLIQUE_DEG = 15  # from here on the view could show a deck as well as a wall, whose scales differ severalfold
RANGES_DISAGREE = 1.5  # further than a pilot strays from a stand-off; the laser may have passed the member's edge


@dataclass(frozen=True)
class View:
    lens: Lens | None
    surface: Surface | None  # None without a scale
    source: Literal["laser", "standoff", "none"]
    error_pct: float | None  # nobody knows how well a stand-off was kept
    angle_deg: float | None
    flags: list[str]


def view_of(metadata: Metadata, standoff_m: float | None, cameras: CameraTable) -> View:
    """A measured range beats a declared one. Height above take-off is neither, and is never used."""
    lens, normal, laser_m = lens_of(metadata, cameras), assumed_normal(metadata), metadata.laser_range_m
    range_m, angle_deg = laser_m or standoff_m, None if normal is None else round(tilt_deg(normal), 2)
    ratio = laser_m / standoff_m if laser_m and standoff_m else 1
    doubts = {
        "no_focal_length": lens is None,
        "no_range": range_m is None,
        "range_disagrees": max(ratio, 1 / ratio) > RANGES_DISAGREE,
        "oblique": (angle_deg or 0) > OBLIQUE_DEG,
        "digital_zoom": metadata.digitally_zoomed,
    }
    flags = [flag for flag, raised in doubts.items() if raised]
    if lens is None or range_m is None:
        return View(lens, None, "none", None, angle_deg, flags)
    surface = Surface(lens, FORWARD if normal is None else normal, range_m)
    if laser_m is None:
        return View(lens, surface, "standoff", None, angle_deg, flags)
    error_pct = hypot(100 * (LASER_ERROR_M / laser_m + LASER_ERROR_SHARE), lens.error_pct)
    return View(lens, surface, "laser", round(error_pct, 1), angle_deg, flags)
