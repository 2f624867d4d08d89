"""A private cache, registry and temporary folder, and runs of kmatrix in them. It reads /proc, so it needs Linux."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import Callable, Sequence

from registry import Registry

BROKER = "0.10.2.2"
PYTHON_CLIENT = "{ library: confluent-kafka, version: 2.5.3 }"
NODE_CLIENT = "{ library: kafkajs, version: 2.2.4 }"
SCENARIOS = "produce-consume, commit"
# Only a hang waits this long.
PATIENCE_SECONDS = 600


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kmatrix", type=Path, required=True, help="the binary")
    parser.add_argument("--work", type=Path, default=Path("target/soak"), help="keeps what was downloaded, and logs")


def wait_until(condition: Callable[[], object], seconds: float, every: float = 0.01) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(every)
    return True


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)


class Run:
    """One command in a process group of its own. All that it starts inherits a mark in its environment."""

    def __init__(self, command: Sequence[str | Path], environment: dict[str, str], log: Path) -> None:
        self.log, self._mark = log, uuid.uuid4().hex
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                env={**os.environ, **environment, "SOAK_RUN": self._mark},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def cluster_is_ready(self) -> bool:
        return re.search(r"^cluster .* is ready", self.output(), re.MULTILINE) is not None

    def reaches(self, condition: Callable[[], object]) -> bool:
        """Whether it is still running when the condition comes to hold."""
        held = wait_until(lambda: condition() or self.process.poll() is not None, PATIENCE_SECONDS)
        return held and self.process.poll() is None

    def exit_code(self) -> int:
        try:
            return self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            sys.exit(f"kmatrix hangs: see {self.log}")

    def processes(self) -> dict[int, str]:
        """The command line of each live process that has the mark."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"SOAK_RUN={self._mark}".encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_text(errors="replace").replace("\0", " ")
        return found


class Lab:
    def __init__(self, options: argparse.Namespace, runtime: str) -> None:
        self.kmatrix: Path = options.kmatrix.resolve()
        self.work: Path = options.work.resolve()
        self.runtime = runtime
        self.cache, self.out, self.tmp, self.logs = (self.work / name for name in ("cache", "out", "tmp", "logs"))
        self.reference = self.work / "reference"
        self.logs.mkdir(parents=True, exist_ok=True)
        self.matrix = self.write_matrix("matrix", f"rdkafka, {PYTHON_CLIENT}")
        if not (self.work / "registry").exists():
            self._stock_registry()
        self.registry = Registry(self.work / "registry")
        for folder in (self.cache, self.tmp):
            empty(folder)
        fetch = self.start("fetch", "fetch", self.matrix, "--runtime", runtime)
        if fetch.exit_code() != 0:
            sys.exit(f"cannot fill the cache:\n{fetch.output()}")
        shutil.rmtree(self.reference, ignore_errors=True)
        shutil.copytree(self.cache, self.reference)

    def _stock_registry(self) -> None:
        """The only step that uses the machine's own registries."""
        draft = self.work / "stock"
        empty(draft / "npm")
        fetch = [str(self.kmatrix), "fetch", str(self.matrix), "--runtime", self.runtime]
        subprocess.run(fetch, env={**os.environ, "KMATRIX_CACHE": str(draft / "cache")}, check=True)
        (draft / "cache/maven/repository").rename(draft / "maven")
        shutil.rmtree(draft / "cache")
        download = ["download", "--quiet", "--dest", "pip/confluent-kafka", "confluent-kafka==2.5.3"]
        subprocess.run(["python3", "-m", "pip", *download], cwd=draft, check=True)
        subprocess.run(["npm", "pack", "--silent", "kafkajs@2.2.4", "crc-32@1.2.2"], cwd=draft / "npm", check=True)
        draft.rename(self.work / "registry")

    def write_matrix(self, name: str, clients: str, scenarios: str = SCENARIOS) -> Path:
        file = self.work / f"{name}.yaml"
        file.write_text(f"brokers: [{BROKER}]\nclients: [{clients}]\nscenarios: [{scenarios}]\n")
        return file

    def reset(self, without: str | None = None) -> None:
        """An empty report folder, and a cache that is full but for this folder."""
        self.registry.go_on()
        for folder in (self.out, self.tmp, self.cache):
            empty(folder)
        # With their times, as a class-data archive holds those of its jars.
        shutil.copytree(self.reference, self.cache, dirs_exist_ok=True)
        if without:
            shutil.rmtree(self.cache / without)

    def start(self, name: str, *arguments: str | Path, within: Sequence[str | Path] = ()) -> Run:
        environment = {"KMATRIX_CACHE": str(self.cache), "TMPDIR": str(self.tmp)}
        environment.update(self.registry.environment(self.work / "home"))
        return Run([*within, self.kmatrix, *arguments], environment, self.logs / f"{name}.log")

    def run(self, name: str, *flags: str, matrix: Path | None = None, within: Sequence[str | Path] = ()) -> Run:
        runtime = () if "--runtime" in flags else ("--runtime", self.runtime)
        return self.start(name, "run", matrix or self.matrix, "--out", self.out, *runtime, *flags, within=within)
