"""Breaks the machine under a run, and expects `error`, exit 3 and a next run that works. Needs root."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator

import checks
import lab as labs
import reports
from lab import NODE_CLIENT, PYTHON_CLIENT, Lab, Run

WITH_ENGINE = Path(__file__).resolve().parents[2] / ".ci/with-engine"
IN_OWN_MOUNTS = "SOAK_IN_OWN_MOUNTS"

# Its member stalls, so a fault that comes soon after the cluster is ready finds no cell finished.
SLOW = """name: slow
topics: { orders: {} }
steps:
  - produce
  - join: { member: reader }
  - consume: { until: end }
  - stall-member: { member: reader, for: 5s }
  - produce
  - consume: { until: end }
  - produce: { records: 20, size: 100KB }
  - consume: { until: end }
checks: [no-loss]
"""


def declare(parser: argparse.ArgumentParser) -> None:
    labs.declare(parser)
    parser.add_argument("only", nargs="*", metavar="FAULT", help=f"some of: {', '.join(FAULTS)}")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> list[str]:
    if unknown := set(options.only) - set(FAULTS):
        sys.exit(f"no such fault: {', '.join(unknown)}")
    if IN_OWN_MOUNTS not in os.environ:
        os.execvpe("unshare", ["unshare", "--mount", sys.executable, *sys.argv], {**os.environ, IN_OWN_MOUNTS: "1"})
    lab, findings = Lab(options, "process"), []
    (lab.work / "slow.yaml").write_text(SLOW)
    for name in options.only or FAULTS:
        lab.reset()
        found = FAULTS[name](lab, name)
        print(f"{name}: {'; '.join(found) or 'ok'}", flush=True)
        findings += [f"{name}: {finding}" for finding in found]
    return findings


def no_answer(lab: Lab, run: Run, *causes: str) -> list[str]:
    """Exit 3, no verdict but `error`, and one of these causes in words."""
    began = time.monotonic()
    found = [] if run.exit_code() == 3 else [f"it exited {run.exit_code()}: see {run.log}"]
    cells = list(checks.finished(lab).values())
    if (lab.out / "report.json").exists():
        cells = reports.read(lab.out)["cells"]
    found += [f"{cell['id']} is `{cell['verdict']}`: {cell['summary']}" for cell in cells if cell["verdict"] != "error"]
    said = cells[0]["summary"] if cells else run.output().strip().rpartition("\n")[2]
    print(f"  after {time.monotonic() - began:.1f} s: {said}")
    if not any(cause in run.output() for cause in causes):
        found.append(f"it names none of {causes}: see {run.log}")
    return found + checks.half_written(lab) + checks.damaged_cache(lab) + checks.leftovers(lab, run)


def slow_matrix(lab: Lab, clients: str = f"rdkafka, {PYTHON_CLIENT}") -> Path:
    return lab.write_matrix("slow-matrix", clients, "./slow.yaml")


def await_cells(lab: Lab, run: Run) -> None:
    if not run.reaches(run.cluster_is_ready):
        sys.exit(f"no cluster started: see {run.log}")
    run.reaches(lambda: any(lab.cache.glob("runs/*/*/node-1/*/*-orders-0")))
    time.sleep(2)


def signal_own(run: Run, words: str, ending: signal.Signals) -> None:
    os.kill(next(pid for pid, command in run.processes().items() if words in command), ending)


def jvm_dies(main_class: str, lab: Lab, name: str) -> list[str]:
    # With one job, the second cell begins on a cluster that is already dead.
    run = lab.run(name, "--jobs", "1", matrix=slow_matrix(lab))
    await_cells(lab, run)
    signal_own(run, main_class, signal.SIGKILL)
    return no_answer(lab, run, "SIGKILL") + checks.next_run(lab, lab.run(f"{name}-next"), {})


def engine_stops(runtime: str, ending: signal.Signals, lab: Lab, name: str) -> list[str]:
    """The engine is one that this run has to itself. It holds the brokers, or else the driver."""
    matrix = slow_matrix(lab) if runtime == "container" else slow_matrix(lab, driver_in_image(lab))
    start = functools.partial(lab.run, matrix=matrix, within=[WITH_ENGINE])
    run = start(name, "--runtime", runtime, "--offline")
    await_cells(lab, run)
    signal_own(run, "dockerd --host", ending)
    if ending == signal.SIGSTOP:
        run.reaches(lambda: "[1/1]" in run.output())
        signal_own(run, "dockerd --host", signal.SIGCONT)
    found = no_answer(lab, run, "engine")
    return found + checks.next_run(lab, start(f"{name}-next", "--runtime", runtime, "--offline"), {})


def driver_in_image(lab: Lab) -> str:
    """The built-in driver, beside the libraries that the image lacks."""
    shutil.copy(lab.kmatrix, lab.work / "driver")
    linked = subprocess.run(["ldd", lab.kmatrix], capture_output=True, text=True, check=True).stdout
    for library in re.findall(r"=> (\S*/lib(?:ssl|crypto)\S*)", linked):
        shutil.copy(library, lab.work)
    return "{ name: boxed, command: env LD_LIBRARY_PATH=. ./driver driver, image: 'local/jre:17' }"


@contextlib.contextmanager
def small_disk(folder: Path, size: str, *flags: str) -> Iterator[Callable[[], object]]:
    """Gives the means to make room on it."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", ",".join([f"size={size}", *flags]), "soak", folder], check=True)
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,size=1g", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder: Path) -> None:
    with contextlib.suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


def disk_is_full(place: str, size: str, lab: Lab, name: str) -> list[str]:
    with small_disk(lab.work / place, size) as make_room:
        found = no_answer(lab, lab.run(name), "No space left", "is full")
        make_room()
        return found + checks.next_run(lab, lab.run(f"{name}-next"), {})


def disk_fills(place: str, lab: Lab, name: str) -> list[str]:
    folder = lab.work / place
    with small_disk(folder, "64m"):
        run = lab.run(name, matrix=slow_matrix(lab))
        await_cells(lab, run)
        fill(folder)
        run.exit_code()
        (folder / "ballast").unlink()
        return no_answer(lab, run, "No space left", "is full") + checks.next_run(lab, lab.run(f"{name}-next"), {})


def codec_cannot_load(lab: Lab, name: str) -> list[str]:
    """As on a processor that an old codec has no build for."""
    matrix = lab.write_matrix("codecs", "rdkafka", "compression")
    with small_disk(lab.cache / "runs", "64m", "noexec"):
        found = no_answer(lab, lab.run(name, matrix=matrix), "native code")
    return found + checks.next_run(lab, lab.run(f"{name}-next"), {})


def registry_fails(client: str, folder: str | None, download: tuple[str, int] | None, lab: Lab, name: str) -> list[str]:
    """Halfway through a download, or else from the start."""
    lab.reset(without=folder)
    matrix = lab.write_matrix("one-client", client, "commit")
    if download:
        lab.registry.stop_halfway(*download)
    else:
        lab.registry.fail()
    run = lab.run(name, matrix=matrix)
    if download and not run.reaches(lab.registry.halfway.is_set):
        return [f"the download never began: see {run.log}"]
    lab.registry.fail()
    found = no_answer(lab, run, "registry", "transfer", "503", "ECONNRESET")
    lab.registry.go_on()
    return found + checks.next_run(lab, lab.run(f"{name}-next", matrix=matrix), {})


FAULTS: dict[str, Callable[[Lab, str], list[str]]] = {
    "broker-dies": functools.partial(jvm_dies, "kafka.Kafka"),
    "zookeeper-dies": functools.partial(jvm_dies, "zookeeper.server"),
    "engine-stops": functools.partial(engine_stops, "container", signal.SIGTERM),
    "drivers-engine-stops": functools.partial(engine_stops, "process", signal.SIGTERM),
    "drivers-engine-hangs": functools.partial(engine_stops, "process", signal.SIGSTOP),
    "codec-cannot-load": codec_cannot_load,
    "out-is-full": functools.partial(disk_is_full, "out", "4k"),
    "out-fills": functools.partial(disk_fills, "out"),
    "scratch-is-full": functools.partial(disk_is_full, "cache/runs", "32k"),
    "scratch-fills": functools.partial(disk_fills, "cache/runs"),
    "cache-is-full": functools.partial(disk_is_full, "cache", "20m"),
    "maven-fails": functools.partial(registry_fails, "rdkafka", "maven", (f"-{labs.BROKER}.jar", 1)),
    "pip-fails": functools.partial(registry_fails, PYTHON_CLIENT, "python", (".whl", 1)),
    "pip-is-down": functools.partial(registry_fails, "confluent-kafka", "python", None),
    "npm-fails": functools.partial(registry_fails, NODE_CLIENT, None, (".tgz", 1)),
    "npm-is-down": functools.partial(registry_fails, "kafkajs", None, None),
}
