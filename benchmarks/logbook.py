"""Stores and grids a simulated logbook of 10 million sets, against a plain pandas read and group-by."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from warehouse.config.project import Project
from warehouse.home import Home
from warehouse.ingest.files import register
from warehouse.ingest.sets.stage import stage_catch
from warehouse.store.database import transaction
from warehouse.store.opening import opened

ROWS = 10_000_000
YEARS = range(2005, 2025)
REPEATS = 3
FISHERY = {"catch": "logbook", "species": "ALB", "lat": (-30, 0), "lon": (165, -160), "cell_degrees": 1}
SOURCE = {
    "format": "table",
    "path": "logbook.csv",
    "columns": {"date": "date", "lat": "lat", "lon": "lon", "effort": "hooks"},
    "species": {"ALB": "albacore"},
    "effort_unit": "hooks",
    "catch_unit": "fish",
}


def write_logbook(path: Path, in_order: bool) -> None:
    chance, rows = np.random.default_rng(0), ROWS // len(YEARS)
    days = np.datetime64(f"{YEARS[0]}-01-01") + chance.integers(0, 365 * len(YEARS), ROWS).astype("m8[D]")
    with path.open("wb") as file:
        for part, dates in enumerate(np.split(np.sort(days) if in_order else days, len(YEARS))):
            sets = {
                "date": dates,
                "vessel": "SIM-" + pl.Series(chance.integers(1000, 3000, rows)).cast(pl.String),
                "lat": chance.uniform(-30, -0.01, rows).round(3),
                "lon": ((chance.uniform(165, 199.99, rows) + 180) % 360 - 180).round(3),
                "hooks": chance.integers(1500, 3500, rows),
                "albacore": chance.poisson(30, rows),
                "bigeye": chance.poisson(5, rows),
            }
            pl.DataFrame(sets).write_csv(file, include_header=part == 0)


def with_fishcast(path: Path) -> np.ndarray:
    """Unlike pandas, this also hashes the file, checks every set and commits it to the warehouse."""
    project, source = Project(catch={"logbook": SOURCE}, fishery={"albacore": FISHERY}), "catch.logbook"
    with tempfile.TemporaryDirectory() as folder, opened(home := Home(Path(folder))) as db, transaction(db):
        staged = stage_catch(db, project, "albacore", source, register(db, source, [path], "run", []), home.scratch)
    return staged.rows["effort", "catch"].to_numpy()


def with_pandas(path: Path) -> np.ndarray:
    sets = pd.read_csv(path, parse_dates=["date"])
    cells = [sets["date"].dt.to_period("M"), np.floor(sets["lat"]), np.floor(sets["lon"] % 360)]
    return sets.groupby(cells)[["hooks", "albacore"]].sum().to_numpy() / [1000, 1]


def measure(reader, path: Path) -> tuple[float, float, float, np.ndarray]:
    wall, cpu = time.perf_counter(), time.process_time()
    sums = reader(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - wall, time.process_time() - cpu, peak, sums


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    for in_order in (True, False):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "logbook.csv"
            in_fresh_process(write_logbook, path, in_order)
            print(f"{ROWS:,} rows, {path.stat().st_size / 1e6:.0f} MB, {'by date' if in_order else 'shuffled'}")
            ours, theirs = (
                min((in_fresh_process(measure, reader, path) for _ in range(REPEATS)), key=lambda run: run[0])
                for reader in (with_fishcast, with_pandas)
            )
        np.testing.assert_allclose(ours[3], theirs[3])
        for name, (wall, cpu, peak, _) in (("fishcast", ours), ("pandas", theirs)):
            print(f"  {name:9} {wall:5.2f} s, {cpu:5.2f} CPU s, {peak:5.0f} MB")
        print(f"  {theirs[0] / ours[0]:.1f}× as fast, {theirs[1] / ours[1]:.1f}× in CPU time; the sums agree")


if __name__ == "__main__":
    main()
