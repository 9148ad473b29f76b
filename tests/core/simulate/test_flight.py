"""The files are read back by DJI's own conventions, which the simulator does not use to draw them."""

import io
import re
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import combinations

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pyproj import Geod
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from crackcore.simulate.flight import simulate

FOLDER = "DCIM/DJI_202605041000_001_DemoBridge"
WIDTH, HEIGHT = 800, 600


@cache
def flown(pitch_deg=0, frames=4):
    return simulate(frames=frames, width_px=WIDTH, pitch_deg=pitch_deg)


def photos(flight):
    return [Image.open(io.BytesIO(flight.files[path])) for path in flight.range_m]


def tag(photo, name):
    return re.search(f':{name}="([^"]*)"', photo.info["xmp"].decode())[1]


def north_east_down_m(origin, places):
    bearing, _, distance = Geod(ellps="WGS84").inv(*np.broadcast_arrays(*origin[:2], *places.T[:2]))
    bearing = np.radians(bearing)
    return np.column_stack([distance * np.cos(bearing), distance * np.sin(bearing), origin[2] - places[:, 2]])


def pixels(photo, places):
    position = [float(tag(photo, name)) for name in ("GpsLongitude", "GpsLatitude", "AbsoluteAltitude")]
    angles = [float(tag(photo, f"Gimbal{axis}Degree")) for axis in ("Yaw", "Pitch", "Roll")]
    gimbal = Rotation.from_euler("ZYX", angles, degrees=True)
    forward, right, down = gimbal.inv().apply(north_east_down_m(position, places)).T
    focal_px = float(photo.getexif().get_ifd(IFD.Exif)[Base.FocalLength]) * WIDTH / 7.53
    return focal_px * np.column_stack([right, down]) / forward[:, None] + (WIDTH / 2, HEIGHT / 2)


def whole_views(flight, crack):
    views = [(photo, pixels(photo, np.vstack(crack.centrelines))) for photo in photos(flight)]
    return [(photo, points) for photo, points in views if np.all((points > 5) & (points < (WIDTH - 5, HEIGHT - 5)))]


def darkness(photo):
    grey = np.asarray(photo.convert("L"))
    return (1 - grey / cv2.medianBlur(grey, 31)) / 0.85


@pytest.mark.parametrize(("pitch_deg", "frames"), [(0, 1), (0, 4), (45, 4), (-30, 4), (-90, 4), (60, 4)])
def test_every_crack_lies_whole_in_a_frame_where_the_metadata_puts_it(pitch_deg, frames):
    flight = flown(pitch_deg, frames)
    for crack in flight.cracks:
        photo, points = whole_views(flight, crack)[0]
        # The altitude is written to a millimetre, which can be a pixel; these cracks run mostly up and down.
        assert map_coordinates(darkness(photo), (points - 0.5).T[::-1], order=1).mean() > 0.15


def test_cracks_cover_as_many_pixels_as_their_size_and_the_gsd_say():
    flight = flown(frames=1)
    (photo,), (gsd_mm,) = photos(flight), flight.gsd_mm.values()
    for crack in flight.cracks:
        lines = shapely.MultiLineString([pixels(photo, line) for line in crack.centrelines])
        near = shapely.contains_xy(lines.buffer(6), *(np.indices((HEIGHT, WIDTH))[::-1] + 0.5))
        assert darkness(photo)[near].sum() / lines.length * gsd_mm == pytest.approx(crack.width_mm, abs=0.1)
        assert 0.9 < crack.length_mm / (lines.length * gsd_mm) < 1


@pytest.mark.parametrize(("pitch_deg", "level"), [(45, False), (-46, True), (90, True)])
def test_a_steep_gimbal_sees_a_level_deck(pitch_deg, level):
    altitudes_m = np.vstack(flown(pitch_deg, frames=1).cracks[0].centrelines)[:, 2]
    assert (np.ptp(altitudes_m) < 0.001) == level


def test_cracks_keep_apart_and_one_is_branched():
    flight = flown(frames=1)
    (photo,) = photos(flight)
    drawn = [shapely.MultiLineString([pixels(photo, line) for line in crack.centrelines]) for crack in flight.cracks]
    assert min(a.distance(b) for a, b in combinations(drawn, 2)) > 30
    assert sorted(len(lines.geoms) for lines in drawn) == [1, 1, 1, 2]


def test_neighbouring_frames_share_six_tenths_of_their_concrete():
    first, second = (np.asarray(photo.convert("L")) for photo in photos(flown())[:2])
    patch = second[10:50, 100:140]  # above the cracks
    _, likeness, _, (left, _) = cv2.minMaxLoc(cv2.matchTemplate(first, patch, cv2.TM_CCOEFF_NORMED))
    assert likeness > 0.7
    assert 1 - (left - 100) / WIDTH == pytest.approx(0.6, abs=0.04)


def test_the_card_holds_zoom_frames_a_thermal_frame_and_the_exposure_list():
    files = flown(frames=1).files
    zoom, thermal = (f"{FOLDER}/DJI_20260504100000_0001_{lens}.JPG" for lens in "ZT")
    assert set(files) == {zoom, thermal, f"{FOLDER}/DJI_202605041000_001_Timestamp.MRK"}
    assert tag(Image.open(io.BytesIO(files[thermal])), "ImageSource") == "InfraredCamera"


def test_exif_xmp_and_mrk_agree():
    flight = flown()
    rows = flight.files[f"{FOLDER}/DJI_202605041000_001_Timestamp.MRK"].decode().splitlines()
    for row, photo, range_m in zip(rows, photos(flight), flight.range_m.values(), strict=True):
        _, seconds, week, _, _, _, latitude, *_ = row.split("\t")
        gps_time = datetime(1980, 1, 6) + timedelta(weeks=int(week.strip("[]")), seconds=float(seconds))
        taken_at = datetime.fromisoformat(tag(photo, "CreateDate"))
        exif_latitude = np.array(photo.getexif().get_ifd(IFD.GPSInfo)[GPS.GPSLatitude], float) @ (1, 1 / 60, 1 / 3600)

        assert gps_time == datetime.fromisoformat(tag(photo, "UTCAtExposure"))
        assert gps_time.replace(tzinfo=UTC) - taken_at == timedelta(seconds=18)
        assert photo.getexif().get_ifd(IFD.Exif)[Base.DateTimeOriginal] == f"{taken_at:%Y:%m:%d %H:%M:%S}"
        assert float(latitude.removesuffix(",Lat")) == pytest.approx(exif_latitude, abs=1e-8)
        assert float(tag(photo, "GpsLatitude")) == pytest.approx(exif_latitude, abs=1e-8)
        assert float(tag(photo, "LRFTargetDistance")) == range_m


def test_the_seed_decides_the_flight():
    assert simulate(0, frames=1, width_px=WIDTH).files == flown(frames=1).files
    assert simulate(1, frames=1, width_px=WIDTH).files != flown(frames=1).files
