"""The way of a flight, written once for the command line and for Prefect."""

from collections.abc import Callable
from typing import ParamSpec, Protocol, TypeVar

from crackflow.tasks.commit import commit
from crackflow.tasks.detect import detect
from crackflow.tasks.ingest import ingest
from crackflow.tasks.locate import locate
from crackflow.tasks.measure import measure
from crackflow.tasks.publish import publish
from crackflow.tasks.request import Progress, RunRequest
from crackflow.tasks.summary import Summary, summarise

P = ParamSpec("P")
T = TypeVar("T")


class Stage(Protocol):
    """Wraps each stage's function: Prefect makes it a task."""

    def __call__(self, function: Callable[P, T], /) -> Callable[P, T]: ...


def inspect(request: RunRequest, run_id: str, progress: Progress, stage: Stage = lambda function: function) -> Summary:
    intake, placed = stage(ingest)(request, progress)
    detected = stage(detect)(intake, placed, progress)
    committed = stage(commit)(intake, detected, run_id)
    located = stage(locate)(intake.store, committed.manifests)
    measured = stage(measure)(intake.store, located)
    stage(publish)(intake.store, measured)
    return summarise(request.out, detected, committed)
