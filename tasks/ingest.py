"""The first stage: what the flight folders hold, and where in the store each picture belongs. It writes nothing."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from crackcore.bridge.component import Component
from crackcore.errors import InputError
from crackcore.settings import Detection
from crackflow.tasks.bridge_file import read_bridge_file
from crackflow.tasks.config import Changes, Settings, read_changes, settings_with
from crackflow.tasks.manifest import Frame, Manifest, Options, camera_clock
from crackflow.tasks.pictures import Picture, knowledge, read_pictures, text, without_duplicates
from crackflow.tasks.request import Progress, RunRequest
from crackflow.tasks.store import Store
from crackflow.tasks.which_bridge import SAME_SITE, BridgeChooser, Timeline
from crackflow.tasks.which_inspection import inspections_for, occasions


@dataclass(frozen=True)
class Intake:
    """What a run brings."""

    request: RunRequest
    changes: Changes
    components: tuple[Component, ...]
    pictures: list[Picture]
    warnings: list[str]
    read_at: datetime

    @property
    def settings(self) -> Settings:
        return settings_with(self.changes)

    @property
    def store(self) -> Store:
        return Store(self.request.out)


@dataclass(frozen=True)
class Placed:
    picture: Picture
    bridge_id: str
    frame: Frame


def ingest(request: RunRequest, progress: Progress) -> tuple[Intake, list[Placed]]:
    for flight in request.flights:
        if flight.is_file():
            raise InputError(f"{flight} is a file. Name its folder, or use `crackflow segment` for single pictures.")
        if flight == request.out:
            raise InputError(f"{flight} is both the flight and --out. Name another folder for the results.")
    Store(request.out).check_format()
    changes = read_changes(request.config, request.method)
    components = read_bridge_file(request.bridges) if request.bridges else ()
    pictures, warnings = read_pictures(request.flights, progress, left_out=[request.out])
    intake = Intake(request, changes, components, without_duplicates(pictures), warnings, datetime.now().astimezone())
    return intake, place(intake, intake.store.manifests())[0]


def place(intake: Intake, manifests: Mapping[str, Manifest]) -> tuple[list[Placed], list[str]]:
    """Every picture with its bridge, inspection, flight and options; and warnings."""
    request, grouping = intake.request, intake.settings.grouping
    known = {f.frame_id: (name, f) for name, m in manifests.items() for f in m.frames if f.status == "ok"}
    usable = [with_best_metadata(picture, known) for picture in intake.pictures if picture.status == "ok"]
    chooser = BridgeChooser(usable, known, manifests, intake.components, grouping.bridge_gap_m)
    bridge_of = chooser.choose(request.bridge)

    placed = []
    for bridge_id in dict.fromkeys(bridge_of.values()):
        refuse_twin("bridge", bridge_id, [*manifests, *bridge_of.values()])
        frames = {
            p.frame_id: (p, frame_of(p, intake, known, chooser)) for p in usable if bridge_of[p.frame_id] == bridge_id
        }
        stored = manifests[bridge_id].frames if bridge_id in manifests else ()
        gap = timedelta(days=grouping.inspection_gap_days)
        if request.inspection:
            refuse_twin("inspection", request.inspection, (frame.inspection_id for frame in stored))
            if len(occasions([frame.clock for _, frame in frames.values()], gap)) > 1:
                chooser.warnings.append(
                    f"Inspection {request.inspection} of {bridge_id} now holds pictures taken more than "
                    f"{grouping.inspection_gap_days:g} days apart. Run any old ones again with their own --inspection."
                )
        settled = [(frame.clock, frame.inspection_id) for _, frame in frames.values() if frame.inspection_id]
        settled += [(frame.clock, frame.inspection_id) for frame in stored if frame.status == "ok"]
        open_frames = [frame for _, frame in frames.values() if not frame.inspection_id]
        names = inspections_for([frame.clock for frame in open_frames], settled, gap)
        for frame, name in zip(open_frames, names, strict=True):
            frames[frame.frame_id] = frames[frame.frame_id][0], frame.model_copy(update={"inspection_id": name})
        placed += [Placed(picture, bridge_id, frame) for picture, frame in frames.values()]
    placed = with_flights(sorted(placed, key=lambda item: item.picture.file), intake)
    return placed + beside(placed, intake), chooser.warnings


def refuse_twin(kind: str, name: str, others: Iterable[str]) -> None:
    if twin := next((other for other in others if other != name and other.casefold() == name.casefold()), None):
        raise InputError(f"The {kind} ids {name} and {twin} differ only in letter case. Use {twin}, or another id.")


def with_best_metadata(picture: Picture, known: Mapping[str, tuple[str, Frame]]) -> Picture:
    """A copy that was geotagged again corrects the store, and one that was stripped takes nothing from it."""
    stored = known[picture.frame_id][1].metadata if picture.frame_id in known else None
    return replace(picture, metadata=stored) if knowledge(stored) > knowledge(picture.metadata) else picture


def file_fields(picture: Picture) -> dict[str, object]:
    names = ("frame_id", "path", "status", "reason", "metadata")
    return {"folder": text(picture.folder), **{name: getattr(picture, name) for name in names}}


def frame_of(picture: Picture, intake: Intake, known: Mapping[str, tuple[str, Frame]], chooser: BridgeChooser) -> Frame:
    """The picture as a frame. Its inspection and flight are empty where they are still to be found."""
    blank = {"flight_id": "", "inspection_id": "", "added_at": intake.read_at, "options": Options()}
    bridge_id, frame = known.get(picture.frame_id) or ("", Frame.model_validate(blank | file_fields(picture)))
    named = {
        "bridge": intake.request.bridge if picture.frame_id in chooser.named else None,
        "inspection": intake.request.inspection,
    }
    options = frame.options.model_copy(update={name: value for name, value in named.items() if value})
    stays = bridge_id == chooser.chosen[picture.frame_id]
    inspection_id = options.inspection or (frame.inspection_id if stays else "")
    return frame.model_copy(update=file_fields(picture) | {"inspection_id": inspection_id, "options": options})


def with_flights(placed: list[Placed], intake: Intake) -> list[Placed]:
    """New frames take flight and options from known ones in their folder and inspection; then the run's options apply.

    A folder's path says nothing, since the next card is mounted at the same one.
    """
    groups = defaultdict(list)
    for item in placed:
        groups[item.picture.folder, item.bridge_id, item.frame.inspection_id].append(item)
    result = []
    for (folder, *_), items in groups.items():
        siblings = Timeline((item.frame.clock, item.frame) for item in items if item.frame.flight_id)
        new_id = f"{text(folder.name)}-{items[0].frame.frame_id[:8]}"
        for item in items:
            model = (
                item.frame if item.frame.flight_id else siblings.nearest(item.frame.clock, timedelta.max) or item.frame
            )
            options = item.frame.options.model_copy(update=flight_options(model.options, intake))
            frame = item.frame.model_copy(update={"flight_id": model.flight_id or new_id, "options": options})
            result.append(replace(item, frame=frame))
    return result


def flight_options(stored: Options, intake: Intake) -> dict[str, object]:
    """An option that is left out stays as stored. A settings file replaces the stored one, all but the method."""
    request = intake.request
    kept = {key: value for key, value in stored.settings.items() if key == "method" or not request.config}
    return {
        "standoff_m": request.standoff or stored.standoff_m,
        "material": request.material or stored.material,
        "settings": kept | {key: value for key, value in intake.changes.items() if key in Detection.model_fields},
    }


def beside(placed: list[Placed], intake: Intake) -> list[Placed]:
    """Skipped and failed pictures go with their original, or with their neighbour in time or by name."""
    originals, result = {item.frame.frame_id: item for item in placed}, []
    for folder in dict.fromkeys(picture.folder for picture in intake.pictures):
        flight = sorted((item for item in placed if item.picture.folder == folder), key=lambda item: item.picture.file)
        timeline = Timeline((camera_clock(item.picture.metadata), item) for item in flight)
        unusable = [picture for picture in intake.pictures if picture.folder == folder and picture.status != "ok"]
        copies = [originals[picture.frame_id] for picture in unusable if picture.frame_id in originals]
        if not (flight := flight or copies):
            reasons = "".join(f"\n  {picture.path}: {picture.reason}" for picture in unusable[:5])
            counts = ", ".join(f"{n} {status}" for status, n in Counter(picture.status for picture in unusable).items())
            raise InputError(f"{folder} holds no picture that can be inspected ({counts}):{reasons}")
        for picture in unusable:
            after = bisect(flight, picture.file, key=lambda item: item.picture.file)
            by_name = max(
                flight[max(after - 1, 0) : after + 1], key=lambda i: i.picture.file.parent == picture.file.parent
            )
            host = (
                originals.get(picture.frame_id)
                or timeline.nearest(camera_clock(picture.metadata), SAME_SITE)
                or by_name
            )
            frame = host.frame.model_copy(update=file_fields(picture) | {"detector": None, "record": None})
            result.append(Placed(picture, host.bridge_id, frame))
    return result
