"""Puts the tables in place. They are written elsewhere first, so their folders only ever hold whole Parquet files."""

import json
from collections.abc import Iterable
from contextlib import suppress

from crackflow.tasks.locate import locate
from crackflow.tasks.measure import Measured, measure
from crackflow.tasks.published import published_stamps, stamps, stamps_file, table_file
from crackflow.tasks.schema import TABLES
from crackflow.tasks.store import Store


def publish(store: Store, measured: Iterable[Measured]) -> None:
    # Emptied bridges go first: where letter case is ignored, a corrected id has the folder of the old one.
    for bridge in sorted(measured, key=lambda bridge: bool(bridge.manifest.frames)):
        with store.lock(bridge.manifest.bridge_id):
            current = store.manifest(bridge.manifest.bridge_id)
            if current.revision == bridge.manifest.revision:
                replace_tables(store, bridge)
            elif stale := locate(store, [current]):  # another run has committed since, and its frames must not be lost
                replace_tables(store, *measure(store, stale))


def replace_tables(store: Store, bridge: Measured) -> None:
    bridge_id, wanted = bridge.manifest.bridge_id, stamps(bridge.manifest)
    before = published_stamps(store, bridge_id)
    staged = {
        table_file(store.out, table, bridge_id, name): store.staged(data)
        for name, tables in bridge.inspections.items()
        for table, data in tables.files.items()
    }
    # Noted first, so that tables which a crash leaves behind are known, and known to be unfinished.
    store.write(stamps_file(store, bridge_id), json.dumps(before | dict.fromkeys(bridge.inspections, "")).encode())
    for name in before.keys() - wanted.keys():
        for file in (table_file(store.out, table, bridge_id, name) for table in TABLES):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # it holds other inspections
                file.parent.rmdir()
    for file, temporary in staged.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        temporary.replace(file)
    unfinished = {name: "" for name, tables in bridge.inspections.items() if not tables.whole}
    store.write(stamps_file(store, bridge_id), json.dumps(wanted | unfinished).encode())
