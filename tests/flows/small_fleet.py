"""Three boats' logbooks, each in a file of its name, and a monthly and an 8-day fishery over them."""

import numpy as np
import polars as pl

from tests.flows.site import Site
from warehouse.home import Home

BOATS = ("Moana", "Vatuira", "Yasawa")
PROJECT = """
[catch.fleet]
format = "table"
path = "logs/*.csv"
columns = { date = "date", lat = "lat", lon = "lon", effort = "hooks", vessel = "vessel" }
species = { ALB = "fish" }
effort_unit = "hooks"
catch_unit = "fish"
max_age_months = 6
"""
FISHERY = """
[fishery.{}]
period = "{}"
catch = "fleet"
species = "ALB"
lat = [-30, -27]
lon = [177, 180]
cell_degrees = 1
leads = 1
"""


def site_in(folder):
    (folder / "logs").mkdir()
    chance, days = np.random.default_rng(0), np.arange("2023-01-01", "2024-07-01", dtype="datetime64[D]")
    for boat in BOATS:
        lat, lon = (start + chance.uniform(0, 1.99, len(days)) for start in (-30, 177))
        sets = {"date": days, "lat": lat, "lon": lon, "hooks": 2000, "fish": chance.poisson(30, len(days))}
        pl.DataFrame(sets | {"vessel": boat}).write_csv(folder / "logs" / f"{boat}.csv")
    (folder / "fishcast.toml").write_text(PROJECT + FISHERY.format("tuna", "month") + FISHERY.format("weekly", "8day"))
    return Site(folder / "fishcast.toml", Home(folder / "home"))
