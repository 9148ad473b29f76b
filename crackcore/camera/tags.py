"""A picture's EXIF and XMP tags under one roof, checked as they are read."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    """The values that a quantity can plausibly take, ends included."""

    low: float
    high: float

    def holds(self, value: float) -> bool:
        """False for NaN too."""
        return self.low <= value <= self.high


@dataclass
class Tags:
    """Tag values by name, and the notes that reading them has given rise to."""

    values: Mapping[str, str | float]
    notes: list[str] = field(default_factory=list)

    def text(self, name: str) -> str:
        """The tag as text, empty if it is absent."""
        return str(self.values.get(name, ""))

    def number(self, name: str, span: Span) -> float | None:
        """The tag as a number; None if it is absent or, with a note, implausible."""
        if name not in self.values:
            return None
        try:
            value = float(self.values[name])
        except ValueError:
            self.reject(name, "is not a number")
            return None
        if not span.holds(value):
            self.reject(name, f"is outside {span.low:g} to {span.high:g}")
            return None
        return value

    def reject(self, name: str, reason: str) -> None:
        """Note that a tag's value is left out."""
        self.notes.append(f"{name} {reprlib.repr(self.values[name])} {reason}, and was ignored.")
