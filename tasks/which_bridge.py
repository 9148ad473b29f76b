"""The bridge that each usable picture of a run shows."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, TypeVar

import numpy as np

from crackcore.bridge.component import Component
from crackcore.bridge.places import distances_m, in_space, nearest_bridges, outline, sites
from crackcore.camera.metadata import Metadata
from crackcore.errors import InputError
from crackflow.tasks.manifest import Frame, Manifest, camera_clock
from crackflow.tasks.pictures import Picture, text

T = TypeVar("T")

SAME_SITE = timedelta(hours=1)  # longer than a battery lasts, so it spans any stretch flown without a fix
MISSION_FOLDER = re.compile(r"DJI_\d{12}_\d{3}_(.+)", re.I)
CARD_FOLDER = re.compile(r"DCIM|\d{3}MEDIA", re.I)  # the same on every card


class Timeline(Generic[T]):
    def __init__(self, events: Iterable[tuple[datetime | None, T]]) -> None:
        self.events = sorted(((time, value) for time, value in events if time), key=lambda event: event[0])

    def nearest(self, time: datetime | None, within: timedelta) -> T | None:
        if time is None:
            return None
        after = bisect(self.events, time, key=lambda event: event[0])
        near = [event for event in self.events[max(after - 1, 0) : after + 1] if abs(event[0] - time) <= within]
        return min(near, key=lambda event: abs(event[0] - time))[1] if near else None


def position(metadata: Metadata | None) -> tuple[float, float] | None:
    if metadata is None or metadata.longitude is None or metadata.latitude is None:
        return None
    return metadata.longitude, metadata.latitude


def positions(items: Iterable[Picture | Frame]) -> np.ndarray:
    return in_space(np.array([place for item in items if (place := position(item.metadata))]))


def unused(name: str, taken: Iterable[str]) -> str:
    """The name, numbered if need be. Letter case does not set names apart, as many file systems ignore it."""
    folded = {other.casefold() for other in taken}
    candidates = (name, *(f"{name}-{number}" for number in range(2, len(folded) + 2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)


def folder_name(picture: Picture) -> str:
    """Its mission's name, or else its flight folder's."""
    inside = picture.file.parts[len(picture.folder.parts) - 1 : -1]
    missions = [match[1] for part in inside if (match := MISSION_FOLDER.fullmatch(part))]
    folders = [part for part in picture.folder.parts[1:] if not CARD_FOLDER.fullmatch(part)]
    return text(["bridge", *folders, *missions][-1])


@dataclass
class BridgeChooser:
    pictures: Sequence[Picture]
    known: Mapping[str, tuple[str, Frame]]  # by frame id: where the store has it
    manifests: Mapping[str, Manifest]
    components: Sequence[Component]  # of the bridge file, if one was given
    gap_m: float
    chosen: dict[str, str] = field(default_factory=dict)  # by frame id
    named: set[str] = field(default_factory=set)  # the frames that --bridge placed
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.fixed = [picture for picture in self.pictures if position(picture.metadata)]
        self.points = positions(self.fixed)
        self.site = sites(self.points, self.gap_m)
        self.drawn = outlines(self.components)
        self.stored = {
            name: np.concatenate([positions(manifest.frames), *outlines(manifest.components).values()])
            for name, manifest in self.manifests.items()
            if manifest.frames
        }

    def choose(self, option: str | None) -> dict[str, str]:
        """Each step settles the pictures that the steps before it left open."""
        self.keep(pinned_only=True)
        self.match(self.drawn)
        if (
            self.drawn
            and self.fixed
            and not option
            and distances_m(self.points, self.drawn_points()).min() > self.gap_m
        ):
            self.warn_of_distant_file()
        self.keep(pinned_only=False)
        self.match(self.stored)
        if name := option or self.sole_bridge():
            self.name(name)
        for label in dict.fromkeys(self.site.tolist()):
            self.found([picture for picture, site in zip(self.fixed, self.site, strict=True) if site == label])
        self.follow_neighbours()
        left = defaultdict(list)
        for picture in self.open():
            left[picture.folder, folder_name(picture)].append(picture)
        for pictures in left.values():
            self.found(pictures)
        return self.chosen

    def open(self) -> list[Picture]:
        return [picture for picture in self.pictures if picture.frame_id not in self.chosen]

    def drawn_points(self) -> np.ndarray:
        return np.concatenate(list(self.drawn.values()))

    def warn_of_distant_file(self) -> None:
        kilometres = distances_m(self.points, self.drawn_points()).min() / 1000
        self.warnings.append(
            f"The bridge file was not used: its nearest bridge is {kilometres:.1f} km from these pictures. "
            "Correct its coordinates, or name the bridge with --bridge."
        )

    def keep(self, pinned_only: bool) -> None:
        """Known frames stay. A bridge file may move those with a position, unless the user once named their bridge."""
        for picture in self.open():
            bridge_id, frame = self.known.get(picture.frame_id, ("", None))
            if frame and (frame.options.bridge or not (pinned_only or self.moves_with_neighbours(picture, bridge_id))):
                self.chosen[picture.frame_id] = bridge_id

    def moves_with_neighbours(self, picture: Picture, bridge_id: str) -> bool:
        return position(picture.metadata) is None and bridge_id in self.vacated

    def match(self, bridges: Mapping[str, np.ndarray]) -> None:
        for picture, name in zip(self.fixed, nearest_bridges(self.points, self.site, bridges, self.gap_m), strict=True):
            if name:
                self.chosen.setdefault(picture.frame_id, name)
        stored = ((frame_id, self.known[frame_id][0]) for frame_id in self.chosen if frame_id in self.known)
        self.vacated = {before for frame_id, before in stored if self.chosen[frame_id] != before}

    def sole_bridge(self) -> str | None:
        """The bridge of a file that lists only one, where positions cannot confirm or deny it."""
        names = {component.bridge_id for component in self.components}
        pinned = any(self.known[p.frame_id][1].options.bridge for p in self.pictures if p.frame_id in self.known)
        if names and not pinned and not (self.drawn and self.fixed):
            if len(names) == 1:
                return names.pop()
            self.warnings.append("The bridge file was not used, for lack of positions. Name the bridge with --bridge.")
        return None

    def name(self, name: str) -> None:
        """Gives the name to the only site, to the sites at that bridge, or to the only site that is new."""
        place = np.concatenate(
            [np.zeros((0, 3)), *(known[name] for known in (self.drawn, self.stored) if name in known)]
        )
        everywhere, distance = set(self.site.tolist()), distances_m(self.points, place)
        here = set(self.site[distance <= self.gap_m].tolist())
        if len(place) and everywhere and not here:
            raise InputError(
                f"Bridge {name} is {distance.min() / 1000:.1f} km from {self.fixed[0].file}, and one name cannot "
                "cover both places. Check --bridge; for a bridge that long, raise grouping.bridge_gap_m."
            )
        new = {site for picture, site in zip(self.fixed, self.site, strict=True) if picture.frame_id not in self.chosen}
        here = here or (everywhere if len(everywhere) < 2 else new)
        if not len(place) and len(everywhere) > 1 and len(here) != 1:
            examples = ", ".join(self.fixed[int(np.argmax(self.site == site))].path for site in sorted(everywhere)[:3])
            raise InputError(
                f"These pictures show {len(everywhere)} places more than {self.gap_m:g} m apart ({examples}), and "
                f"{name} can name only one. Run each folder by itself, or raise grouping.bridge_gap_m."
            )
        at_site = [picture for picture, site in zip(self.fixed, self.site, strict=True) if site in here]
        self.named = {picture.frame_id for picture in (self.pictures if here == everywhere else at_site)}
        self.chosen |= dict.fromkeys(self.named, name)

    def found(self, pictures: list[Picture]) -> None:
        """A new bridge for those that are still open. A like name alone never joins two."""
        if pictures := [picture for picture in pictures if picture.frame_id not in self.chosen]:
            taken = {*self.stored, *self.chosen.values(), *(component.bridge_id for component in self.components)}
            name = unused(folder_name(pictures[0]), taken)
            self.chosen |= {picture.frame_id: name for picture in pictures}

    def follow_neighbours(self) -> None:
        """Without a fix: the nearest picture in time, of its flight, the run or the store; else one in its folder."""
        placed = [picture for picture in self.pictures if picture.frame_id in self.chosen]

        def timeline(pictures: Iterable[Picture]) -> Timeline[str]:
            return Timeline((camera_clock(picture.metadata), self.chosen[picture.frame_id]) for picture in pictures)

        flights = {
            folder: timeline(p for p in placed if p.folder == folder) for folder in {p.folder for p in self.open()}
        }
        run = timeline(placed)
        store = Timeline((camera_clock(f.metadata), name) for name, f in self.known.values() if position(f.metadata))
        folders = {picture.file.parent: self.chosen[picture.frame_id] for picture in placed}
        for picture in self.open():
            time = camera_clock(picture.metadata)
            names = (line.nearest(time, SAME_SITE) for line in (flights[picture.folder], run, store))
            if name := next(filter(None, names), None) or folders.get(picture.file.parent):
                self.chosen[picture.frame_id] = name


def outlines(components: Iterable[Component]) -> dict[str, np.ndarray]:
    parts = defaultdict(list)
    for component in components:
        if component.place:
            parts[component.bridge_id].append(outline(component.place))
    return {name: np.concatenate(points) for name, points in parts.items()}
