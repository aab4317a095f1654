"""A small logbook, and the shortest way to read one."""

import pytest

from warehouse.config.catch import CatchSource
from warehouse.config.fishery import Fishery
from warehouse.errors import Refusal
from warehouse.sources.catch.reader import read_catch

HEADER = "date,vessel,lat,lon,hooks,alb"
ROWS = [
    "2019-07-01,Aïda,-12.5,172.25,2400,30",
    "2019-07-25,Aïda,-13.125,174.5,1600,12.5",
    "2019-07-30,Lagoon,-20.5,-179.5,2500,0",
    "2019-08-03,Lagoon,-20.5,-170.75,3100,1210",
]
SUMS = {
    ("2019-07", -12.5, 172.5): (4.0, 42.5),
    ("2019-07", -22.5, -177.5): (2.5, 0.0),
    ("2019-08", -22.5, -172.5): (3.1, 1210.0),
}
LOGBOOK = {
    "format": "table",
    "columns": {"date": "date", "lat": "lat", "lon": "lon", "effort": "hooks"},
    "species": {"ALB": "alb"},
    "effort_unit": "hooks",
    "catch_unit": "fish",
}
WORLD = {"catch": "source", "species": "ALB", "lat": (-90, 90), "lon": (-180, 180), "cell_degrees": 5}


def write(folder, rows=ROWS, name="log.csv", header=HEADER, encoding="utf-8"):
    path = folder / name
    path.write_bytes("\n".join([header, *rows, ""]).encode(encoding))
    return path


def read(*files, fishery=None, **keys):
    """The keys amend `LOGBOOK`, unless they name another format."""
    source = CatchSource(path=str(files[0]), **(keys if "format" in keys else LOGBOOK | keys))
    return read_catch(files, source, {"tuna": Fishery(**WORLD | (fishery or {}))})


def sums(*files, fishery=None, **keys):
    """Effort and catch by period and cell centre."""
    observations = read(*files, fishery=fishery, **keys).observations["tuna"]
    fishery = Fishery(**WORLD | (fishery or {}))
    rows = observations.join(fishery.grid.centres(), "cell").select("period", "lat", "lon", "effort", "catch").rows()
    return {(fishery.calendar.name(period), lat, lon): (effort, catch) for period, lat, lon, effort, catch in rows}


def refusal(*files, **keys):
    with pytest.raises(Refusal) as raised:
        read(*files, **keys)
    return str(raised.value)
