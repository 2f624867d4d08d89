"""Tries to make kmatrix change a verdict, leave something behind, or blame a client for the machine.

Run it as `python3 scripts/soak`. It exits 1 if it finds anything. docs/trust.md has the method.
"""

from __future__ import annotations

import argparse
import sys

import faults
import grid
import kills
import limits


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for module in (grid, kills, faults, limits):
        module.declare(commands.add_parser(module.__name__, help=module.__doc__, description=module.__doc__))
    options = parser.parse_args()
    findings: list[str] = options.run(options)
    for finding in findings:
        print(f"FOUND {finding}")
    print(f"{len(findings)} findings")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
