import random
import struct
from datetime import UTC, datetime
from io import BytesIO

import pytest
from PIL import Image, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

from crackcore.camera.metadata import Metadata, read_metadata
from support.photos import CAMERAS, blank, photo, xmp_packet

PLACE = {"GpsLatitude": "+47.1", "GpsLongitude": "-8.2", "AbsoluteAltitude": "+512.3"}
GPS = {
    "GPSLatitudeRef": "S",
    "GPSLatitude": (31.0, 30.0, 36.0),
    "GPSLongitudeRef": "W",
    "GPSLongitude": (70.0, 15.0, 0.0),
    "GPSAltitudeRef": 1,
    "GPSAltitude": 12.5,
}


def read(data, name="pier.jpg"):
    return read_metadata(data, name, CAMERAS)


def place(metadata):
    return metadata.latitude, metadata.longitude, metadata.altitude_m, metadata.position_quality


def test_a_picture_without_metadata_has_only_a_size(caplog):
    for kind in ("JPEG", "PNG", "TIFF"):
        Image.new("RGB", (640, 512)).save(file := BytesIO(), kind)
        assert read(file.getvalue(), "pier_T.jpg") == Metadata(width_px=640, height_px=512)
    assert not caplog.records


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_converted_copies_keep_their_metadata(kind):
    original = photo(gps=GPS, GimbalYawDegree=12.5)
    image, text = Image.open(BytesIO(original)), PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", image.info["xmp"].decode())
    exif = image.getexif()
    exif[700] = image.info["xmp"]
    image.save(file := BytesIO(), kind, exif=exif, pnginfo=text)
    assert read(file.getvalue()) == read(original)


@pytest.mark.parametrize(
    ("name", "number", "lens"),
    [
        ("DJI_20221106125515_0001_W.JPG", 1, "wide"),
        ("DJI_20221106125515_0012_Z_point1_T.JPG", 12, "zoom"),
        ("dji_20221106125515_0123_t (2).jpeg", 123, "thermal"),
        ("pier2_DJI_20221106125515_1234_THRM.JPG", 1234, "thermal"),
        ("DJI_0007_ZOOM.JPG", 7, "zoom"),
        ("DJI_0007_WIDE.JPG", 7, "wide"),
        ("DJI_20221106125515_0001_Top.JPG", 1, None),
        ("DJI_20221106125515_0001_T2.JPG", 1, None),
        ("DJI_20221106125515_0001_V.JPG", 1, None),
        ("100_0005_0142.JPG", 142, None),
        ("DJI_20221106125515.JPG", None, None),
        ("pier_0001_T.jpg", None, None),
    ],
)
def test_only_dji_names_give_a_number_and_a_lens(name, number, lens):
    metadata = read(photo(), name)
    assert (metadata.photo_number, metadata.lens) == (number, lens)


def test_image_source_beats_the_name_which_beats_the_size():
    frame = blank(640, 512)
    assert read(photo(frame, ImageSource="WideCamera"), "DJI_0001_Z.JPG").lens == "wide"
    assert read(photo(frame), "DJI_0001_Z.JPG").lens == "zoom"
    assert read(photo(frame)).lens == "thermal"
    assert read(photo(frame, model="ZH20")).lens is None


def test_free_text_is_no_lens_letter_on_a_camera_with_one_lens():
    assert read(photo(model="ZenmuseP1"), "DJI_20221106125515_0001_T_beam.JPG").lens is None


def test_stale_size_tags_tell_the_lens_but_not_the_size():
    metadata = read(photo(exif={"ExifImageWidth": 4056, "ExifImageHeight": 3040}))
    assert (metadata.width_px, metadata.height_px, metadata.lens) == (64, 48, "wide")


@pytest.mark.parametrize(
    ("tags", "quality", "datum"),
    [
        ({}, "single", None),
        ({"RtkFlag": 0, "AltitudeType": "GpsFusionAlt"}, "single", "gps_fusion"),
        ({"RtkFlag": 16, "RtkStdLat": 0.01, "GpsStatus": "RTK"}, "single", None),
        ({"RtkFlag": 34}, "rtk_float", "ellipsoidal"),
        ({"RtkFlag": 50, "AltitudeType": "RtkAlt"}, "rtk_fixed", "ellipsoidal"),
        ({"RtkFlag": 50, "GpsStatus": "Invalid"}, "unconfirmed", None),
    ],
)
def test_quality_goes_by_status(tags, quality, datum):
    metadata = read(photo(**PLACE, **tags))
    assert (place(metadata), metadata.altitude_datum) == ((47.1, -8.2, 512.3, quality), datum)


@pytest.mark.parametrize("status", ["Invalid", "Normal"])
def test_without_a_fix_the_place_is_unknown_and_the_attitude_kept(status):
    zeros = {"GpsLatitude": "-0.0000000", "GpsLongitude": "+0.0000000", "GpsStatus": status}
    metadata = read(photo(**PLACE | zeros, AltitudeType="GpsFusionAlt", GimbalPitchDegree="+75.0"))
    assert place(metadata) == (None, None, None, "none")
    assert (metadata.altitude_datum, metadata.gimbal_pitch_deg, metadata.notes) == (None, 75, ())


def test_the_greenwich_meridian_is_a_place():
    assert place(read(photo(GpsLatitude=51.48, GpsLongtitude=0))) == (51.48, 0, None, "single")


def test_exif_coordinates_take_their_signs_from_the_references():
    assert place(read(photo(gps=GPS))) == (-31.51, -70.25, -12.5, "single")
    assert read(photo(gps={name: value for name, value in GPS.items() if name != "GPSLatitudeRef"})).latitude is None


def test_a_position_geotagged_into_exif_fills_a_gap_but_a_conflict_is_noted():
    filled = read(photo(gps=GPS, GpsLatitude=0, GpsLongitude=0, AbsoluteAltitude=3, GpsStatus="Invalid"))
    assert place(filled) == (-31.51, -70.25, -12.5, "unconfirmed")
    conflict = read(photo(gps=GPS, **PLACE))
    assert conflict.latitude == 47.1
    assert "different positions" in conflict.notes[0]


@pytest.mark.parametrize(
    ("tags", "range_m"),
    [
        ({"LRFStatus": "Normal", "LRFTargetDistance": "5.000"}, 5),
        ({"LRFStatus": "Normal", "LRFTargetDistance": "0.000"}, None),
        ({"LRFStatus": "TooClose", "LRFTargetDistance": "2.000"}, None),
        ({"LRFTargetDistance": "5.000"}, None),
        ({}, None),
    ],
)
def test_only_a_valid_laser_reading_is_a_range(tags, range_m):
    metadata = read(photo(RelativeAltitude="+40.0", **tags))
    assert (metadata.laser_range_m, metadata.relative_altitude_m) == (range_m, 40)


def test_angles_stay_as_written():
    metadata = read(photo(GimbalYawDegree="+190.5", GimbalRollDegree="+180.00", FlightYawDegree="-79.3", CamReverse=1))
    assert (metadata.gimbal_yaw_deg, metadata.gimbal_roll_deg, metadata.aircraft_yaw_deg) == (190.5, 180, -79.3)


@pytest.mark.parametrize(
    ("options", "utc"),
    [
        ({}, None),
        ({"exif": {"DateTimeOriginal": "2026-05-04 10:00:00"}}, None),
        ({"xmp:CreateDate": "2026-05-04", "UTCAtExposure": ""}, None),
        ({"xmp:CreateDate": "2026-05-04T10:00:00"}, None),
        ({"xmp:CreateDate": "2026-05-04T10:00:00+02:00"}, (8, 0, 0, 0)),
        ({"xmp:CreateDate": "2026-05-04 10:00:00+02:00", "time": None}, (8, 0, 0, 0)),
        ({"exif": {"OffsetTimeOriginal": "-03:30"}}, (13, 30, 0, 0)),
        ({"UTCAtExposure": "2026-05-04T08:00:18.250000", "xmp:CreateDate": "2026-05-04T10:00:00Z"}, (8, 0, 0, 250000)),
    ],
)
def test_utc_is_given_only_where_it_is_known(options, utc):
    metadata = read(photo(**options))
    assert (metadata.local_time, metadata.notes) == (datetime(2026, 5, 4, 10), ())
    assert metadata.utc_time == (utc and datetime(2026, 5, 4, *utc, UTC))


@pytest.mark.parametrize(
    ("stamp", "noted"), [("0000:00:00 00:00:00", False), ("1970:01:01 00:00:09", True), ("2026:13:40 10:00:00", True)]
)
def test_a_placeholder_is_not_a_time(stamp, noted):
    metadata = read(photo(exif={"DateTimeOriginal": stamp}))
    assert (metadata.local_time, bool(metadata.notes)) == (None, noted)


@pytest.mark.parametrize("value", ["nan", "inf", "1e99", "-99999", "n/a", "12,5"])
@pytest.mark.parametrize(
    ("tag", "field"),
    [
        ("GpsLatitude", "latitude"),
        ("AbsoluteAltitude", "altitude_m"),
        ("GimbalPitchDegree", "gimbal_pitch_deg"),
        ("LRFTargetDistance", "laser_range_m"),
        ("DewarpData", "calibration"),
    ],
)
def test_an_implausible_value_becomes_unknown_with_a_note(tag, field, value):
    metadata = read(photo(**PLACE | {tag: value}, LRFStatus="Normal"))
    (note,) = metadata.notes
    assert getattr(metadata, field) is None
    assert note.startswith(f"{tag} '{value}'")


@pytest.mark.parametrize("numbers", ["0,0,0,0,0,0,0,0,0", "3657,3650,-4,23,nan,0,0,0,0", "3657,3650,-4,23"])
def test_an_unusable_calibration_is_dropped(numbers):
    assert read(photo(DewarpData=f"2018-09-07;{numbers}")).calibration is None


def test_undefined_and_zero_ratios_are_unknown():
    metadata = read(photo(focal_mm=0, exif={"DigitalZoomRatio": IFDRational(0, 0)}))
    assert (metadata.focal_length_mm, metadata.digital_zoom, metadata.notes) == (None, None, ())


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"exif": {"DigitalZoomRatio": IFDRational(2)}}, "Digital zoom of 2×"),
        ({"bgr": blank(64, 64), "ImageSource": "ZoomCamera"}, "cropped"),
        ({"bgr": blank(48, 64), "GimbalYawDegree": 0}, "portrait"),
    ],
)
def test_edits_that_spoil_the_geometry_are_noted(options, word):
    (note,) = read(photo(**options)).notes
    assert word in note


def test_a_maker_note_entry_without_values_does_no_harm():
    empty_entry = struct.pack(">HHHIII", 1, 3, 11, 0, 0, 0)
    metadata = read(photo(gps=GPS, exif={"MakerNote": empty_entry}))
    assert (metadata.latitude, metadata.focal_length_mm, metadata.notes) == (-31.51, 20, ())


def test_malformed_xmp_leaves_exif_and_names_what_was_lost():
    packet = xmp_packet(GimbalYawDegree="+10.0", GimbalPitchDegree="-90.0").replace(b"GimbalYaw", b"Gim\x01balYaw")
    metadata = read(photo(gps=GPS, xmp=packet))
    (note,) = metadata.notes
    assert (metadata.latitude, metadata.gimbal_pitch_deg, metadata.gimbal_yaw_deg) == (-31.51, -90, None)
    assert "XMP data is malformed" in note
    assert ("gimbal_yaw_deg" in note, "gimbal_pitch_deg" in note, "latitude" in note) == (True, False, False)


def test_exif_is_found_behind_a_long_segment():
    data = photo()
    profile = b"\xff\xe2" + struct.pack(">H", 30_002) + bytes(30_000)
    assert read(data[:2] + profile + data[2:]).focal_length_mm == 20


def test_a_previews_metadata_is_not_the_pictures():
    assert read(photo() + photo(**PLACE)).latitude is None


def test_damaged_metadata_never_raises_and_survives_json():
    rng = random.Random(1)
    data = photo(gps=GPS, **PLACE, UTCAtExposure="2026-05-04T08:00:18", DewarpData="d;3657,3650,-4,23,-0.2,0.1,0,0,0")
    exif, xmp = data.index(b"Exif"), data.index(b"<x:xmpmeta")
    places = [*range(exif, data.index(b"\xff\xe1", exif)), *range(xmp, data.index(b"\xff\xdb", xmp))]
    for _ in range(300):
        damaged = bytearray(data)
        for at in rng.sample(places, 6):
            damaged[at] = rng.randrange(256)
        metadata = read(bytes(damaged))
        assert Metadata.model_validate_json(metadata.model_dump_json()) == metadata
