"""Runs the benchmarks that are named, or all of them: `python -m benchmarks commands scale`."""

import subprocess
import sys

from benchmarks.measure import DATA

SIMULATED = ("commands", "logbook", "ocean", "scale", "fleet", "archive", "trips")
REAL = ("skill", "cores", "support", "so_far", "training", "months")

failed = []
for name in sys.argv[1:] or (*SIMULATED, *REAL):
    print(f"\n== {name}", flush=True)
    if name in REAL and not DATA.is_dir():
        print("skipped: FISHCAST_DATA does not point to the real data")
    elif subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
