"""What must hold however a run has ended. Each check returns what it found."""

from __future__ import annotations

import contextlib
import filecmp
import json
import subprocess
from pathlib import Path
from typing import Callable
from xml.etree import ElementTree

import reports
from lab import Lab, Run
from reports import Json

RUN_LABEL = "kmatrix.run"
JOURNAL = ".kmatrix-journal"
EVIDENCE = ("detail.json", "wire.log", "broker.log", "client.log")


def _ends_with(end: str) -> Callable[[str], bool]:
    return lambda text: text.rstrip("\n").endswith(end)


def _has_whole_lines(text: str) -> bool:
    return text[-1:] in ("", "\n")


IS_WHOLE: dict[str, Callable[[str], bool]] = {
    "report.json": lambda text: "cells" in json.loads(text),
    "junit.xml": lambda text: ElementTree.fromstring(text).tag == "testsuites",
    "index.html": _ends_with("</html>"),
    "summary.md": lambda text: text.endswith("\n"),
    "detail.json": lambda text: "kmatrix_cell" in json.loads(text),
    **dict.fromkeys(EVIDENCE[1:], _has_whole_lines),
}


def docker(*arguments: str) -> list[str]:
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, check=True).stdout.splitlines()


def leftovers(lab: Lab, run: Run) -> list[str]:
    found = [f"the process {pid} is left: {command:.100}" for pid, command in run.processes().items()]
    found += [f"the scratch folder {path.name} is left" for path in lab.cache.glob("runs/*")]
    found += [f"the temporary file {path.name} is left" for path in lab.tmp.iterdir()]
    if lab.runtime == "container":
        for kind, listing in (("container", ("ps", "--all")), ("network", ("network", "ls"))):
            labelled = docker(*listing, "--format", f'{{{{.Label "{RUN_LABEL}"}}}}')
            found += [f"a {kind} of {label} is left" for label in labelled if label.startswith(f"{lab.cache}/")]
    return found


def damaged_cache(lab: Lab) -> list[str]:
    """What a later run would believe must be as an undisturbed run makes it."""
    entries = [mark.parent.relative_to(lab.cache) for mark in lab.cache.glob("*/*/.complete")]
    believed = [file.relative_to(lab.reference) for entry in entries for file in (lab.reference / entry).rglob("*")]
    believed += [
        file.relative_to(lab.cache) for kind in ("jar", "pom") for file in lab.cache.glob(f"maven/**/*.{kind}")
    ]
    return [f"{file} is damaged" for file in believed if not _is_as(lab.cache / file, lab.reference / file)]


def _is_as(file: Path, reference: Path) -> bool:
    if not reference.is_file() or "__pycache__" in reference.parts:
        return True
    if not file.is_file():
        return False
    if reference.stem == "classes":
        # No two brokers load quite the same classes.
        return file.stat().st_size > 0.9 * reference.stat().st_size
    return filecmp.cmp(file, reference)


def half_written(lab: Lab) -> list[str]:
    found = []
    for file in lab.out.rglob("*"):
        whole = False
        with contextlib.suppress(ValueError, ElementTree.ParseError):
            whole = file.name not in IS_WHOLE or IS_WHOLE[file.name](file.read_text())
        if not whole:
            found.append(f"{file.relative_to(lab.out)} is half written")
    cells = list(finished(lab).values())
    if not found and (lab.out / "report.json").exists():
        cells += reports.read(lab.out)["cells"]
    named = [Path(cell["evidence"], name) for cell in cells if cell.get("evidence") for name in EVIDENCE]
    return found + [f"{file} is missing" for file in named if not (lab.out / file).exists()]


def finished(lab: Lab) -> dict[str, Json]:
    """The cells with an answer in the journal."""
    cells = {}
    with contextlib.suppress(FileNotFoundError):
        for line in (lab.out / JOURNAL).read_text().split("\n")[1:-1]:
            with contextlib.suppress(ValueError):
                cell = json.loads(line)
                cells[cell["id"]] = cell
    return {cell_id: cell for cell_id, cell in cells.items() if cell["verdict"] != "error"}


def next_run(lab: Lab, run: Run, kept: dict[str, Json]) -> list[str]:
    """It passes, runs none of the cells in `kept` again, and leaves only its report."""
    if run.exit_code() != 0:
        return [f"the next run exited {run.exit_code()}: see {run.log}"]
    cells = reports.cells(reports.read(lab.out))
    # That command holds the seed of the run that played the cell.
    found = [f"{cell_id} ran again" for cell_id, cell in kept.items() if cells[cell_id]["rerun"] != cell["rerun"]]
    strays = [file for file in lab.out.rglob("*") if file.is_file() and file.name not in IS_WHOLE]
    found += [f"the stray file {file.relative_to(lab.out)} is left" for file in strays]
    return found + half_written(lab) + damaged_cache(lab)
