import json
import os
import shutil
import subprocess
import sys

import duckdb
import pytest
from typer.testing import CliRunner

from flows.cli.main import app
from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, add_forecast
from warehouse.config.port import Port
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.ports.sync import sync_ports
from warehouse.store.database import insert

TRIP = "plan_trip('suva', MAP {'albacore': 50, 'bigeye': 80}, 2500, 20, 8, 900"
QUERIES = [
    "SELECT rank, lat, lon, cpue FROM grounds('albacore', 1)",
    "SELECT rank, distance_nm FROM best_grounds('albacore', -18.13, 178.42, 600, 2)",
    "SELECT lat, lon, round(score, 6) FROM trade_off('albacore', MAP {'bigeye': 0.5}, 1)",
    f"SELECT lat, lon, round(value, 2) FROM {TRIP}, leaving := '2019-01-20')",
    "SELECT fishery, lead, skill, verdict FROM latest_skill",
    "SELECT count(cpue) FROM forecasts",
]
OF_A_VESSEL = [
    "SELECT cpue FROM vessel_grounds('albacore', 'Moana', 1)",
    f"SELECT round(value, 2) FROM {TRIP}, vessel := 'Moana')",
]
ASK = "import duckdb, json, sys; db = duckdb.connect(sys.argv[1], True)\n"
ASK += "print(json.dumps([db.execute(query).fetchall() for query in sys.argv[2:]]))"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder, project = tmp_path_factory.mktemp("home"), handmade.project_of({"albacore": FIJI, "bigeye": FIJI})
    with handmade.filling(folder, project) as db:
        for name in project.fishery:
            add_forecast(db, project, name)
            insert(db, "factor_effects", [{"fishery": name, "factor": "vessel", "level": "MOANA", "power": 2.0}])
        handmade.add_skill(db, "albacore", 1, 0.2)
        sync_ports(db, {"suva": Port(lat=-18.13, lon=178.42)})
    return Home(folder)


def export(home, out, *options):
    arguments = ["--home", str(home.folder), "export", "--format", "duckdb", "--out", str(out), *options]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    return out


def answers(path, queries):
    with duckdb.connect(path, read_only=True) as db:
        return [[list(row) for row in db.execute(query).fetchall()] for query in queries]


def test_the_macros_and_scores_answer_as_they_do_at_home(home, tmp_path):
    sent = shutil.move(export(home, tmp_path / "what's this?" / "out.duckdb"), tmp_path / "renamed.duckdb")
    assert answers(sent, QUERIES) == answers(home.published, QUERIES)
    assert all(answers(sent, QUERIES))
    assert answers(sent, ["FROM duckdb_columns() WHERE NOT internal AND coalesce(comment, '') = ''"]) == [[]]
    for query in OF_A_VESSEL:
        with pytest.raises(duckdb.Error, match="an export knows no vessels"):
            answers(sent, [query])


@pytest.mark.skipif("FISHCAST_OLD_DUCKDB" not in os.environ, reason="needs a folder with DuckDB 1.x in it")
def test_an_old_client_gets_the_same_answers(home, tmp_path):
    environment = os.environ | {"PYTHONPATH": os.environ["FISHCAST_OLD_DUCKDB"]}
    for path, queries in ((export(home, tmp_path / "out.duckdb"), QUERIES), (home.published, QUERIES + OF_A_VESSEL)):
        printed = subprocess.check_output([sys.executable, "-c", ASK, path, *queries], env=environment)
        assert json.loads(printed) == answers(path, queries)


def test_an_earlier_export_is_replaced_and_leaves_nothing_of_another_fishery(home, tmp_path):
    path = export(home, tmp_path / "fishcast.duckdb")
    assert b"bigeye" in path.read_bytes()
    assert b"bigeye" not in export(home, path, "--fishery", "albacore").read_bytes()


def test_no_other_database_is_overwritten(home, tmp_path):
    own, added_to = tmp_path / "own.duckdb", export(home, tmp_path / "added.duckdb")
    for path in (own, added_to):
        with duckdb.connect(path) as db:
            db.execute("CREATE TABLE invoices AS SELECT 1")
    (link := tmp_path / "link.duckdb").symlink_to(home.published)
    for path in (own, added_to, link, home.published, home.warehouse):
        before = path.read_bytes()
        with pytest.raises(Refusal, match="never overwritten"):
            export(home, path)
        assert path.read_bytes() == before


def test_forecasts_that_were_never_screened_do_not_leave(tmp_path):
    project = handmade.project_of({"albacore": FIJI})
    with handmade.filling(tmp_path, project) as db:
        add_forecast(db, project, "albacore")
        db.execute("UPDATE forecast_sets SET is_screened = DEFAULT")
    with pytest.raises(Refusal, match="run `fishcast ingest` first"):
        export(Home(tmp_path), tmp_path / "out.duckdb")
