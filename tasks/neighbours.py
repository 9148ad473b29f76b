"""Nearness in time and place among pictures, and names that are free."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, timedelta
from typing import Generic, TypeVar

import numpy as np

from crackcore.bridge.places import in_space
from crackflow.tasks.manifest import Frame
from crackflow.tasks.pictures import Picture

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

SAME_SITE = timedelta(hours=1)  # longer than a battery lasts, so it spans any stretch flown without a fix


class Timeline(Generic[T]):
    def __init__(self, events: Iterable[tuple[datetime | None, T]]) -> None:
        self.events = sorted(((time, value) for time, value in events if time), key=lambda event: event[0])

    def nearest(self, time: datetime | None, within: timedelta = timedelta.max) -> T | None:
        if time is None:
            return None
        after = bisect(self.events, time, key=lambda event: event[0])
        near = [event for event in self.events[max(after - 1, 0) : after + 1] if abs(event[0] - time) <= within]
        return min(near, key=lambda event: abs(event[0] - time))[1] if near else None


def has_fix(item: Picture | Frame) -> bool:
    return item.metadata is not None and item.metadata.latitude is not None


def positions(items: Iterable[Picture | Frame]) -> np.ndarray:
    """In space, of those that have a fix."""
    return in_space(np.array([(i.metadata.longitude, i.metadata.latitude) for i in items if i.metadata and has_fix(i)]))


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def unused(name: str, taken: Iterable[str]) -> str:
    """The name, numbered if need be. Letter case does not set names apart, as many file systems ignore it."""
    folded = {other.casefold() for other in taken}
    candidates = (name, *(f"{name}-{number}" for number in range(2, len(folded) + 2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)
