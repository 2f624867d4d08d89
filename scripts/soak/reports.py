"""What the soak reads of a report."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import Any, Dict

Json = Dict[str, Any]


def read(path: Path) -> Json:
    """`path` is a report.json, or its folder."""
    report: Json = json.loads((path / "report.json" if path.is_dir() else path).read_bytes())
    return report


def cells(report: Json) -> dict[str, Json]:
    return {cell["id"]: cell for cell in report["cells"]}


def tally(report: Json) -> str:
    counts = Counter(cell["verdict"] for cell in report["cells"])
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
