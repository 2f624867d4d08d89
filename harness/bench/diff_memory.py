#!/usr/bin/env python3
"""Measures the memory of `diff` on two large reports, which repeat the cells of a stored one."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import conclude

CELLS = 20_000
MOST_TIMES_THE_INPUT = 2.5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the report.json of any run")
    parser.add_argument("--kmatrix", default="target/release/kmatrix")
    options = parser.parse_args()
    report = json.loads(options.report.read_text())
    stored = report["cells"]
    report["cells"] = [
        stored[number % len(stored)] | {"id": str(number), "scenario": str(number)} for number in range(CELLS)
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as large:
        json.dump(report, large, separators=(",", ":"))
        large.flush()
        read_bytes = 2 * large.tell()
        subprocess.run([options.kmatrix, "diff", large.name, large.name], check=True, stdout=subprocess.DEVNULL)
    # Linux counts in KiB, and macOS in bytes.
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    times = peak_bytes / read_bytes
    return conclude([(times <= MOST_TIMES_THE_INPUT, f"diff: {peak_bytes >> 20} MiB, {times:.1f} times its input")])


if __name__ == "__main__":
    sys.exit(main())
