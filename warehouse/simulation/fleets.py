"""The simulated fleets' catch: longline catch as WCPFC publishes it, and a squid logbook."""

import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from warehouse.grid import Grid
from warehouse.simulation.ocean import FIRST_YEAR, Ocean, months_since_start

LONGLINE_GROUNDS = Grid.over((-30, 0), (165, -160), 5)
SQUID_GROUNDS = Grid.over((40, 44), (152, 157), 0.5)
TONNES_PER_FISH = {"ALB": 0.016, "BET": 0.038}
FISHED_SHARE = 0.92
WITHHELD_BELOW_HOOKS = 25_000
SQUID_VESSELS = 16
NEWCOMERS, JOINED = 2, 2021


def write_catch(folder: Path, ocean: Ocean, last: date) -> None:
    years = range(FIRST_YEAR, last.year + 1)

    longline = pl.concat(_longline_year(ocean, year) for year in years)
    longline = longline.filter((pl.col("YY") < last.year) | (pl.col("MM") <= last.month))
    with zipfile.ZipFile(folder / "SIMULATED_L_PUBLIC_BY_YY_MM.zip", "w") as archive:
        text = longline.write_csv(quote_style="always", line_terminator="\r\n")
        archive.writestr(zipfile.ZipInfo("SIMULATED_L_PUBLIC_BY_YY_MM.csv"), text, zipfile.ZIP_DEFLATED)

    logbook = pl.concat(_squid_season(ocean, year) for year in years)
    logbook.filter(pl.col("date").dt.month_start() <= last).write_csv(folder / "simulated_squid_logbook.csv")


def _longline_year(ocean: Ocean, year: int) -> pl.DataFrame:
    chance, grid = ocean.chance("longline", year), LONGLINE_GROUNDS
    month, lat, lon = (axis.ravel() for axis in np.meshgrid(np.arange(1, 13), grid.lats, grid.lons, indexing="ij"))
    time = (year - FIRST_YEAR) * 12 + month - 0.5
    near_port = np.exp(-np.hypot(lat + 18, lon - 178) / 15)
    hooks = (350_000 * near_port * chance.lognormal(0, 0.7, len(time))).round()
    hooks[hooks < WITHHELD_BELOW_HOOKS] = 0

    south, west = (lat - 2.5).astype(int), (lon - 2.5).astype(int)
    columns = {
        "YY": np.full(len(time), year),
        "MM": month,
        "LAT5": np.char.mod("%02dS", -south),
        "LON5": np.where(west < 180, np.char.mod("%03dE", west), np.char.mod("%03dW", 360 - west)),
        "HHOOKS": hooks / 100,
    }
    for species, weight in TONNES_PER_FISH.items():
        fish = chance.poisson(hooks / 1000 * ocean.fish(species, time, lat, lon) * chance.gamma(16, 1 / 16, len(time)))
        columns |= {f"{species}_C": (fish * weight).round(3), f"{species}_N": fish}
    return pl.DataFrame(columns).filter(chance.random(len(time)) < FISHED_SHARE)


def _squid_season(ocean: Ocean, year: int) -> pl.DataFrame:
    chance, grid = ocean.chance("squid", year), SQUID_GROUNDS
    days = np.arange(f"{year}-07", f"{year}-12", dtype="datetime64[D]").repeat(SQUID_VESSELS)
    vessel = np.arange(len(days)) % SQUID_VESSELS
    # The most powerful boats join late and keep to the north, which nominal CPUE then takes for better water.
    is_newcomer = vessel >= SQUID_VESSELS - NEWCOMERS
    south = np.where(is_newcomer, grid.north - 1, grid.south)
    lat = chance.uniform(south, grid.north - 0.01).round(2)
    lon = chance.uniform(grid.west, grid.east - 0.01, len(days)).round(2)
    has_leds = vessel % 2 * (year >= FIRST_YEAR + vessel // 2) > 0
    power = np.where(is_newcomer, 2, 0.75 + vessel / 26) * np.where(has_leds, 1.2, 1)
    tonnes = power * ocean.fish("OFJ", months_since_start(days), lat, lon) * chance.gamma(5, 1 / 5, len(days))
    sets = {"date": days, "vessel": np.char.mod("SIMULATED-%02d", vessel + 1)}
    sets |= {"lamps": np.where(has_leds, "LED", "halide"), "lat": lat, "lon": lon}
    return pl.DataFrame(sets | {"days": 1, "squid_tonnes": tonnes.round(2)}).filter(~is_newcomer | (year >= JOINED))
