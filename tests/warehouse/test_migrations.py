"""Opening a warehouse: numbered, transactional migrations from the first version, and refusals that change nothing."""

import shutil
from pathlib import Path

import duckdb
import pytest

from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.store.opening import MIGRATIONS, opened, schema_version
from warehouse.store.publish import publish
from warehouse.store.reading import published

NEWEST = len(list(MIGRATIONS.glob("*.sql")))
FORECASTS = "SELECT fishery, model, issued, lead, lat, lon, cpue FROM forecasts ORDER BY ALL"
COLUMNS = "SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal ORDER BY ALL"


@pytest.fixture
def home(tmp_path):
    """Holds a warehouse as the first release wrote it."""
    with duckdb.connect(Home(tmp_path).warehouse) as db:
        db.execute(Path(__file__).with_name("first_version.sql").read_text(encoding="utf-8"))
    return Home(tmp_path)


@pytest.fixture
def with_steps(tmp_path):
    def with_steps(*steps):
        folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations", dirs_exist_ok=True)
        for number, step in enumerate(steps, NEWEST + 1):
            (folder / f"{number:03}_step.sql").write_text(step)
        return folder

    return with_steps


def rows(home, query):
    with duckdb.connect(home.warehouse, read_only=True) as db:
        return db.execute(query).fetchall()


def test_the_steps_are_numbered_from_one_with_no_gap():
    numbers = [step.name[:4] for step in sorted(MIGRATIONS.glob("*.sql"))]
    assert numbers == [f"{number:03}_" for number in range(1, NEWEST + 1)]


def test_the_first_version_becomes_todays_schema_and_publishes_its_forecasts(home, tmp_path):
    """This fails if a released step is edited: add a new one instead."""
    forecasts = rows(home, FORECASTS)
    with opened(home) as db, opened(Home(tmp_path / "new")) as new:
        assert schema_version(db) == NEWEST
        assert db.execute(COLUMNS).fetchall() == new.execute(COLUMNS).fetchall()
        publish(db, home)
    with published(home) as snapshot:
        assert snapshot.execute(FORECASTS).fetchall() == forecasts
        assert snapshot.execute("FROM latest_forecasts").fetchall()


def test_a_stored_fit_is_kept_and_can_be_read_without_unpacking_the_others(home):
    fit = bytes(range(256)) * 4000
    with duckdb.connect(home.warehouse) as db:
        db.execute("INSERT INTO private.model_states VALUES ('old', ?, NULL)", [fit])
    with opened(home):
        pass
    assert rows(home, "SELECT state FROM private.model_states WHERE model_id = 'old'") == [(fit,)]
    storage = "SELECT DISTINCT compression FROM pragma_storage_info('private.model_states') WHERE segment_type = 'BLOB'"
    assert rows(home, storage) == [("Uncompressed",)]


def test_each_step_runs_once_and_a_failed_one_leaves_no_trace(home, with_steps):
    forecasts, first = rows(home, FORECASTS), "CREATE TABLE notes AS SELECT 'first' AS note"
    broken = "DELETE FROM forecasts; ALTER TABLE runs ADD COLUMN host VARCHAR; FROM no_such_table"
    with pytest.raises(Refusal, match=rf"{NEWEST + 2:03}_step.sql"), opened(home, with_steps(first, broken)):
        pass
    assert rows(home, "FROM schema_version") == [(NEWEST + 1,)]
    assert rows(home, FORECASTS) == forecasts
    assert "host" not in {column for _, _, column, _ in rows(home, COLUMNS)}

    for _ in range(2):
        with opened(home, with_steps(first, "INSERT INTO notes VALUES ('second')")) as db:
            assert db.execute("FROM notes").fetchall() == [("first",), ("second",)]


@pytest.mark.parametrize("has_log", [False, True])
def test_a_newer_warehouse_is_refused_untouched(home, has_log):
    with duckdb.connect(home.warehouse) as db:
        db.execute("PRAGMA disable_checkpoint_on_shutdown" if has_log else "PRAGMA enable_checkpoint_on_shutdown")
        db.execute("UPDATE schema_version SET version = ?", [NEWEST + 1])
    before = {path.name: path.read_bytes() for path in home.folder.iterdir()}
    assert len(before) == 1 + has_log
    with pytest.raises(Refusal, match="upgrade fishcast"), opened(home):
        pass
    assert {path.name: path.read_bytes() for path in home.folder.iterdir()} == before


def test_a_damaged_warehouse_is_refused_untouched(home):
    home.warehouse.write_bytes(b"not a database" * 1000)
    with pytest.raises(Refusal, match="cannot be opened"), opened(home):
        pass
    assert home.warehouse.read_bytes() == b"not a database" * 1000


def test_a_lost_warehouse_is_not_replaced_by_an_empty_one(home):
    with opened(home) as db:
        publish(db, home)
    home.warehouse.unlink()
    with pytest.raises(Refusal, match="restore the warehouse"), opened(home):
        pass
    assert not home.warehouse.exists()
