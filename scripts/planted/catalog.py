"""Reads the faults in faults/, and applies their edits."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import tomllib


class PlantError(Exception):
    """A copy of a library cannot be made."""


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    new: str

    def apply(self, root: Path) -> None:
        path = root / self.file
        text = path.read_text(encoding="utf-8")
        if (count := text.count(self.old)) != 1:
            raise PlantError(f"{self.old!r} must match once in {self.file}, and matches {count} times")
        path.write_text(text.replace(self.old, self.new), encoding="utf-8")


@dataclass(frozen=True)
class Fault:
    library: str
    release: str
    name: str
    wrong: str
    edits: tuple[Edit, ...]
    # The public report of its kind, if there is one.
    report: str = ""
    # Of a fault that only costs more: the measure that has to block it.
    measure: str = ""


def load() -> list[Fault]:
    faults = []
    for path in sorted(Path(__file__).with_name("faults").glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        for fault in data["fault"]:
            edits = tuple(Edit(**edit) for edit in fault["edits"])
            faults.append(Fault(path.stem, data["release"], **{**fault, "edits": edits}))
    return faults
