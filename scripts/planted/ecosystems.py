"""Gets each library with its ecosystem's own tool, and builds an edited copy that `path:` takes."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from catalog import Edit, PlantError


class Ecosystem(Protocol):
    def fetch(self, release: str, into: Path) -> None:
        """Fills the empty folder `into`."""

    def build(self, fetched: Path, edits: Sequence[Edit], into: Path) -> None:
        """Fills the empty folder `into`, and fails if the edited code does not compile."""


def run(folder: Path, *command: str | Path) -> str:
    ran = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
    if ran.returncode != 0:
        raise PlantError(f"`{' '.join(map(str, command))}` failed in {folder}:\n{ran.stdout}{ran.stderr}")
    return ran.stdout


def edited_copy(source: Path, edits: Sequence[Edit], into: Path) -> None:
    # Not copytree, which would keep the read-only modes of Go's module cache.
    for file in filter(Path.is_file, source.rglob("*")):
        copy = into / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for edit in edits:
        edit.apply(into)


class Sarama:
    def fetch(self, release: str, into: Path) -> None:
        module = json.loads(run(into, "go", "mod", "download", "-json", f"github.com/IBM/sarama@v{release}"))
        edited_copy(Path(module["Dir"]), (), into)

    def build(self, fetched: Path, edits: Sequence[Edit], into: Path) -> None:
        edited_copy(fetched, edits, into)
        run(into, "go", "build", "-buildvcs=false", ".")


class KafkaJs:
    def fetch(self, release: str, into: Path) -> None:
        tarball = run(into, "npm", "pack", "--silent", f"kafkajs@{release}").strip()
        run(into, "tar", "-xzf", tarball)

    def build(self, fetched: Path, edits: Sequence[Edit], into: Path) -> None:
        edited_copy(fetched / "package", edits, into)
        for edit in edits:
            run(into, "node", "--check", edit.file)


class Java:
    """An edit names its file from the package org.apache.kafka.clients."""

    def fetch(self, release: str, into: Path) -> None:
        clients = f"org.apache.kafka:kafka-clients:{release}"
        copy = ("mvn", "--batch-mode", "--quiet", "dependency:copy", "-Dmdep.stripVersion")
        # javac needs slf4j, which the edited classes log through.
        for artifact in (clients, f"{clients}:jar:sources", "org.slf4j:slf4j-api:1.7.36"):
            run(into, *copy, f"-Dartifact={artifact}", f"-DoutputDirectory={into}")

    def build(self, fetched: Path, edits: Sequence[Edit], into: Path) -> None:
        jar = shutil.copyfile(fetched / "kafka-clients.jar", into / "kafka-clients.jar")
        if not edits:
            return
        files = sorted({edit.file for edit in edits})
        with tempfile.TemporaryDirectory() as scratch:
            with zipfile.ZipFile(fetched / "kafka-clients-sources.jar") as sources:
                sources.extractall(scratch, [f"org/apache/kafka/clients/{file}" for file in files])
            root, classes = Path(scratch, "org/apache/kafka/clients"), Path(scratch, "classes")
            for edit in edits:
                edit.apply(root)
            classes.mkdir()
            classpath = f"{jar}:{fetched / 'slf4j-api.jar'}"
            run(root, "javac", "--release", "8", "-g", "-encoding", "UTF-8", "-cp", classpath, "-d", classes, *files)
            run(classes, "jar", "uf", jar, "org")


BY_LIBRARY: dict[str, Ecosystem] = {"java": Java(), "kafkajs": KafkaJs(), "sarama": Sarama()}
