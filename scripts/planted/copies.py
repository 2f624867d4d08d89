"""Keeps the work folder: for each library, what was fetched, a sound copy, and a copy for each fault."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from catalog import Fault
from ecosystems import BY_LIBRARY

SOUND = "sound"


def prepare(work: Path, fault: Fault) -> None:
    ecosystem, home = BY_LIBRARY[fault.library], work / fault.library
    fetched = home / "fetched"
    ensure(fetched, fault.release, partial(ecosystem.fetch, fault.release))
    for name, edits in ((SOUND, ()), (fault.name, fault.edits)):
        ensure(home / name, f"{fault.release} {edits}", partial(ecosystem.build, fetched, edits))


def ensure(folder: Path, recipe: str, fill: Callable[[Path], None]) -> None:
    """Reuses `folder` only if it was finished, and from the same recipe."""
    stamp = folder.with_name(f".{folder.name}.recipe")
    if folder.is_dir() and stamp.exists() and stamp.read_text() == recipe:
        return
    stamp.unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    fill(folder)
    stamp.write_text(recipe)
