"""What a run has to tell its user, read back from the published tables."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from crackflow.tasks.commit import Committed
from crackflow.tasks.detect import Detected
from crackflow.tasks.published import table_file
from crackflow.tasks.schema import INSPECTIONS, OBSERVATIONS, Row, Table

LISTED = 5  # of the widest sightings, and of the failed files; the tables have the rest


@dataclass(frozen=True)
class Summary:
    lines: list[str]
    failed: int  # pictures of this run


def summarise(out: Path, detected: Detected, committed: Committed) -> Summary:
    lines = []
    for ids in dict.fromkeys((item.bridge_id, item.frame.inspection_id) for item in committed.placed):
        for inspection in rows(out, INSPECTIONS, ids):
            lines += [*inspection_lines(inspection, rows(out, OBSERVATIONS, ids)), ""]
    failed = [(item.frame.path, item.frame.reason) for item in committed.placed if item.frame.status == "failed"]
    lines += [*(f"Warning: {warning}" for warning in committed.warnings), *failure_lines(failed)]
    done = len(detected.jobs) - detected.reused - len(detected.failures)
    lines.append(f"Detected {count(done, 'frame')} in {detected.seconds:.1f} s; {detected.reused} already done.")
    lines.append(f"The tables are in {out}; start with {out / 'cracks'}.")
    return Summary(lines, len(failed))


def rows(out: Path, table: Table, ids: tuple[str, str]) -> list[Row]:
    file = table_file(out, table, *ids)
    columns = [name for name in table.schema.names if name != "centreline_px"]
    return (
        pq.ParquetFile(file).read(columns).to_pylist() if file.exists() else []
    )  # a run beside this one may have moved it


def inspection_lines(inspection: Row, observations: list[Row]) -> list[str]:
    return [
        f"Bridge {inspection['bridge_id']}, inspection {inspection['inspection_id']}",
        f"  Frames: {inspection['frames_ok']} ok ({inspection['frames_scaled']} with millimetres), "
        f"{inspection['frames_skipped']} skipped, {inspection['frames_failed']} failed.",
        *(f"  {line}" for line in sighting_lines(observations)),
        *(f"  Warning: {warning}" for warning in inspection["warnings"]),
    ]


def sighting_lines(observations: list[Row]) -> list[str]:
    """The widest sightings, in millimetres; and in pixels those that have no scale."""
    lines = [f"{count(len(observations), 'sighting')} of cracks."]
    for unit in ("mm", "px"):
        width, length = f"max_width_{unit}", f"length_{unit}"
        known = [row for row in observations if row[width] is not None and (unit == "mm" or row["length_mm"] is None)]
        widest = sorted(known, key=lambda row: -row[width])[:LISTED]
        lines += ["The widest:" if unit == "mm" else "The widest without a scale:"] * bool(widest)
        lines += [f"  {row[width]:6.1f} {unit} wide, {row[length]:5.0f} {unit} long  {row['path']}" for row in widest]
    return lines


def failure_lines(failed: list[tuple[str, str | None]]) -> list[str]:
    more = [f"Failed: {len(failed) - LISTED} more."] * (len(failed) > LISTED)
    return [*(f"Failed: {path}: {reason}" for path, reason in failed[:LISTED]), *more]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
