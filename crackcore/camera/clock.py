"""When a picture was taken, by the camera's clock and in UTC."""

import re
from datetime import UTC, datetime, timedelta

from crackcore.camera.tags import Span, Tags

GPS_AHEAD_OF_UTC = timedelta(seconds=18)  # leap seconds, unchanged since 2017
YEARS = Span(1990, 2200)  # a clock that was never set starts in 1970 or 1980

_STAMP = re.compile(r"(\d{4})[:/-](\d\d)[:/-](\d\d)[T ](\d\d:\d\d.*)")
_OFFSET = re.compile(r"[+-](?:0\d|1[0-4]):[0-5]\d")
# A date alone, or the blanks and zeros that EXIF has for "unknown".
_NO_TIME = re.compile(r"\d{4}[:/-]\d\d[:/-]\d\d|[0 :T-]*")


def read_times(tags: Tags) -> tuple[datetime | None, datetime | None]:
    """The camera's local time without a zone, and UTC where the tags fix it."""
    original, created, exposed = (_stamp(tags, name) for name in ("DateTimeOriginal", "CreateDate", "UTCAtExposure"))
    local = original or created
    if original and not original.tzinfo and _OFFSET.fullmatch(offset := tags.text("OffsetTimeOriginal")):
        original = datetime.fromisoformat(original.isoformat() + offset)
    if exposed:  # GPS time, despite its name
        exposed = exposed.replace(tzinfo=exposed.tzinfo or UTC) - GPS_AHEAD_OF_UTC
    utc = next((time.astimezone(UTC) for time in (exposed, original, created) if time and time.tzinfo), None)
    return local.replace(tzinfo=None) if local else None, utc


def _stamp(tags: Tags, name: str) -> datetime | None:
    text = tags.text(name)
    if _NO_TIME.fullmatch(text):
        return None
    try:
        time = datetime.fromisoformat(_STAMP.sub(r"\1-\2-\3T\4", text, count=1))
    except ValueError:
        tags.reject(name, "is not a date and time")
        return None
    if not YEARS.holds(time.year):
        tags.reject(name, "comes from a clock that was not set")
        return None
    return time
