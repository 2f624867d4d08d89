"""Gates a faulty copy against the sound one, and reads the answer."""

from __future__ import annotations

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from catalog import Fault
from copies import SOUND

BLOCKED, MISSED, NO_ANSWER = "blocked", "MISSED", "no answer"


@dataclass(frozen=True)
class Outcome:
    fault: Fault
    verdict: str
    seconds: float
    regression: str


def gate(kmatrix: Path, broker: str, work: Path, fault: Fault) -> Outcome:
    home = work / fault.library
    (home / "kmatrix.yaml").write_text(f'brokers: ["{broker}"]\nclients: [{{ library: {fault.library} }}]\n')
    command = [str(kmatrix), "gate", "--from", f"./{SOUND}", "--to", f"./{fault.name}", "--out", "report"]
    command += ["--scenario", "cost"] if fault.measure else []
    began = time.monotonic()
    ran = subprocess.run(command, cwd=home, check=False, capture_output=True, text=True)
    seconds = time.monotonic() - began
    (home / f"{fault.name}.txt").write_text(ran.stderr + ran.stdout)
    verdict = {0: MISSED, 1: BLOCKED}.get(ran.returncode, NO_ANSWER)
    if verdict == BLOCKED and fault.measure:
        sentence = blocking_sentence(home / "report" / "report.json", fault.measure)
        return Outcome(fault, BLOCKED if sentence else MISSED, seconds, sentence)
    return Outcome(fault, verdict, seconds, first_regression(ran.stdout + ran.stderr))


def blocking_sentence(report: Path, measure: str) -> str:
    pairs = json.loads(report.read_text(encoding="utf-8"))["comparison"]["pairs"]
    changes = (change for pair in pairs for change in pair.get("measures", []))
    return next((str(it["sentence"]) for it in changes if (it["measure"], it["standing"]) == (measure, "worse")), "")


def first_regression(output: str) -> str:
    lines = (line.strip() for line in output.splitlines() if line.strip())
    for line in lines:
        if line.lstrip("# ").startswith("Regressions"):
            return next(lines, "")
    return ""
