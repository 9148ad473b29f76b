"""Real DJI files, against what ExifTool reads from them."""

import json
from datetime import UTC, datetime

import pytest

from crackcore.camera.lens import lens_of
from crackcore.camera.metadata import Metadata, read_metadata
from crackcore.camera.mrk import read_mrk
from crackcore.picture import content_id, decode, size_of
from support.photos import CAMERAS
from support.shared import SHARED, needs_shared

pytestmark = needs_shared
FOLDER = SHARED / "data" / "dji"
# What takes judgement: lens, position quality, altitude datum, UTC.
SAMPLES = {
    "DJI_20220602143532_0191_T.JPG": ("thermal", "single", "gps_fusion", "2022-06-02T12:35:32Z"),
    "DJI_20230116152944_0005_T.JPG": ("thermal", "rtk_fixed", "ellipsoidal", "2023-01-16T05:29:44Z"),
    "DJI_20250424192959_0014_V.jpeg": ("wide", "rtk_fixed", "ellipsoidal", "2025-04-24T17:29:59.428366Z"),
    "h20t_no_laser.jpg": ("thermal", "single", "gps_fusion", None),
    "m3t_laser_normal_zero.JPG": ("thermal", "rtk_fixed", "ellipsoidal", "2023-07-07T07:39:34.944920Z"),
    "m4t_roll_180.JPG": ("thermal", "rtk_fixed", "ellipsoidal", "2026-04-15T09:24:15.643370Z"),
    "p4rtk_100_0005_0142.tif": (None, "rtk_fixed", "ellipsoidal", None),
    "p4rtk_dewarpdata.jpg": (None, "rtk_fixed", "ellipsoidal", None),
    "p4rtk_dewarped_in_camera.jpg": (None, "rtk_fixed", "ellipsoidal", None),
    "xt2_element_xmp.jpg": (None, "single", None, None),
}
NUMBERS = {
    "width_px": "imagewidth",
    "height_px": "imageheight",
    "focal_length_mm": "focallength",
    "focal_length_35mm": "focallengthin35mmformat",
    "digital_zoom": "digitalzoomratio",
    "latitude": "gpslatitude",
    "longitude": "gpslongitude",
    "altitude_m": "absolutealtitude",
    "relative_altitude_m": "relativealtitude",
    "laser_range_m": "lrftargetdistance",
    "dewarped": "dewarpflag",
    **{f"gimbal_{axis}_deg": f"gimbal{axis}degree" for axis in ("yaw", "pitch", "roll")},
    **{f"aircraft_{axis}_deg": f"flight{axis}degree" for axis in ("yaw", "pitch", "roll")},
}
CORRECTIONS = {
    "m3t_laser_normal_zero.JPG": {"laser_range_m": None},
    "xt2_element_xmp.jpg": {"altitude_m": None},  # 13 km up
}


def read(name):
    return read_metadata((FOLDER / name).read_bytes(), name, CAMERAS)


def exiftool(name):
    """Tags by lower-case name without their group. Where XMP and EXIF both have one, XMP wins."""
    listed = json.loads((FOLDER / f"{name}.exiftool.json").read_text(encoding="utf-8"))
    tags = listed[0] if isinstance(listed, list) else listed
    keys = sorted(tags, key=lambda key: key.startswith("XMP"))
    return {key.rpartition(":")[2].lower().replace("longtitude", "longitude"): tags[key] for key in keys}


@pytest.mark.parametrize("name", SAMPLES)
def test_values_agree_with_exiftool(name):
    metadata, tags = read(name), exiftool(name)
    expected = {
        field: None if tags.get(tag, "undef") == "undef" else float(tags[tag]) for field, tag in NUMBERS.items()
    }
    for field, value in (expected | CORRECTIONS.get(name, {})).items():
        found = getattr(metadata, field)
        assert found is None if value is None else float(found) == pytest.approx(value, abs=1e-9), field
    assert metadata.camera == tags["model"]
    assert (metadata.local_time and f"{metadata.local_time:%Y:%m:%d %H:%M:%S}") == tags.get("datetimeoriginal")
    assert metadata.position_std_m == (
        (tags["rtkstdlat"], tags["rtkstdlon"], tags["rtkstdhgt"]) if "rtkstdlat" in tags else None
    )
    assert metadata.calibration == (
        tuple(map(float, tags["dewarpdata"].split(";")[1].split(","))) if "dewarpdata" in tags else None
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_lens_quality_datum_and_utc_are_judged_rightly(name):
    metadata = read(name)
    stored = metadata.model_dump(mode="json")
    assert tuple(stored[field] for field in ("lens", "position_quality", "altitude_datum", "utc_time")) == SAMPLES[name]
    assert bool(metadata.notes) == name.startswith("xt2")
    assert Metadata.model_validate_json(metadata.model_dump_json()) == metadata


@pytest.mark.parametrize("name", SAMPLES)
def test_the_main_frame_decodes_and_has_an_id(name):
    data, tags = (FOLDER / name).read_bytes(), exiftool(name)
    assert decode(data).shape[1::-1] == size_of(data) == (tags["imagewidth"], tags["imageheight"])
    assert content_id(data) == content_id(data + b"trailer")


@pytest.mark.parametrize(
    ("name", "fx", "source"),
    [
        ("p4rtk_100_0005_0142.tif", 3657.02 / 4, "calibration"),
        ("p4rtk_dewarpdata.jpg", 3654.47 * 274 / 5472, "calibration"),
        ("p4rtk_dewarped_in_camera.jpg", 8.8 * 274 / 13.2, "nominal"),
    ],
)
def test_shrunk_copies_get_a_shrunk_lens(name, fx, source):
    lens = lens_of(read(name), CAMERAS)
    assert (lens.fx, lens.source) == (pytest.approx(fx), source)


def test_a_real_mrk_is_read_by_photo_number():
    mrk = read_mrk((FOLDER / "sample_Timestamp.MRK").read_bytes())
    assert (list(mrk.rows), mrk.notes) == ([1, 3, 4, 5, 6], ())
    position = mrk.rows[3].position
    assert (position.latitude, position.longitude, position.altitude_m) == (58.4040969, 26.74545663, 126.662)
    assert (position.position_quality, position.position_std_m) == ("rtk_fixed", (0.00228, 0.003713, 0.006363))
    assert mrk.rows[3].utc_time == datetime(2026, 9, 12, 7, 4, 47, 709803, UTC)
