"""Twenty-four monthly runs in a row on the real Pacific data: does a run's cost grow with the archive?

    python -m benchmarks.months [FISHERY ...]

Each is the real command in a process of its own, with every model, for the issues 2017-01 to 2018-12. A past issue
hides what came later, so each run sees a month more of catch and ocean, and trains every model again.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import PACIFIC, fishcast

ISSUES = [f"{year}-{month:02}" for year in (2017, 2018) for month in range(1, 13)]
FIGURES = ("seconds", "CPU seconds", "peak MB", "warehouse MB", "published MB")


def one_run(home: Path, issue: str, fisheries: list[str]) -> list[float]:
    before = _cpu_seconds()
    cost = fishcast(PACIFIC, home, "run", "--issue", issue, *(f"--fishery={name}" for name in fisheries))
    sizes = [(home / name).stat().st_size / 1e6 for name in ("warehouse.duckdb", "fishcast.duckdb")]
    return [cost.seconds, _cpu_seconds() - before, cost.megabytes, *sizes]


def _cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    print("issue  ", *(f"{name:>13}" for name in FIGURES))
    runs = []
    with tempfile.TemporaryDirectory() as home:
        for issue in ISSUES:
            runs.append(one_run(Path(home), issue, sys.argv[1:] or ["albacore"]))
            print(issue, *(f"{figure:13.1f}" for figure in runs[-1]), flush=True)
    ratios = np.median(runs[-6:], axis=0) / np.median(runs[1:7], axis=0)  # the first run also ingests everything
    print(
        "Last six runs over runs 2 to 7:",
        ", ".join(f"{name} {ratio:.2f}" for name, ratio in zip(FIGURES, ratios, strict=True)),
    )


if __name__ == "__main__":
    main()
