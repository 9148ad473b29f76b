"""The EXIF tags that matter here, as text and plain numbers."""

import logging
from io import BytesIO
from typing import Any, NamedTuple

import exifread

# It logs every oddity without saying in which file; ours go into the picture's notes.
logging.getLogger("exifread").setLevel(logging.CRITICAL)

_TEXTS = ("Model", "DateTimeOriginal", "OffsetTimeOriginal", "GPSStatus")
_NUMBERS = ("FocalLength", "FocalLengthIn35mmFilm", "DigitalZoomRatio", "ExifImageWidth", "ExifImageLength")
_DIRECTORIES = ("Image", "EXIF", "GPS")  # and not the thumbnail's
_SIGNS = {"GPSLatitude": {"N": 1, "S": -1}, "GPSLongitude": {"E": 1, "W": -1}}
_BELOW_SEA_LEVEL = [1.0]


class Exif(NamedTuple):
    tags: dict[str, str | float]
    malformed: bool


def read_exif(data: bytes) -> Exif:
    """The tags of an EXIF block, or of a TIFF or PNG file. GPS coordinates and altitude come signed."""
    try:
        # Maker notes, which `details` would read, can crash exifread.
        found = exifread.process_file(BytesIO(data), details=False, extract_thumbnail=False)
    except Exception:  # on damaged offsets it fails with whatever the bytes lead to
        return Exif({}, malformed=True)
    raw = {key.partition(" ")[2]: tag.values for key, tag in found.items() if key.startswith(_DIRECTORIES)}
    tags: dict[str, str | float | None] = {name: _text(raw.get(name)) or None for name in _TEXTS}
    # EXIF writes zero for "unknown" in all of these.
    tags |= {name: next(iter(_numbers(raw.get(name))), None) or None for name in _NUMBERS}
    tags |= {name: _degrees(raw, name) for name in _SIGNS}
    tags["GPSAltitude"] = _altitude_m(raw)
    return Exif({name: value for name, value in tags.items() if value is not None}, malformed=False)


def _text(values: Any) -> str:
    return values.strip() if isinstance(values, str) else ""


def _numbers(values: Any) -> list[float]:
    """A numeric tag's values; none if a ratio among them is undefined."""
    if not isinstance(values, list):
        return []
    try:
        return [float(value[0] if isinstance(value, tuple) else value) for value in values]  # floats come in tuples
    except ZeroDivisionError:
        return []


def _degrees(raw: dict[str, Any], name: str) -> float | None:
    """A coordinate from degrees, minutes and seconds. Without its hemisphere it is unknown."""
    parts, sign = _numbers(raw.get(name)), _SIGNS[name].get(_text(raw.get(f"{name}Ref")).upper()[:1])
    if not parts or sign is None:
        return None
    return sign * sum(part / per_degree for part, per_degree in zip(parts, (1, 60, 3600), strict=False))


def _altitude_m(raw: dict[str, Any]) -> float | None:
    if not (values := _numbers(raw.get("GPSAltitude"))):
        return None
    return -values[0] if _numbers(raw.get("GPSAltitudeRef")) == _BELOW_SEA_LEVEL else values[0]
