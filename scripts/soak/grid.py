"""Runs a matrix three times, the last beside a busy loop on every core, and lists what differs or has no answer."""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Iterator

import reports
from reports import Json

# It also ends when the soak is killed.
BUSY_LOOP = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(1_000_000))"


def declare(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--kmatrix", help="the binary")
    source.add_argument("--compare", nargs="+", type=Path, metavar="REPORT", help="compare these, and run nothing")
    parser.add_argument("--matrix", default="matrices/full.yaml")
    parser.add_argument("--out", type=Path, default=Path("reports/soak"), help="gets a folder for each run")
    parser.add_argument("flags", nargs="*", help="for `kmatrix run`, after --")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> list[str]:
    runs = {str(path): reports.read(path) for path in options.compare or run_three_times(options)}
    for name, report in runs.items():
        retried = sum(bool(cell.get("retried")) for cell in report["cells"])
        print(f"{name}: {report['seconds']:.0f} s; {reports.tally(report)}; {retried} retried")
    return differences(runs)


def run_three_times(options: argparse.Namespace) -> Iterator[Path]:
    for name, loops in (("first", 0), ("second", 0), ("busy", os.cpu_count() or 1)):
        out = options.out / name
        out.mkdir(parents=True, exist_ok=True)
        # Or a run that wrote none would be judged by an earlier one's.
        (out / "report.json").unlink(missing_ok=True)
        command = [options.kmatrix, "run", options.matrix, "--out", str(out), *options.flags]
        with busy(loops), (out / "output.log").open("wb") as log:
            code = subprocess.run(command, stdout=log, stderr=log, check=False).returncode
        if not (out / "report.json").exists():
            sys.exit(f"kmatrix exited {code} without a report: see {log.name}")
        yield out


@contextlib.contextmanager
def busy(count: int) -> Iterator[None]:
    loops = [subprocess.Popen([sys.executable, "-c", BUSY_LOOP]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def differences(runs: dict[str, Json]) -> list[str]:
    cells = {name: reports.cells(report) for name, report in runs.items()}
    absent = {"verdict": "absent", "summary": "This run has no such cell."}
    findings = []
    for cell_id in dict.fromkeys(cell_id for each in cells.values() for cell_id in each):
        answers = {name: each.get(cell_id, absent) for name, each in cells.items()}
        verdicts = {cell["verdict"] for cell in answers.values()}
        if len(verdicts) > 1 or "error" in verdicts:
            lines = [f"  {name}: {cell['verdict']}. {cell['summary']}" for name, cell in answers.items()]
            findings.append("\n".join([cell_id, *lines]))
    return findings
