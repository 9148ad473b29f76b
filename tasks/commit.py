"""Writes a run's frames into their bridges' manifests. Until then the run has changed nothing that tables show."""

from dataclasses import dataclass, replace

from crackcore.bridge.component import Component
from crackflow.tasks.detect import Detected
from crackflow.tasks.ingest import Intake, Placed, place
from crackflow.tasks.jobs import detector_id
from crackflow.tasks.manifest import Detector, Frame, Manifest, camera_clock


@dataclass(frozen=True)
class Committed:
    manifests: list[Manifest]  # of every bridge in the store
    placed: list[Placed]  # the run's pictures, with what became of each in this run
    warnings: list[str]


def commit(intake: Intake, detected: Detected, run_id: str) -> Committed:
    store = intake.store
    with store.placing_lock():
        # Placed again, because another run may have committed while this one was detecting.
        manifests = store.manifests()
        placed, warnings = place(intake, manifests)
        good = {f.frame_id: f for manifest in manifests.values() for f in manifest.frames if f.status == "ok"}
        good_files = {(frame.folder, frame.path): frame for frame in good.values()}

        entries = []
        for item in placed:
            frame = with_outcome(item.frame, detected)
            if frame.status == "failed" and (frame.frame_id in good or was_read_before(frame, good_files)):
                warnings.append(f"{frame.path} failed this time; the tables keep what an earlier run made of it.")
                if frame.frame_id in good:
                    entries.append(item)
            else:
                entries.append(replace(item, frame=frame))

        ids, files = {item.frame.frame_id for item in entries}, {(i.frame.folder, i.frame.path) for i in entries}
        detectors = {name: detector for manifest in manifests.values() for name, detector in manifest.detectors.items()}
        detectors |= {detector_id(job.detector): job.detector for job in detected.jobs.values()}
        # Bridges that gain frames go first: after a crash in between, a frame is in two manifests, never in none.
        for bridge_id in dict.fromkeys([*(item.bridge_id for item in entries), *manifests]):
            before = manifests.get(bridge_id, Manifest(bridge_id=bridge_id))
            kept = [
                f
                for f in before.frames
                if f.frame_id not in ids and (f.status == "ok" or (f.folder, f.path) not in files)
            ]
            added = [item.frame for item in entries if item.bridge_id == bridge_id]
            listed = tuple(component for component in intake.components if added and component.bridge_id == bridge_id)
            after = revised(before, kept + added, listed or before.components, detectors, run_id)
            manifests[bridge_id] = before if after == before else store.commit(after)
    outcomes = [replace(item, frame=with_outcome(item.frame, detected)) for item in placed]
    return Committed(list(manifests.values()), outcomes, intake.warnings + warnings)


def with_outcome(frame: Frame, detected: Detected) -> Frame:
    if frame.status != "ok":
        return frame
    if reason := detected.failures.get(frame.frame_id):
        return frame.model_copy(update={"status": "failed", "reason": reason})
    job = detected.jobs[frame.frame_id]
    return frame.model_copy(update={"detector": detector_id(job.detector), "record": job.key})


def was_read_before(frame: Frame, good_files: dict[tuple[str, str], Frame]) -> bool:
    """A damaged file has lost its identity, and is known by its place, unless its time shows it to be another."""
    earlier = good_files.get((frame.folder, frame.path))
    return earlier is not None and camera_clock(frame.metadata) in (None, camera_clock(earlier.metadata))


def revised(
    before: Manifest,
    frames: list[Frame],
    components: tuple[Component, ...],
    detectors: dict[str, Detector],
    run_id: str,
) -> Manifest:
    after = before.model_copy(
        update={
            "frames": tuple(
                sorted(frames, key=lambda frame: (frame.flight_id, frame.path, frame.frame_id, frame.folder))
            ),
            "components": components,
            "detectors": {frame.detector: detectors[frame.detector] for frame in frames if frame.detector},
        }
    )
    unchanged = before.inspections() if components == before.components else {}
    run_ids = {
        name: before.run_ids[name] if unchanged.get(name) == now else run_id
        for name, now in after.inspections().items()
    }
    return after.model_copy(update={"run_ids": run_ids})
