import struct
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from crackcore.errors import PictureError
from crackcore.picture import content_id, decode, size_of
from support.photos import noise, photo

BGR = noise(40, 24)
RGB = Image.fromarray(BGR[..., ::-1])
PLAIN = Image.new("RGB", (40, 24), (200, 100, 30))


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def mpo():
    return saved(RGB, "MPO", save_all=True, append_images=[Image.new("RGB", (96, 72))])


@pytest.mark.parametrize(
    ("kind", "mode", "expected"),
    [
        ("JPEG", "RGB", (30, 100, 200)),
        ("JPEG", "CMYK", (30, 100, 200)),
        ("JPEG", "L", (122, 122, 122)),
        ("PNG", "RGBA", (30, 100, 200)),
        ("PNG", "P", (30, 100, 200)),
        ("PNG", "LA", (122, 122, 122)),
        ("TIFF", "RGB", (30, 100, 200)),
        ("TIFF", "CMYK", (30, 100, 200)),
        ("TIFF", "L", (122, 122, 122)),
    ],
)
def test_every_colour_mode_decodes_to_contiguous_bgr(kind, mode, expected):
    data = saved(PLAIN.quantize() if mode == "P" else PLAIN.convert(mode), kind)
    bgr = decode(data)
    assert (bgr.shape, bgr.dtype, bgr.flags.c_contiguous, size_of(data)) == ((24, 40, 3), np.uint8, True, (40, 24))
    assert np.abs(bgr - np.array(expected)).max() <= 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("pixels", [BGR, BGR[..., :1]], ids=["colour", "grey"])
def test_sixteen_bits_are_scaled_not_clipped(suffix, pixels):
    data = cv2.imencode(suffix, pixels.astype(np.uint16) * 257)[1].tobytes()
    assert (decode(data) == pixels).all()


def test_a_height_map_is_refused():
    with pytest.raises(PictureError, match="floating-point"):
        decode(saved(Image.new("F", (8, 8), 412.5), "TIFF"))


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize(
    ("kind", "options"), [("JPEG", {}), ("PNG", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_orientation_tag_is_not_applied(kind, options, orientation, mode):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(RGB.convert(mode), kind, exif=exif, **options)
    assert size_of(data) == (40, 24)
    assert np.array_equal(decode(data), decode(saved(RGB.convert(mode), kind)))


def test_previews_and_trailers_change_neither_pixels_nor_id():
    plain = saved(RGB, "JPEG")
    for data in (mpo(), mpo()[:-200], plain + b"\xff\xd8 debug data \xff\xd9\x00"):
        assert np.array_equal(decode(data), decode(plain))
        assert (size_of(data), content_id(data)) == ((40, 24), content_id(plain))


def test_a_stripped_or_geotagged_jpeg_keeps_its_id():
    copies = [
        photo(BGR, GpsLatitude=47.1),
        photo(BGR, GpsLatitude=12.0, time=None),
        saved(RGB, "JPEG", quality=95),
        saved(RGB, "JPEG", quality=95, comment=b"\xff\xd9 pier 2"),
    ]
    (only,) = set(map(content_id, copies))
    assert len(bytes.fromhex(only)) == 16


def test_ids_of_stored_frames_never_change():
    assert content_id(saved(Image.new("RGB", (2, 1), (1, 2, 3)), "PNG")) == "9e69ca9efd73fc8088ecf3ad2e07247b"


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_the_id_covers_a_jpeg_to_its_last_scan(options):
    data = saved(RGB, "JPEG", **options)
    changed = data[:-4] + (b"\x01" if data[-4] != 1 else b"\x02") + data[-3:]
    assert content_id(changed) != content_id(data)


def test_lossless_copies_share_an_id_that_depends_on_shape():
    assert content_id(saved(RGB, "PNG")) == content_id(saved(RGB, "TIFF"))
    assert content_id(saved(PLAIN, "PNG")) != content_id(saved(PLAIN.resize((24, 40)), "PNG"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("read", [decode, content_id])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_file_cut_anywhere_is_refused(read, kind):
    data = saved(RGB, kind)
    for length in range(1, len(data) - 12, 23):
        with pytest.raises(PictureError, match=r"Copy it again"):
            read(data[:length])


def test_the_preview_does_not_stand_in_for_a_cut_main_frame():
    data = saved(RGB, "JPEG")
    with pytest.raises(PictureError, match="another picture starts"):
        content_id(data[:-100] + data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_hole_in_the_pixel_data_is_refused(kind):
    data = photo() if kind == "JPEG" else saved(RGB, kind)
    with pytest.raises(PictureError, match="damaged"):
        decode(data[:-900] + bytes(700) + data[-200:])


@pytest.mark.parametrize("read", [decode, size_of, content_id])
@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"<html>", "not a JPEG"), (bytes(4096), "not a JPEG"), (b"\xff\xd8\xff\xd9", "no size")],
    ids=["empty", "text", "zeros", "frameless"],
)
def test_what_is_no_picture_is_refused_with_its_cause(read, data, cause):
    with pytest.raises(PictureError, match=cause):
        read(data)


def test_size_is_limited_by_the_header_alone():
    def claiming(width, height):
        return saved(RGB, "JPEG").replace(struct.pack(">BHH", 8, 24, 40), struct.pack(">BHH", 8, height, width))

    assert size_of(claiming(25_000, 10_000)) == (25_000, 10_000)
    with pytest.raises(PictureError, match="250 megapixels"):
        decode(claiming(25_000, 10_001))


def test_a_strip_too_long_to_measure_is_refused():
    with pytest.raises(PictureError, match="32000 a side"):
        decode(photo(np.zeros((8, 33_000, 3), np.uint8)))
