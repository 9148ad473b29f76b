"""The segments of a JPEG file (ITU-T T.81, annex B), walked without decoding."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SIGNATURE = b"\xff\xd8\xff"
APP1, START_OF_SCAN = 0xE1, 0xDA
START_OF_FRAME = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
METADATA = frozenset(range(0xE0, 0xF0)) | {0xFE}  # APP0 to APP15, and comments
_START_OF_IMAGE, _END_OF_IMAGE = 0xD8, 0xD9

_MARKER = re.compile(rb"\xff++([^\x00])")
# In coded data, 0xFF before a zero or a restart marker belongs to the scan.
_END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7]")


class Segment(NamedTuple):
    marker: int
    body: memoryview


def header_segments(data: bytes) -> Iterator[Segment]:
    """The segments before the first scan. Raises ValueError where they break off."""
    marker, start, end = _segment_at(data, 2)
    while marker not in (START_OF_SCAN, _END_OF_IMAGE):
        yield Segment(marker, memoryview(data)[start:end])
        marker, start, end = _segment_at(data, end)


def frame_segments(data: bytes) -> Iterator[Segment]:
    """All segments of the main frame, each scan with its coded data. Raises ValueError where they break off."""
    marker, start, end = _segment_at(data, 2)
    while marker != _END_OF_IMAGE:
        if marker == START_OF_SCAN:
            found = _END_OF_SCAN.search(data, end)
            end = found.start() if found else len(data)
        yield Segment(marker, memoryview(data)[start:end])
        marker, start, end = _segment_at(data, end)


def _segment_at(data: bytes, offset: int) -> tuple[int, int, int]:
    """The marker at an offset, and where its body starts and ends."""
    found = _MARKER.match(data, offset)
    if found is None:
        raise ValueError("it ends too early" if offset >= len(data) - 1 else f"no marker at byte {offset}")
    marker, after = found[1][0], found.end()
    if marker == _START_OF_IMAGE:
        raise ValueError("another picture starts before this one ends")
    if marker == _END_OF_IMAGE:
        return marker, after, after
    end = after + int.from_bytes(data[after : after + 2])
    if not after + 2 <= end <= len(data):
        raise ValueError("it ends too early")
    return marker, after + 2, end
