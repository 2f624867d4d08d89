"""Ends runs at random moments by SIGINT, SIGTERM or SIGKILL, and checks what is left and that the next run works."""

from __future__ import annotations

import argparse
import os
import random
import signal
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Callable, NamedTuple

import checks
import lab as labs
import reports
from lab import Lab, Run, wait_until
from planted import prove_checks

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
CELLS = 4
# After SIGKILL the clean-up goes on alone. After the others, only what was killed may take a moment to vanish.
GRACE_SECONDS = {signal.SIGINT: 2, signal.SIGTERM: 2, signal.SIGKILL: 60}


class Moment(NamedTuple):
    """A random time up to `spread` seconds after an event. A plain delay would hardly ever hit the short phases."""

    name: str
    weight: int
    spread: float
    has_come: Callable[[Lab, Run], object]
    # The folder that the cache lacks, and the kind and the number of files among which one download stops halfway.
    lacking: str | None = None
    download: tuple[str, int] | None = None


MOMENTS = (
    Moment("launch", 2, 0.05, lambda *_: True),
    Moment("cluster start", 4, 3, lambda *_: True),
    Moment("first cells", 3, 1, lambda _, run: run.cluster_is_ready()),
    Moment("later cells", 4, 1, lambda lab, _: checks.finished(lab)),
    Moment("report", 3, 0.05, lambda lab, _: len(checks.finished(lab)) == CELLS),
    Moment("Maven download", 2, 0.3, lambda lab, _: lab.registry.halfway.is_set(), "maven", (".jar", 40)),
    Moment("pip install", 2, 0.5, lambda lab, _: lab.registry.halfway.is_set(), "python", (".whl", 1)),
    Moment("archive", 2, 3, lambda lab, _: any(lab.cache.glob("classes/*")), "classes"),
)


@dataclass
class Figures:
    moments: Counter[str] = field(default_factory=Counter)
    signals: Counter[str] = field(default_factory=Counter)
    slowest: dict[str, float] = field(default_factory=dict)
    resumed_runs: int = 0
    resumed_cells: int = 0


def declare(parser: argparse.ArgumentParser) -> None:
    labs.declare(parser)
    parser.add_argument("--runtime", choices=("process", "container"), default="process")
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> list[str]:
    lab, dice, figures = Lab(options, options.runtime), random.Random(options.seed), Figures()
    prove_checks(lab)
    deck = [moment for moment in MOMENTS for _ in range(moment.weight)]
    dice.shuffle(deck)
    findings: list[str] = []
    for number in range(options.runs):
        moment, ending = deck[number % len(deck)], SIGNALS[number % len(SIGNALS)]
        name = f"{lab.runtime}-{number + 1}"
        found = None
        # A run that was over before its signal does not count.
        while found is None:
            found = kill(lab, name, moment, ending, dice, figures)
        print(f"{name}: {ending.name} at {moment.name}: {'; '.join(found) or 'ok'}", flush=True)
        findings += [f"{name}: {finding}" for finding in found]
    print(f"signals: {dict(figures.signals)}\nmoments: {dict(figures.moments)}")
    print(f"longest time from the signal until nothing was left, in seconds: {figures.slowest}")
    print(f"--resume kept {figures.resumed_cells} cells in {figures.resumed_runs} runs")
    return findings


def kill(
    lab: Lab, name: str, moment: Moment, ending: signal.Signals, dice: random.Random, figures: Figures
) -> list[str] | None:
    lab.reset(without=moment.lacking)
    if moment.download:
        lab.registry.stop_halfway(moment.download[0], dice.randint(1, moment.download[1]))
    # One cell at a time, so that some are finished while others are not.
    run = lab.run(name, "--jobs", "1")
    if not run.reaches(lambda: moment.has_come(lab, run)):
        return [f"the run never came to this moment: see {run.log}"] if run.exit_code() or moment.lacking else None
    if dice.random() < 0.5:
        lab.registry.go_on()
    time.sleep(dice.uniform(0, moment.spread))
    if run.process.poll() is not None:
        return [f"it exited {run.exit_code()} by itself: see {run.log}"] if run.exit_code() else None

    # A terminal and a CI service signal the whole group, and `kill` the process alone.
    (os.killpg if dice.random() < 0.5 else os.kill)(run.process.pid, ending)
    signalled = time.monotonic()
    found = wrong_ending(lab, run, ending)
    if not wait_until(lambda: not checks.leftovers(lab, run), GRACE_SECONDS[ending], every=0.1):
        found += checks.leftovers(lab, run)
    figures.slowest[ending.name] = max(figures.slowest.get(ending.name, 0), round(time.monotonic() - signalled, 1))
    lab.registry.go_on()
    found += checks.damaged_cache(lab) + checks.half_written(lab)

    kept = checks.finished(lab)
    following = lab.run(f"{name}-next", "--resume")
    found += checks.next_run(lab, following, kept)
    figures.moments[moment.name] += 1
    figures.signals[ending.name] += 1
    figures.resumed_runs += bool(kept)
    figures.resumed_cells += len(kept)
    return found


def wrong_ending(lab: Lab, run: Run, ending: signal.Signals) -> list[str]:
    code = run.exit_code()
    # Before kmatrix has started anything, a signal simply ends it.
    if code == -ending and (ending == signal.SIGKILL or not run.output()):
        verdicts = {cell["verdict"] for cell in checks.finished(lab).values()}
    elif code not in (0, 130):
        return [f"it exited {code}: see {run.log}"]
    elif (lab.out / "report.json").exists():
        verdicts = {cell["verdict"] for cell in reports.read(lab.out)["cells"]}
    else:
        return [f"it exited {code} without a report: see {run.log}"]
    allowed = {"pass", "error"} if code else {"pass"}
    return [f"it exited {code} with a cell that is `{verdict}`" for verdict in verdicts - allowed]
