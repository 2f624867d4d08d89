"""Shows that each check can fail: plants what it looks for, and expects it to be found."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import checks
import reports
from lab import Lab, Run


def halve(file: Path) -> None:
    os.truncate(file, file.stat().st_size // 2)


def prove_checks(lab: Lab) -> None:
    lab.reset()
    run = lab.run("undisturbed")
    found = checks.next_run(lab, run, {}) + checks.leftovers(lab, run)
    if found:
        sys.exit(f"an undisturbed run fails the checks: {found}")
    cell = reports.read(lab.out)["cells"][0]

    (lab.out / ".draft").touch()
    found = checks.next_run(lab, run, {cell["id"]: {**cell, "rerun": "with another seed"}})
    (lab.out / cell["evidence"] / "wire.log").unlink()
    found += checks.half_written(lab)
    for name in ("report.json", "junit.xml", "index.html", f"{cell['evidence']}/detail.json"):
        halve(lab.out / name)
    found += checks.half_written(lab)
    for pattern in ("maven/**/kafka_*.jar", "classes/*/*.jsa", "python/confluent-kafka-*/**/cimpl*.so"):
        halve(next(lab.cache.glob(pattern)))
    found += checks.damaged_cache(lab)
    found += planted_leftovers(lab)
    found += checks.next_run(lab, lab.run("refused", "--scenario", "none-such"), {})

    expected = ["ran again", "stray file", "wire.log is missing", "the process", "scratch folder", "temporary file"]
    expected += [f"{name} is half written" for name in ("report.json", "junit.xml", "index.html", "detail.json")]
    expected += [".jar is damaged", ".jsa is damaged", ".so is damaged", "the next run exited"]
    expected += ["a container", "a network"] if lab.runtime == "container" else []
    if missed := [words for words in expected if not any(words in finding for finding in found)]:
        sys.exit(f"the checks miss what was planted: {missed}")
    print(f"the checks found all {len(expected)} planted flaws", flush=True)


def planted_leftovers(lab: Lab) -> list[str]:
    scratch = lab.cache / "runs/planted"
    scratch.mkdir()
    (lab.tmp / "planted").touch()
    removals = []
    if lab.runtime == "container":
        label = f"--label={checks.RUN_LABEL}={scratch}"
        image = os.environ.get("KMATRIX_JAVA_IMAGE", "eclipse-temurin:17-jre")
        removals.append(["rm", *checks.docker("create", label, image, "true")])
        removals.append(["network", "rm", *checks.docker("network", "create", "--internal", label, "soak-planted")])
    sleeper = Run(["sleep", "60"], {}, lab.logs / "planted.log")
    try:
        return checks.leftovers(lab, sleeper)
    finally:
        sleeper.process.kill()
        sleeper.process.wait()
        for removal in removals:
            checks.docker(*removal)
