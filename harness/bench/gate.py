#!/usr/bin/env python3
"""Times warm gates of one client: on one broker, its suite `cost` alone, and with more brokers, configs and modes."""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import Run, conclude, run, timed

# On two cores.
MOST_SECONDS = 120
MOST_SECONDS_FOR_COST = 45
LEAST_CELLS = 150
MOST_TIMES_AS_LONG = 2
NARROW = "brokers: [3.9]"
BROAD = """brokers: [2.8, 3.9, 4.0]
configs: { default: {}, safe: { producer: { acks: all, compression.type: lz4 } } }
security: [plaintext, sasl-scram-512+tls]"""


def gate(options: argparse.Namespace, axes: str, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder, "kmatrix.yaml")
        matrix.write_text(f"clients: [{options.client}@{options.old}, {options.client}@{options.new}]\n{axes}\n")
        timed([options.kmatrix, "fetch", str(matrix), "--runtime", "process"])
        matrix.write_text(f"clients: [{options.client}@{options.old}]\n{axes}\n")
        measured = run([options.kmatrix, "gate", str(matrix), "--to", options.new, "--runtime", "process", *flags])
    print(f"{cells(measured)} cells: {measured.wall:.0f} s, CPU {measured.cpu:.0f} s {dict(measured.cpu_of)}")
    return measured


def cells(measured: Run) -> int:
    return len(measured.report["comparison"]["pairs"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kmatrix", default="target/release/kmatrix")
    parser.add_argument("--client", default="confluent-kafka")
    parser.add_argument("--old", default="2.15.0")
    parser.add_argument("--new", default="2.15.1")
    options = parser.parse_args()
    narrow, broad = gate(options, NARROW), gate(options, BROAD)
    # The measured cells have a cluster and the machine to themselves, so this is what they add to a gate.
    cost = gate(options, NARROW, "--scenario", "cost")
    times = broad.wall / narrow.wall
    return conclude(
        [
            (cells(narrow) >= LEAST_CELLS, f"one broker: {cells(narrow)} cells"),
            (narrow.wall <= MOST_SECONDS, f"one broker: {narrow.wall:.0f} s"),
            (cost.wall <= MOST_SECONDS_FOR_COST, f"of that, the suite cost: {cost.wall:.0f} s"),
            (times <= MOST_TIMES_AS_LONG, f"three brokers, two configs, two modes: {times:.2f} times as long"),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
