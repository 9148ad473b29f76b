"""An M300 with an H20T flies sideways along cracked concrete.

The world is east, north, up, in millimetres from ORIGIN. The surface passes through ORIGIN, and has coordinates
of its own, also in millimetres: x along the flight, y towards the bottom of the pictures.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import cv2
import numpy as np
import shapely
from pyproj import Transformer

from crackcore.simulate.card import Exposure, thermal_jpeg, timestamp_mrk, zoom_jpeg
from crackcore.simulate.surface import Crack, concrete, jagged, opening, photograph

ORIGIN = (8.5401, 47.3702, 452.0)  # longitude, latitude, ellipsoidal altitude in metres
START = datetime.fromisoformat("2026-05-04T10:00:00+02:00")
INTERVAL = timedelta(seconds=3)
MISSION = f"DJI_{START:%Y%m%d%H%M}_001"
FOLDER = f"DCIM/{MISSION}_DemoBridge"
SENSOR_WIDTH_MM, ASPECT = 7.53, 3 / 4  # the H20T's zoom camera
RANGE_MM, GSD_MM, OVERLAP = 5000.0, 0.45, 0.6
HEADING_DEG = 30.0  # off the compass points, so that swapped axes show
STEEPEST_AT_WALL_DEG = 45.0
# No two frames are quite alike: how far the yaw, the range and the aim (as a share of the frame's width) stray.
YAW_WOBBLE_DEG, RANGE_WOBBLE, AIM_WOBBLE = 1.5, 0.02, 0.01
CRACK_WIDTHS_MM = (0.8, 2.0, 0.3, 1.2)  # from a hairline to a wide crack; the first is branched
LENGTH_SIGMA_MM = 5.0  # a crack's length is defined after this much smoothing


@dataclass(frozen=True, eq=False)
class TrueCrack:
    """A crack as it was drawn. The length includes any branch."""

    width_mm: float
    length_mm: float
    centrelines: tuple[np.ndarray, ...]  # the trunk, then any branch: (N, 3) longitude, latitude, altitude in metres


@dataclass(frozen=True, eq=False)
class Flight:
    """A card's files by relative path, and the truth. Range and GSD are of each zoom frame, on its optical axis."""

    files: dict[str, bytes]
    cracks: tuple[TrueCrack, ...]
    range_m: dict[str, float]
    gsd_mm: dict[str, float]


@dataclass(frozen=True, eq=False)
class _Shot:
    aim: np.ndarray  # where the optical axis meets the surface, in the world
    range_mm: float
    yaw_deg: float
    pitch_deg: float

    @property
    def position(self) -> np.ndarray:
        return self.aim - self.range_mm * _axes(self.yaw_deg, self.pitch_deg)[2]


def simulate(seed: int = 0, frames: int = 6, width_px: int = 2048, pitch_deg: float = 0.0) -> Flight:
    """One pass along a wall or, where the gimbal is steeper than 45°, over or under a level deck.

    The metadata is exact up to its rounding. Fewer pixels show less concrete at the same resolution.
    """
    rng = np.random.default_rng(seed)
    size_px = (width_px, round(width_px * ASPECT))
    focal_mm = round(RANGE_MM / GSD_MM * SENSOR_WIDTH_MM / width_px, 2)  # as EXIF gives it
    focal_px = focal_mm / SENSOR_WIDTH_MM * width_px
    square_on_deg = 0 if abs(pitch_deg) <= STEEPEST_AT_WALL_DEG else math.copysign(90, pitch_deg)
    surface = _axes(HEADING_DEG, square_on_deg)[:2]

    footprint_mm = width_px * GSD_MM
    stations_mm = (1 - OVERLAP) * footprint_mm * np.arange(frames)
    aims = np.outer(stations_mm, (1, 0)) + footprint_mm * rng.uniform(-AIM_WOBBLE, AIM_WOBBLE, (frames, 2))
    shots = [_shoot(rng, aim @ surface, pitch_deg) for aim in aims]
    views = [_view(shot, surface, focal_px, size_px) for shot in shots]
    cracks = _place_cracks(rng, footprint_mm, stations_mm[-1])
    texture, texel_to_surface = _texture(rng, views, size_px)
    gaps = opening([part for parts in cracks for part in parts])

    exposures = [_exposure(number, shot) for number, shot in enumerate(shots, 1)]
    files = {f"{FOLDER}/{MISSION}_Timestamp.MRK": timestamp_mrk(exposures)}
    range_m = {}
    for exposure, view in zip(exposures, views, strict=True):
        bgr = _render(rng, texture, texel_to_surface, gaps, view, size_px)
        path = f"{FOLDER}/{exposure.file_name('Z')}"
        files[path], range_m[path] = zoom_jpeg(bgr, exposure, focal_mm), exposure.laser_range_m
        if exposure.number == 1:
            files[f"{FOLDER}/{exposure.file_name('T')}"] = thermal_jpeg(bgr, exposure)
    gsd_mm = {path: 1000 * distance_m / focal_px for path, distance_m in range_m.items()}
    return Flight(files, tuple(_truth(parts, surface) for parts in cracks), range_m, gsd_mm)


def _axes(yaw_deg: float, pitch_deg: float) -> np.ndarray:
    """Rows: a camera's right, down and forward, in the world."""
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    right = np.array([math.cos(yaw), -math.sin(yaw), 0])
    forward = np.array([math.sin(yaw) * math.cos(pitch), math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
    return np.array([right, np.cross(forward, right), forward])


def _shoot(rng: np.random.Generator, aim: np.ndarray, pitch_deg: float) -> _Shot:
    """Range and angles are rounded as the metadata is, which then loses nothing."""
    range_mm = round(RANGE_MM * (1 + rng.uniform(-RANGE_WOBBLE, RANGE_WOBBLE)))
    yaw_deg = round(HEADING_DEG + rng.uniform(-YAW_WOBBLE_DEG, YAW_WOBBLE_DEG), 1)
    return _Shot(aim, range_mm, yaw_deg, round(pitch_deg, 2))


def _view(shot: _Shot, surface: np.ndarray, focal_px: float, size_px: tuple[int, int]) -> np.ndarray:
    """The homography from the surface to the frame's pixels."""
    lens = np.array([[focal_px, 0, size_px[0] / 2], [0, focal_px, size_px[1] / 2], [0, 0, 1]])
    return lens @ _axes(shot.yaw_deg, shot.pitch_deg) @ np.column_stack([*surface, -shot.position])


def _mapped(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(float), homography)[0]


def _place_cracks(rng: np.random.Generator, footprint_mm: float, last_station_mm: float) -> list[list[Crack]]:
    """Each crack's trunk and any branch, in a plot of its own.

    A plot is narrower than the frames' overlap, so some frame shows all of it.
    """
    spacing_mm = (last_station_mm + 0.9 * footprint_mm) / len(CRACK_WIDTHS_MM)
    half_plot_mm = 0.4 * np.array([min(spacing_mm, OVERLAP * footprint_mm), ASPECT * footprint_mm])
    cracks = []
    for index, width_mm in enumerate(CRACK_WIDTHS_MM):
        centre = (-0.45 * footprint_mm + (index + 0.5) * spacing_mm, 0)
        cracks.append([Crack(line + centre, width_mm) for line in _crack_lines(rng, half_plot_mm, branched=index == 0)])
    return cracks


def _crack_lines(rng: np.random.Generator, half_plot_mm: np.ndarray, branched: bool) -> list[np.ndarray]:
    """Lines that cross a plot around (0, 0) from top to bottom, drawn again until they keep inside it."""
    while True:
        start = half_plot_mm * (rng.choice((-1, 1)) * rng.uniform(0.3, 0.8), -rng.uniform(0.65, 0.95))
        lines = [jagged(rng, start, -start)]
        if branched:
            lines.append(jagged(rng, lines[0][len(lines[0]) // 2], half_plot_mm * (np.sign(start[0]) * 0.9, 0.4)))
        crossing = not shapely.MultiLineString([line[1:] for line in lines]).is_simple  # the fork itself is left out
        if np.all(np.abs(np.vstack(lines)) < half_plot_mm) and not crossing:
            return lines


def _texture(
    rng: np.random.Generator, views: list[np.ndarray], size_px: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """One sheet of concrete under all the frames, and the homography from its indices to the surface."""
    corners_px = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * size_px
    seen_mm = np.vstack([_mapped(np.linalg.inv(view), corners_px) for view in views])
    left_mm, top_mm = seen_mm.min(axis=0)
    columns, rows = np.ceil(np.ptp(seen_mm, axis=0) / GSD_MM).astype(int) + 1
    return concrete(columns, rows, rng), np.array([[GSD_MM, 0, left_mm], [0, GSD_MM, top_mm], [0, 0, 1]])


def _render(
    rng: np.random.Generator,
    texture: np.ndarray,
    texel_to_surface: np.ndarray,
    gaps: shapely.Geometry,
    view: np.ndarray,
    size_px: tuple[int, int],
) -> np.ndarray:
    """Only the concrete is resampled. The cracks are projected as outlines, and so keep their exact widths."""
    pixel_to_index = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    grey = cv2.warpPerspective(texture, pixel_to_index @ view @ texel_to_surface, size_px)
    return photograph(grey, shapely.transform(gaps, lambda points: _mapped(view, points)), rng)


def _exposure(number: int, shot: _Shot) -> Exposure:
    place, spot = map(tuple, _geodetic(np.array([shot.position, shot.aim])).tolist())
    taken_at = START + (number - 1) * INTERVAL
    return Exposure(number, taken_at, place, shot.yaw_deg, shot.pitch_deg, shot.range_mm / 1000, spot)


def _truth(parts: list[Crack], surface: np.ndarray) -> TrueCrack:
    length_mm = sum(part.length(LENGTH_SIGMA_MM) for part in parts)
    return TrueCrack(parts[0].width, length_mm, tuple(_geodetic(part.line @ surface) for part in parts))


def _geodetic(world_mm: np.ndarray) -> np.ndarray:
    return np.column_stack(_world_to_earth().transform(*(world_mm.T / 1000)))


@cache
def _world_to_earth() -> Transformer:
    longitude, latitude, altitude_m = ORIGIN
    return Transformer.from_pipeline(
        f"+proj=pipeline +step +inv +proj=topocentric +ellps=WGS84 +lon_0={longitude} +lat_0={latitude} "
        f"+h_0={altitude_m} +step +inv +proj=cart +ellps=WGS84"
    )
