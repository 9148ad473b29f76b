"""What a run brings to the store."""

from dataclasses import dataclass
from datetime import datetime

from crackcore.bridge.component import Component
from crackflow.tasks.config import Changes, Settings, settings_with
from crackflow.tasks.pictures import Picture
from crackflow.tasks.request import RunRequest
from crackflow.tasks.store import Store


@dataclass(frozen=True)
class Intake:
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
