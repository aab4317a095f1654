"""Distances by sea, `plan_trip` and its exports, for three invented fisheries of 240 cells and of 96,000."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import fishcast, show
from tests.warehouse import handmade
from warehouse.config.port import Port
from warehouse.ports.sync import sync_ports

TRIP = "FROM plan_trip('suva', MAP {'a': 3, 'b': 6, 'c': 9}, 2500, 40, 8, 1800)"


def fill(home: Path, degrees: float) -> None:
    box = {"lat": (-50, 10), "lon": (140, 240), "cell_degrees": degrees}
    project = handmade.project_of(dict.fromkeys("abc", box))
    print(f"{project.fishery['a'].grid.size:,} cells each, 6 leads")
    with handmade.filling(home, project) as db:
        for name in project.fishery:
            handmade.add_forecast(db, project, name, leads=6)
        for work in ("distances from a new port", "the same, unchanged"):
            began = time.process_time()
            sync_ports(db, {"suva": Port(lat=-18.13, lon=178.42)})
            print(f"{work:52} {time.process_time() - began:7.3f} s of CPU", flush=True)


def main() -> None:
    for degrees in (5, 0.25):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            # A command's peak memory starts from that of the process that started it.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, home, degrees).result()
            for work, arguments in {
                "plan_trip": ["sql", f"{TRIP} LIMIT 10"],
                "gpx of the top grounds": ["export", "--format", "gpx", "--out", home],
                "gpx of a trip": ["export", "--format", "gpx", "--out", home, "--grounds", TRIP],
                "duckdb": ["export", "--format", "duckdb", "--out", home],
            }.items():
                show(work, fishcast(home / "unread.toml", home, *arguments, repeats=3))


if __name__ == "__main__":
    main()
