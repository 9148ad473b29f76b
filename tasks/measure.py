"""From the store's records and the frames' mappings to an inspection's tables."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import shapely

from crackcore.camera.metadata import Metadata
from crackcore.camera.scale import View
from crackcore.camera.surface import Surface, on_earth
from crackcore.measure.observe import Observation, observe
from crackflow.tasks.frame_rows import frame_row, warnings_of
from crackflow.tasks.jobs import digest
from crackflow.tasks.locate import Located
from crackflow.tasks.manifest import Frame, Manifest, first_of
from crackflow.tasks.schema import COMPONENTS, CRACKS, FRAMES, INSPECTIONS, OBSERVATIONS, SCHEMA_VERSION, Row, Table
from crackflow.tasks.store import Store

LOST = "Its record in the store is missing or damaged. Run its flight again, or restore the store from a backup."
UNMERGED = "Sightings are not merged: a crack that several frames show has a row for each, so do not add rows up."


@dataclass(frozen=True)
class Tables:
    files: dict[Table, bytes]
    whole: bool  # false if a record was lost, so that the next run tries again


@dataclass(frozen=True)
class Measured:
    manifest: Manifest
    inspections: dict[str, Tables]


def measure(store: Store, located: Iterable[Located]) -> list[Measured]:
    return [
        Measured(
            bridge.manifest,
            {name: tables(store, bridge.manifest, name, views) for name, views in bridge.inspections.items()},
        )
        for bridge in located
    ]


def tables(store: Store, manifest: Manifest, inspection_id: str, views: list[tuple[Frame, View | None]]) -> Tables:
    frames, observations, cracks = list[Row](), list[Row](), list[Row]()
    for frame, view in views:
        record = store.record(frame.record) if frame.record else None
        row = frame_row(frame, view, record.quality if record else None)
        row |= {"flight_id": frame.flight_id, "folder": frame.folder, "detector": frame.detector}
        frames.append(row | {"status": "failed", "reason": LOST} if frame.record and not record else row)
        if record and view and frame.record and frame.metadata:
            found = observe(record.centrelines, view.surface.on_surface_mm if view.surface else None)
            rows = observation_rows(found, frame.record, frame.frame_id, frame.path)
            observations += [row | {"crack_id": row["observation_id"]} for row in rows]
            cracks += map(crack_row, rows, places(found, view.surface, frame.metadata))

    stored = [frame for frame, _ in views]
    widest = max((row["max_width_mm"] for row in cracks if row["max_width_mm"] is not None), default=None)
    summary = inspection_row(manifest, stored, frames) | {
        "observation_count": len(observations),
        "max_width_mm": widest,
    }
    materials = {frame.options.material for frame in stored if frame.status == "ok"}
    material = materials.pop() if len(materials) == 1 else None
    unassigned = {"frames": summary["frames_ok"], "max_width_mm": widest, "material": material}
    listed = [
        part.model_dump(include={"component_id", "component_type", "element"}) | {"material": part.material or material}
        for part in manifest.components
    ]
    content = {
        FRAMES: frames,
        OBSERVATIONS: observations,
        CRACKS: cracks,
        COMPONENTS: [row | {"reviewed": False} for row in (*listed, unassigned)],
        INSPECTIONS: [summary],
    }
    ids = {"bridge_id": manifest.bridge_id, "inspection_id": inspection_id, "run_id": manifest.run_ids[inspection_id]}
    files = {table: table.parquet(rows, ids) for table, rows in content.items()}
    return Tables(files, whole=all(row["reason"] != LOST for row in frames))


def observation_rows(found: list[Observation], record_key: str, frame_id: str, path: str) -> list[Row]:
    centrelines, prefix = shapely.to_wkb([observation.centreline_px for observation in found]), digest(record_key)
    return [
        vars(observation)
        | {"observation_id": f"{prefix}-{number}", "frame_id": frame_id, "path": path, "centreline_px": wkb}
        for number, (observation, wkb) in enumerate(zip(found, centrelines, strict=True), 1)
    ]


def places(found: list[Observation], surface: Surface | None, metadata: Metadata) -> list[Row]:
    """Each observation's columns of place; none where its frame cannot place it."""
    lines = shapely.force_3d(
        [observation.centreline_px if observation.length_mm is not None else None for observation in found]
    )
    pixels, owner = shapely.get_coordinates(lines, return_index=True)
    if surface is None or not len(pixels) or (points := on_earth(surface.in_camera_m(pixels), metadata)) is None:
        return [{}] * len(found)
    geometries = shapely.to_wkb(shapely.set_coordinates(lines, points), flavor="iso")
    counts = np.bincount(owner, minlength=len(found))
    middles = points[(np.cumsum(counts) - 1 - counts // 2).clip(0)].tolist()
    return [
        {"longitude": longitude, "latitude": latitude, "altitude_m": altitude_m, "geometry": wkb} if wkb else {}
        for (longitude, latitude, altitude_m), wkb in zip(middles, geometries, strict=True)
    ]


def crack_row(observation: Row, place: Row) -> Row:
    shared = {name: observation[name] for name in ("length_mm", "width_mm", "max_width_mm", "confidence")}
    return {
        "crack_id": observation["observation_id"],
        "merged": False,
        "best_frame_id": observation["frame_id"],
        **shared,
        **place,
    }


def inspection_row(manifest: Manifest, frames: list[Frame], rows: list[Row]) -> Row:
    first, statuses = first_of(frames), Counter(row["status"] for row in rows)
    detectors = {frame.detector: manifest.detectors[frame.detector] for frame in frames if frame.detector}
    warnings = warnings_of(rows)
    if statuses["failed"]:
        warnings.append(
            f"{statuses['failed']} of its pictures failed, and what they show was not inspected; `frames` says why."
        )
    if len(detectors) > 1:
        warnings.append(
            "Its frames were not all detected alike. Run each of its flights with the same method and settings."
        )
    return {
        "started_at": first.captured_at or first.added_at,
        "is_latest": first.inspection_id == manifest.latest(),
        "partial": None if manifest.components else True,
        "flights": len({frame.flight_id for frame in frames}),
        **{f"frames_{status}": statuses[status] for status in ("ok", "skipped", "failed")},
        "frames_scaled": sum(row.get("gsd_mm") is not None for row in rows),
        "warnings": [*warnings, UNMERGED],
        "method": ", ".join(sorted({detector.method for detector in detectors.values()})) or None,
        "model": ", ".join(sorted({detector.model for detector in detectors.values() if detector.model})) or None,
        "settings": json.dumps({name: detector.settings for name, detector in detectors.items()}, sort_keys=True),
        "version": version("crackflow"),
        "schema_version": SCHEMA_VERSION,
    }
