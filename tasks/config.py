"""The shipped defaults, and a user's changes to them."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from crackcore.camera.table import CameraTable
from crackcore.errors import InputError
from crackcore.settings import Detection, Section

Changes = dict[str, Any]  # as a settings file holds them: only the keys that differ from the defaults


class Grouping(Section):
    bridge_gap_m: float = Field(gt=0, le=50_000)
    inspection_gap_days: float = Field(gt=0, le=365)


class Execution(Section):
    tasks: Literal["auto", "frames", "tiles"]


class Settings(Detection):
    grouping: Grouping
    execution: Execution

    @property
    def detection(self) -> Detection:
        return Detection(**{name: getattr(self, name) for name in Detection.model_fields})


@cache
def shipped(name: str) -> str:
    return files("crackflow.configs").joinpath(name).read_text(encoding="utf-8")


@cache
def cameras() -> CameraTable:
    return CameraTable.from_toml(shipped("cameras.toml"))


@cache
def defaults() -> Changes:
    return tomllib.loads(shipped("default.toml"))


def settings_with(changes: Changes) -> Settings:
    merged = defaults().copy()
    for key, value in changes.items():
        is_section = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if is_section else value
    return Settings.model_validate(merged)


def read_changes(path: Path | None, method: str | None = None) -> Changes:
    """The checked contents of a settings file, with the method of the command line on top."""
    changes: Changes = {}
    try:
        changes |= tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        changes |= {"method": method} if method else {}
        settings_with(changes)
    except OSError as error:
        raise InputError(f"{path}: the settings cannot be read ({error.strerror}). Check the path.") from error
    except ValidationError as error:
        raise InputError(f"{path}: {faults(error)}. The manual's settings page lists every key.") from error
    except ValueError as error:
        raise InputError(
            f"{path}: this is not a TOML file in UTF-8 ({error}). Correct it and save it as UTF-8."
        ) from error
    return changes


def faults(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))} "
        + ("is not a setting" if fault["type"] == "extra_forbidden" else f"is {fault['input']!r} ({fault['msg']})")
        for fault in error.errors()
    )
