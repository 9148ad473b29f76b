"""The rows of `crackflow check`, for a program and for a person."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import shapely

from crackflow.tasks.schema import Row

COLUMNS = {"camera": "s", "position_quality": "s", "gimbal_pitch_deg": ".0f", "range_m": ".1f", "gsd_mm": ".2f"}
HEADINGS = ("file", "status", "camera", "position", "pitch °", "range m", "mm/px", "notes")


def as_json(rows: list[Row]) -> str:
    """Times in ISO 8601, and geometry as WKT."""

    def plain(value: datetime | bytes) -> str:
        return value.isoformat() if isinstance(value, datetime) else shapely.from_wkb(value).wkt

    return json.dumps(rows, default=plain, indent=1)


def as_lines(rows: list[Row], warnings: list[str]) -> Iterator[str]:
    """One file to a line, never cut short, so that it can be searched."""
    cells = [
        (
            row["path"],
            row["status"],
            *("–" if row[name] is None else format(row[name], spec) for name, spec in COLUMNS.items()),
            row["reason"] or " ".join(row["flags"]),
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(HEADINGS, *cells, strict=True)]
    for line in (HEADINGS, *cells):
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
    statuses = Counter(row["status"] for row in rows)
    yield ""
    yield f"Frames: {statuses['ok']} ok, {statuses['skipped']} skipped, {statuses['failed']} failed."
    yield from (f"Warning: {warning}" for warning in warnings)
