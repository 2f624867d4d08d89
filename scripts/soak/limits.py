"""Gives input past each stated limit, under a cap on memory and processor time, and expects a clear refusal."""

from __future__ import annotations

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MOST_BYTES = 256 << 20
MOST_SECONDS = 5

MATRIX = "brokers: [2.8]\nclients: [rdkafka]\n"
INCIDENT = "broker: 2.8\nclient: rdkafka\nscenario: commit\n"
ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 8)}]\n" for level in range(1, 20)
)


class Case(NamedTuple):
    command: str
    # A size makes a sparse file of that many bytes.
    content: str | int
    words: str
    file: str = "input.yaml"


def scenario(text: str, words: str) -> Case:
    return Case("plan uses.yaml", f"name: big\ntopics: {{ t: {{}} }}\n{text}\n", words)


def numbered(pattern: str, count: int) -> str:
    return "".join(pattern.replace("#", str(number)) for number in range(count))


CASES = {
    "a matrix of 10 GiB": Case("plan input.yaml", 10 << 30, "1 MiB"),
    "a matrix without end": Case("plan /dev/zero", "", "1 MiB"),
    "nested lists": Case("plan input.yaml", "brokers: " + "[" * 400_000, "32"),
    "nested blocks": Case("plan input.yaml", "- " * 400_000, "32"),
    "aliases of aliases": Case("plan input.yaml", ALIASES, "alias"),
    "cells": Case(
        "plan input.yaml",
        "brokers: ['>=0.10']\nclients: [rdkafka]\nscenarios: [all]\nconfigs:\n" + numbered("  c#: {}\n", 20_000),
        "cells",
    ),
    "variants": scenario(f"variants: {{ {numbered('v#: [1, 2, 3, 4], ', 40)} }}\nsteps: [produce]", "variants"),
    "parameters": scenario(f"params: {{ p: {'x' * 400_000} }}\nabout: {'$p ' * 100_000}\nsteps: [produce]", "MiB"),
    "records": scenario("steps: [produce: { records: 4000000000 }]", "records"),
    "a record's size": scenario("steps: [produce: { size: 900MB }]", "size"),
    "a step's bytes": scenario("steps: [produce: { records: 900000, size: 1MB }]", "GiB"),
    "traffic": scenario("steps: [traffic: { rate: 90000000 }]", "rate"),
    "members": scenario("steps: [join: { members: m-1..4000000000 }]", "members"),
    "an incident of 10 GiB": Case("repro --check input.yaml", 10 << 30, "1 MiB"),
    "an incident's aliases": Case("repro --check input.yaml", ALIASES, "alias"),
    "an incident's runs": Case(
        "repro --check input.yaml", INCIDENT + "remedies:\n" + numbered("- { name: r#, broker: 3.9 }\n", 20_000), "100"
    ),
    "a paste of 10 GiB": Case("import input.log", 10 << 30, "1 GiB", "input.log"),
    "a lock file of 10 GiB": Case("plan from.yaml", 10 << 30, "64 MiB", "Cargo.lock"),
    "a report of 10 GiB": Case("report report.json --out out", 10 << 30, "1 GiB", "report.json"),
    "a nested report": Case(
        "report report.json --out out", '{"format":1,"x":' + "[" * 400_000, "report", "report.json"
    ),
}


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kmatrix", type=Path, required=True, help="the binary")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> list[str]:
    findings = []
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            done = attempt(options.kmatrix.resolve(), Path(folder), case)
        said = done.stderr.partition("\n")[0]
        print(f"{name}: {time.monotonic() - began:.2f} s: {said[:200]}")
        if done.returncode != 2 or case.words not in said or len(done.stderr) > 2000:
            findings.append(f"{name}: it exited {done.returncode}, saying {done.stderr[:400]!r}")
    return findings


def attempt(kmatrix: Path, folder: Path, case: Case) -> subprocess.CompletedProcess[str]:
    (folder / "uses.yaml").write_text(MATRIX + "scenarios: [./input.yaml]")
    (folder / "from.yaml").write_text("brokers: 2.8\nclients: { library: rdkafka, from: Cargo.lock }\nscenarios: core")
    with (folder / case.file).open("w") as file:
        if isinstance(case.content, int):
            file.truncate(case.content)
        else:
            file.write(case.content)
    command = [str(kmatrix), *case.command.split()]
    return subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True, check=False)


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
