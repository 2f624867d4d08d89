#!/usr/bin/env python3
"""Measures a matrix against the usual way of testing, and what the tap costs. Exits 1 if a target is missed."""

import statistics
import subprocess
import sys

from measure import Run, arguments, conclude, run

LEAST_SPEED_UP = 10
MOST_TAP_COST = 0.05
MOST_NODE_MIB = 250


def main() -> int:
    parser = arguments(__doc__, "matrices/quick.yaml")
    parser.add_argument("--rounds", type=int, default=13, help="runs with the tap, and as many without")
    parser.add_argument("--every", type=int, default=9, help="the baseline runs every Nth cell")
    options = parser.parse_args()
    command = [options.kmatrix, "run", options.matrix, "--runtime", options.runtime, "--seed", "1"]

    subprocess.run([options.kmatrix, "fetch", options.matrix, "--runtime", options.runtime], check=True)
    expected = run(command).verdicts()
    tapped: list[Run] = []
    bare: list[Run] = []
    for _ in range(options.rounds):
        tapped.append(run(command))
        bare.append(run([*command, "--no-tap"]))
    sample = list(expected)[:: options.every]
    baseline = [run([*command, "--stock-brokers", "--cell", cell]) for cell in sample]

    wall, bare_wall = (statistics.median(each.wall for each in runs) for runs in (tapped, bare))
    usual = statistics.mean(each.wall for each in baseline)
    speed_up = usual / (wall / len(expected))
    tap_cost = wall / bare_wall - 1
    node_mib = max(cluster["peak_node_mib"] or 0 for each in tapped for cluster in each.report["clusters"])
    same = all(each.verdicts().items() <= expected.items() for each in tapped + bare + baseline)

    print(f"{len(expected)} cells: {wall:.1f} s, {statistics.median(each.cpu for each in tapped):.1f} s of CPU")
    print(f"with the tap:    {' '.join(f'{each.wall:.1f}' for each in tapped)} s")
    print(f"without the tap: {' '.join(f'{each.wall:.1f}' for each in bare)} s")
    print(f"baseline: {usual:.1f} s a cell, over {len(sample)} cells")
    targets = [
        (speed_up >= LEAST_SPEED_UP, f"{speed_up:.1f} times faster for each cell (at least {LEAST_SPEED_UP})"),
        (tap_cost <= MOST_TAP_COST, f"the tap adds {tap_cost:.1%} (at most {MOST_TAP_COST:.0%})"),
        (0 < node_mib <= MOST_NODE_MIB, f"the largest node took {node_mib} MiB (at most {MOST_NODE_MIB})"),
        (same, "every run gave the same verdicts"),
    ]
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
