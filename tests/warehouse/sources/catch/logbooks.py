"""A small logbook, and the shortest way to read one."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pytest

from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.ingest.files import register
from warehouse.ingest.sets.stage import stage_catch
from warehouse.store.database import frame, transaction
from warehouse.store.opening import MIGRATIONS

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
SOURCE = "catch.source"
WORLD = {"catch": "source", "species": "ALB", "lat": (-90, 90), "lon": (-180, 180), "cell_degrees": 5}


def write(folder, rows=ROWS, name="log.csv", header=HEADER, encoding="utf-8"):
    path = folder / name
    path.write_bytes("\n".join([header, *rows, ""]).encode(encoding))
    return path


class Warehouse:
    """One catch source and its fishery, in memory. The keys amend `LOGBOOK`, unless they name another format."""

    def __init__(self, fishery=None, **keys):
        self.db = duckdb.connect()
        for step in sorted(MIGRATIONS.glob("*.sql")):
            self.db.execute(step.read_text(encoding="utf-8"))
        self.fishery, self.keys = WORLD | (fishery or {}), keys if "format" in keys else LOGBOOK | keys

    @property
    def project(self):
        return Project(catch={"source": {"path": "any"} | self.keys}, fishery={"tuna": self.fishery})

    def ingest(self, *files):
        with TemporaryDirectory() as scratch, transaction(self.db):
            hashes = register(self.db, SOURCE, files, "run", [])
            self.staged = stage_catch(self.db, self.project, "tuna", SOURCE, hashes, Path(scratch))
        return self

    @property
    def notes(self):
        return " ".join(self.staged.notes)

    @property
    def sets(self):
        return frame(self.db, "FROM private.sets ORDER BY file, line")

    @property
    def quarantine(self):
        return frame(self.db, "SELECT file, line, reason, content FROM private.quarantine ORDER BY ALL")

    @property
    def sums(self):
        """Effort and catch by period and cell centre."""
        rows = self.db.execute("SELECT period_start::VARCHAR, lat, lon, effort, catch FROM observations").fetchall()
        length = 10 if self.fishery.get("period") == "8day" else 7
        return {(start[:length], lat, lon): (effort, catch) for start, lat, lon, effort, catch in rows}


def read(*files, **keys):
    return Warehouse(**keys).ingest(*files)


def sums(*files, **keys):
    return read(*files, **keys).sums


def refusal(*files, **keys):
    with pytest.raises(Refusal) as raised:
        read(*files, **keys)
    return str(raised.value)
