"""What a run has to tell its user, read back from the published tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pyarrow.parquet as pq

from crackflow.tasks.commit import Committed
from crackflow.tasks.detect import Detected
from crackflow.tasks.published import table_file
from crackflow.tasks.schema import FRAMES, INSPECTIONS, OBSERVATIONS, Row, Table

STATUS_COLUMNS = {status: f"frames_{status}" for status in ("ok", "skipped", "failed")}
SCALES = {"laser": "the laser", "standoff": "a stand-off of {range_m:g} m", "none": "none"}
LISTED = 5  # of the widest sightings, and of the failed files; the tables have the rest


@dataclass(frozen=True)
class Summary:
    lines: list[str]
    failed: int  # pictures of this run


def summarise(out: Path, detected: Detected, committed: Committed) -> Summary:
    lines = []
    for ids in dict.fromkeys((item.bridge_id, item.frame.inspection_id) for item in committed.placed):
        for inspection in rows(out, INSPECTIONS, ids):
            lines += [*inspection_lines(inspection, rows(out, FRAMES, ids), rows(out, OBSERVATIONS, ids)), ""]
    failed = [(item.frame.path, item.frame.reason) for item in committed.placed if item.frame.status == "failed"]
    lines += [*(f"Warning: {warning}" for warning in committed.warnings), *failure_lines(failed)]
    done = len(detected.jobs) - detected.reused - len(detected.failures)
    lines.append(f"Detected {count(done, 'frame')} in {detected.seconds:.1f} s; {detected.reused} already done.")
    lines.append(f"The tables are in {out}; start with {out / 'cracks'}.")
    return Summary(lines, len(failed))


def rows(out: Path, table: Table, ids: tuple[str, str]) -> list[Row]:
    try:
        data = table_file(out, table, *ids).read_bytes()
    except FileNotFoundError:  # a run beside this one has moved the inspection
        return []
    columns = [name for name in table.schema.names if name != "centreline_px"]
    return pq.ParquetFile(BytesIO(data)).read(columns).to_pylist()


def inspection_lines(inspection: Row, frames: list[Row], observations: list[Row]) -> Iterator[str]:
    yield f"Bridge {inspection['bridge_id']}, inspection {inspection['inspection_id']}"
    yield f"  Frames: {', '.join(f'{inspection[column]} {status}' for status, column in STATUS_COLUMNS.items())}."
    scales = Counter(SCALES[row["scale_source"]].format(**row) for row in frames if row["scale_source"])
    if scales:
        yield f"  Scale: {'; '.join(f'{scale} for {number}' for scale, number in scales.items())}."
    yield from (f"  {line}" for line in sighting_lines(observations))
    yield from (f"  Warning: {warning}" for warning in inspection["warnings"])


def sighting_lines(observations: list[Row]) -> Iterator[str]:
    """The widest sightings, in millimetres; and in pixels those that have no scale."""
    yield f"{count(len(observations), 'sighting')} of cracks."
    for unit, heading in (("mm", "The widest:"), ("px", "The widest without a scale:")):
        width, length = f"max_width_{unit}", f"length_{unit}"
        known = [row for row in observations if row[width] is not None and (unit == "mm" or row["length_mm"] is None)]
        if known:
            yield heading
        for row in sorted(known, key=lambda row: -row[width])[:LISTED]:
            yield f"  {row[width]:6.1f} {unit} wide, {row[length]:5.0f} {unit} long  {row['path']}"


def failure_lines(failed: list[tuple[str, str | None]]) -> Iterator[str]:
    yield from (f"Failed: {path}: {reason}" for path, reason in failed[:LISTED])
    if len(failed) > LISTED:
        yield f"Failed: {len(failed) - LISTED} more."


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
