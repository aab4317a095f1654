"""A first run on simulated logbooks of 500 vessels, with 100,000 and with a million sets."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from benchmarks.measure import fishcast, show

VESSELS = 500
PROJECT = """
simulated = true

[catch.fleet]
format = "table"
path = "logbook.parquet"
columns = { date = "date", lat = "lat", lon = "lon", effort = "hooks" }
species = { ALB = "fish" }
factors = ["gear"]
effort_unit = "hooks"
catch_unit = "fish"

[fishery.albacore]
catch = "fleet"
species = "ALB"
lat = [-30, -5]
lon = [-170, -140]
cell_degrees = 1
"""


def write_logbook(path: Path, sets: int) -> np.ndarray:
    """Returns each vessel's true power."""
    chance = np.random.default_rng(0)
    power, vessel, gear = chance.lognormal(0, 0.3, VESSELS), *chance.integers(0, [[VESSELS], [4]], (2, sets))
    day = np.sort(chance.integers(0, 3653, sets))
    lat = -30 + (vessel / 20 + chance.normal(0, 4, sets)) % 24.9
    lon, hooks = chance.uniform(-170, -140.1, sets), chance.integers(1500, 3500, sets)
    density = 8 + 5 * np.sin(lat / 4 + day / 58.1) + 2 * np.cos(lon / 5)
    fish = chance.poisson(hooks / 1000 * density * power[vessel] * 1.1**gear * chance.gamma(4, 1 / 4, sets))
    columns = {
        "date": np.datetime64("2014-01-01") + (day - 1).astype("m8[D]"),
        "vessel": np.char.mod("SIM%03d", vessel),
        "gear": gear,
    }
    pl.DataFrame(columns | {"lat": lat, "lon": lon, "hooks": hooks, "fish": fish}).write_parquet(path)
    return power


def main() -> None:
    smaller = None
    for sets in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            config, home = Path(folder, "fishcast.toml"), Path(folder, "home")
            config.write_text(PROJECT)
            power = write_logbook(Path(folder, "logbook.parquet"), sets)
            cost = fishcast(config, home, "run", "--issue", "2024-01")
            show(f"{sets:,} sets", cost, smaller, "a tenth of them")
            with duckdb.connect(home / "fishcast.duckdb", read_only=True) as db:
                found = db.sql("FROM factor_effects WHERE factor = 'vessel' ORDER BY level").pl()
        truth, smaller = power / power.mean(), cost
        inside = ((found["effect_low"].to_numpy() < truth) & (truth < found["effect_high"].to_numpy())).mean()
        print(f"  the vessels' 90% intervals hold {inside:.0%} of their true effects")


if __name__ == "__main__":
    main()
