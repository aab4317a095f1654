"""The real command in a folder that is the user's own, under an awkward name, with a logbook in the project."""

import stat
from datetime import date

import pytest

from tests.flows.processes import without_server
from tests.flows.site import Site
from warehouse.home import Home
from warehouse.simulation.project import write_demo

PROJECT = """
[catch.log]
format = "table"
path = "log.csv"
columns = {date = "date", lat = "lat", lon = "lon", effort = "hooks"}
species = {ALB = "fish"}
effort_unit = "hooks"
catch_unit = "fish"

[index.nino]
path = "nino.csv"
column = "Niño 4"
encoding = "cp1252"

[fishery.atoll]
catch = "log"
species = "ALB"
lat = [-20, -16]
lon = [178, -178]
cell_degrees = 1
"""
OWN = ["scratch/notes.txt", "report.html", "data-docs/index.html", "downloads/a.nc", "prefect/prefect.db", "my.duckdb"]


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mode, path.parent.stat().st_mode) for path in folder}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent") / 'what? 50%20 #1 l\'été "渔场"'
    for name in OWN:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    (folder / "fishcast.toml").write_text(PROJECT, encoding="utf-8")
    (folder / "log.csv").write_text("date,lat,lon,hooks,fish\n2024-01-05,-18.2,179.4,2000,30\n")
    (folder / "nino.csv").write_text("month,Niño 3,Niño 4\n2024-01,25.5,28.5\n", encoding="cp1252")
    return folder


@pytest.fixture(scope="module")
def before(folder):
    return contents(path for path in folder.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def site(folder, before, fishcast, prefect_environment):
    """After a first run that starts its own Prefect server there, a second run, and a report."""
    fishcast("--home", ".", "ingest", cwd=folder, env=without_server(prefect_environment), umask=0o022)
    fishcast("--home", ".", "ingest", cwd=folder, umask=0o022)
    fishcast("--home", ".", "report", "--out", ".", cwd=folder, umask=0o022)
    return Site(folder / "fishcast.toml", Home(folder))


def test_the_users_own_files_are_as_they_were_and_nothing_lands_outside(site, folder, before):
    assert contents(before) == before
    assert set(folder.glob("[sdp]*/**/*")) <= set(before)
    assert list(folder.parent.iterdir()) == [folder]
    assert site.rows("SELECT status FROM runs") == [("succeeded",)] * 2
    assert site.rows("SELECT value FROM indices") == [(28.5,)]


def test_each_file_is_open_to_its_own_circle(site, folder):
    expected = {
        "warehouse.duckdb": 0o600,
        "fishcast-downloads": 0o700,
        "fishcast-prefect": 0o700,
        "fishcast-prefect/prefect.db": 0o600,
        "fishcast.duckdb": 0o440,
        "fishcast-report.html": 0o644,
        "fishcast-data-docs": 0o755,
        "fishcast-data-docs/index.html": 0o644,
    }
    assert {name: stat.S_IMODE((folder / name).stat().st_mode) for name in expected} == expected


def test_public_catch_stays_open_to_all_and_the_report_keeps_its_name(tmp_path, in_process):
    site = Site(write_demo(tmp_path / "project", date(2024, 6, 1)), Home(tmp_path / "home"))
    site.keep_only("albacore")
    for _ in range(2):
        site.ingest()
    assert stat.S_IMODE(site.home.published.stat().st_mode) == 0o444
    assert [path.name for path in site.home.folder.glob("*.html")] == ["report.html"]
