"""Each frame's mapping from pixels to its surface, for the inspections whose tables are out of date."""

from collections.abc import Iterable
from dataclasses import dataclass

from crackcore.camera.scale import View, view_of
from crackflow.tasks.config import cameras
from crackflow.tasks.manifest import Frame, Manifest
from crackflow.tasks.published import outdated
from crackflow.tasks.store import Store


@dataclass(frozen=True)
class Located:
    manifest: Manifest
    inspections: dict[str, list[tuple[Frame, View | None]]]


def locate(store: Store, manifests: Iterable[Manifest]) -> list[Located]:
    """Of every bridge in the store, so that any run repairs what an interrupted one left, or what was deleted."""
    located = []
    for manifest in manifests:
        if names := outdated(store, manifest):
            frames = manifest.inspections()
            views = {name: [(frame, frame_view(frame)) for frame in frames[name]] for name in names if name in frames}
            located.append(Located(manifest, views))
    return located


def frame_view(frame: Frame) -> View | None:
    return view_of(frame.metadata, frame.options.standoff_m, cameras()) if frame.metadata and frame.record else None
