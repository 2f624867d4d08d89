"""Gates a faulty copy against the sound one, and reads the answer."""

from __future__ import annotations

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
    command = [str(kmatrix), "gate", "--from", f"./{SOUND}", "--to", f"./{fault.name}"]
    began = time.monotonic()
    ran = subprocess.run(command, cwd=home, check=False, capture_output=True, text=True)
    seconds = time.monotonic() - began
    (home / f"{fault.name}.txt").write_text(ran.stderr + ran.stdout)
    verdict = {0: MISSED, 1: BLOCKED}.get(ran.returncode, NO_ANSWER)
    return Outcome(fault, verdict, seconds, first_regression(ran.stdout + ran.stderr))


def first_regression(output: str) -> str:
    lines = (line.strip() for line in output.splitlines() if line.strip())
    for line in lines:
        if line.lstrip("# ").startswith("Regressions"):
            return next(lines, "")
    return ""
