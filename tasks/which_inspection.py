"""The inspection that each new frame of a bridge belongs to."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from crackflow.tasks.neighbours import Timeline, unused


def occasions(times: Sequence[datetime], gap: timedelta) -> list[list[int]]:
    """The indices of the times in order, split wherever more than the gap passes."""
    groups: list[list[int]] = []
    for index in sorted(range(len(times)), key=times.__getitem__):
        if not groups or times[index] - times[groups[-1][-1]] > gap:
            groups.append([])
        groups[-1].append(index)
    return groups


def inspections_for(times: Sequence[datetime], existing: Sequence[tuple[datetime, str]], gap: timedelta) -> list[str]:
    """Each occasion joins an inspection with a frame within the gap, or starts one named for its first day."""
    timeline, taken = Timeline(existing), {name for _, name in existing}
    names = [""] * len(times)
    for group in occasions(times, gap):
        joined = (timeline.nearest(times[index], gap) for index in group)
        name = next(filter(None, joined), None) or unused(times[group[0]].date().isoformat(), taken)
        taken.add(name)
        for index in group:
            names[index] = name
    return names
