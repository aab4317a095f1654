"""A simulated fleet's logbook and its project."""

import numpy as np
import polars as pl

PROJECT = """
simulated = true

[catch.fleet]
format = "table"
path = "log.csv"
columns = { date = "date", lat = "lat", lon = "lon", effort = "hooks" }
species = { ALB = "fish" }
effort_unit = "hooks"
catch_unit = "fish"

[fishery.tuna]
catch = "fleet"
species = "ALB"
lat = [-30, -24]
lon = [177, -177]
cell_degrees = 1
leads = 2
"""
SUPPORT = """support = ["public"]

[catch.public]
format = "table"
path = "public.csv"
columns = { year = "year", month = "month", lat = "lat", lon = "lon", effort = "hooks" }
species = { ALB = "fish" }
effort_unit = "hooks"
catch_unit = "fish"
position = "south-west"
cell_degrees = 5
"""
DATE = pl.col("date")


def density(lat, lon):
    return 4 + 2 * np.floor(lat + 30) + np.floor(lon - 177)


def logbook(joining="2023-01-01", seed=0):
    """Ten like boats fish everywhere. Two that catch twice as much join them, and fish only the worst corner."""
    chance = np.random.default_rng(seed)
    days = np.arange("2021-01-01", "2024-07-01", dtype="datetime64[D]").repeat(12)
    boat = np.arange(len(days)) % 12
    lat, lon = (start + chance.uniform(0, np.where(boat < 10, 5.99, 1.99)) for start in (-30, 177))
    fish = chance.poisson(2 * density(lat, lon) * np.where(boat < 10, 1, 2) * chance.gamma(6, 1 / 6, len(days)))
    sets = {"date": days, "vessel": np.char.mod("Boat %d", boat), "lat": lat, "lon": lon, "hooks": 2000, "fish": fish}
    return pl.DataFrame(sets).filter((boat < 10) | (days >= np.datetime64(joining)))


def write(site, sets):
    sets.write_csv(site.config.with_name("log.csv"))
