"""The five-year backtests of thirteen fisheries, their scores against the peers, and their time beside the peers' own.

The scoring scripts lie beside the real data. FISHCAST_PEERS names a Python that has mlforecast, lightgbm and
chronos-forecasting; without it the peers are not timed.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import DATA, PACIFIC, fishcast, show, timed

SCORING = DATA.parent / "referee"
YEARS = ["--from", "2014-01", "--to", "2018-12"]


def main() -> None:
    peers = {}
    if python := os.environ.get("FISHCAST_PEERS"):
        for peer in ("mlforecast", "chronos-2"):
            peers[peer] = timed(python, SCORING / "peers.py", peer, "albacore", "2014-2018", DATA)
            show(f"albacore: {peer}", peers[peer])
    with tempfile.TemporaryDirectory() as folder:
        alone = fishcast(
            PACIFIC, Path(folder, "alone"), "backtest", "--fishery", "albacore", *YEARS, "--model", "kriging"
        )
        show("albacore: kriging alone", alone, peers.get("mlforecast"), "mlforecast")
        home = Path(sys.argv[1] if sys.argv[1:] else folder)
        for fishery in ("albacore", "bigeye", "skipjack"):
            for delay in (0, 17):
                cost = fishcast(PACIFIC, home, "backtest", "--fishery", fishery, *YEARS, "--catch-delay", delay)
                against = peers.get("chronos-2") if (fishery, delay) == ("albacore", 0) else None
                show(f"{fishery}: ensemble, catch delay {delay}", cost, against, "chronos-2")
        for delay in (0, 17):
            cost = fishcast(PACIFIC.with_name("wide.toml"), home / "wide", "backtest", *YEARS, "--catch-delay", delay)
            show(f"ten more fisheries: ensemble, catch delay {delay}", cost)
        scored = {"score.py": home, "wide.py": home / "wide"}
        runs = [subprocess.run([sys.executable, SCORING / name, at / "fishcast.duckdb"]) for name, at in scored.items()]
        sys.exit(any(each.returncode for each in runs))


if __name__ == "__main__":
    main()
