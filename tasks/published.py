"""Where a bridge's tables lie, and whether they agree with its manifest."""

import json
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet as pq

from crackflow.tasks.manifest import Manifest
from crackflow.tasks.schema import SCHEMA_VERSION, TABLES, Table
from crackflow.tasks.store import Store, slug


def table_file(out: Path, table: Table, bridge_id: str, inspection_id: str) -> Path:
    return out / table.name / slug(bridge_id) / f"{slug(inspection_id)}.parquet"


def stamps(manifest: Manifest) -> dict[str, str]:
    """For each inspection, a text that changes whenever its tables would."""
    latest, program = manifest.latest(), f"{version('crackflow')} {SCHEMA_VERSION}"
    return {name: f"{run_id} {name == latest} {program}" for name, run_id in manifest.run_ids.items()}


def stamps_file(store: Store, bridge_id: str) -> Path:
    return store.bridge_folder(bridge_id) / "published.json"


def published_stamps(store: Store, bridge_id: str) -> dict[str, str]:
    try:
        return json.loads(stamps_file(store, bridge_id).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}  # everything is then published again


def outdated(store: Store, manifest: Manifest) -> list[str]:
    """The inspections whose tables are missing, cut short or stale, or are there although the inspection is not."""
    wanted, found = stamps(manifest), published_stamps(store, manifest.bridge_id)
    return [
        name
        for name in wanted | found
        if wanted.get(name) != found.get(name)
        or not all(is_parquet(table_file(store.out, table, manifest.bridge_id, name)) for table in TABLES)
    ]


def is_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            pq.read_metadata(stream)
    except (OSError, ValueError):
        return False
    return True
