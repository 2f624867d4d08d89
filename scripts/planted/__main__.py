"""Measures the gate: plants in a library a kind of bug that it once had, and sees whether `kmatrix gate` blocks it.

Run it as `python3 scripts/planted`. A miss is a result, so it exits 1 only if a copy cannot be built or a gate
gives no answer. Each gate's output is kept in WORK/LIBRARY/FAULT.txt.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import catalog
import copies
import gates


def absolute(path: str) -> Path:
    return Path(path).resolve()


def share(label: str, outcomes: list[gates.Outcome]) -> str:
    verdicts = [outcome.verdict for outcome in outcomes]
    blocked, unanswered = verdicts.count(gates.BLOCKED), verdicts.count(gates.NO_ANSWER)
    text = f"{label}: {blocked} of {len(verdicts)} blocked ({blocked / len(verdicts):.0%})"
    return f"{text}, {unanswered} with no answer" if unanswered else text


def measure(kmatrix: Path, broker: str, work: Path, faults: list[catalog.Fault]) -> int:
    outcomes = []
    for fault in faults:
        outcome = gates.gate(kmatrix, broker, work, fault)
        outcomes.append(outcome)
        line = f"{fault.library:8} {fault.name:32} {outcome.verdict:9} {outcome.seconds:4.0f} s  {outcome.regression}"
        print(line.rstrip(), flush=True)
    for library in sorted({fault.library for fault in faults}):
        print(share(library, [outcome for outcome in outcomes if outcome.fault.library == library]))
    print(share("in all", outcomes))
    return int(any(outcome.verdict == gates.NO_ANSWER for outcome in outcomes))


def main() -> int:
    parser = argparse.ArgumentParser(prog="planted", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="faults or libraries; all by default")
    parser.add_argument("--kmatrix", type=absolute, default="target/release/kmatrix")
    parser.add_argument("--broker", default="3.9")
    parser.add_argument("--work", type=absolute, metavar="DIR", help="holds the copies, and is reused if it exists")
    parser.add_argument("--build-only", action="store_true", help="make the copies, and run no gate")
    options = parser.parse_args()

    faults, names = catalog.load(), set(options.names)
    if unknown := names - {name for fault in faults for name in (fault.library, fault.name)}:
        parser.error(f"no such fault or library: {', '.join(sorted(unknown))}")
    if not options.build_only and not options.kmatrix.is_file():
        parser.error(f"{options.kmatrix} does not exist: build it, or give --kmatrix")
    faults = [fault for fault in faults if not names or names & {fault.library, fault.name}]

    work = options.work or Path(tempfile.mkdtemp(prefix="planted-"))
    for fault in faults:
        try:
            copies.prepare(work, fault)
        except (catalog.PlantError, OSError) as error:
            sys.exit(f"cannot build {fault.name} for {fault.library}: {error}")
    print(f"The copies are in {work}", flush=True)
    return 0 if options.build_only else measure(options.kmatrix, options.broker, work, faults)


if __name__ == "__main__":
    sys.exit(main())
