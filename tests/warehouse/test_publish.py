from datetime import date

import duckdb
import polars as pl
import pytest

from warehouse.home import Home
from warehouse.store.database import insert
from warehouse.store.forecasts import ForecastSet, store_backtest, store_forecasts
from warehouse.store.opening import opened
from warehouse.store.publish import ARCHIVES, publish
from warehouse.store.reading import published

JANUARY, FEBRUARY = date(2020, 1, 1), date(2020, 2, 1)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "it's a home")


def write(db, store, issued, cpue, kind="replay", targets=(FEBRUARY,)):
    rows = pl.DataFrame({"target_start": targets}).with_columns(issued=issued, lead=1, lat=2.5, lon=2.5, cpue=cpue)
    store(db, ForecastSet("tuna", "kriging", issued, kind, 0, "run", str(cpue)), "model", rows)


def test_a_snapshot_built_on_the_last_one_equals_the_warehouse(home):
    with opened(home) as db:
        for issued, cpue, targets in [
            (JANUARY, 1, [JANUARY, FEBRUARY]),
            (FEBRUARY, 2, [FEBRUARY]),
            (JANUARY, 3, [JANUARY]),
        ]:
            write(db, store_forecasts, issued, cpue, targets=targets)
            write(db, store_backtest, issued, cpue, "backtest", targets)
            publish(db, home)
            with published(home) as snapshot:
                for query in (f"FROM {table} ORDER BY ALL" for table in ARCHIVES):
                    assert snapshot.execute(query).fetchall() == db.execute(query).fetchall()
        assert db.execute("SELECT cpue FROM forecast_history").fetchall() == [(1,), (1,)]
        assert db.execute("SELECT cpue FROM backtests ORDER BY 1").fetchall() == [(1,), (2,), (3,)]


def test_a_snapshot_that_someone_edited_is_not_built_on(home):
    with opened(home) as db:
        write(db, store_forecasts, JANUARY, 1)
        publish(db, home)
        home.published.chmod(0o644)
        with duckdb.connect(home.published) as editor:
            editor.execute("UPDATE forecasts SET cpue = 99")
        publish(db, home)
    with published(home) as snapshot:
        assert snapshot.execute("SELECT cpue FROM forecasts").fetchall() == [(1,)]


def test_private_rows_never_reach_the_published_bytes(home):
    with opened(home) as db:
        insert(db, "private.quarantine", [{"content": "SECRET-SPOT"}])
        insert(db, "runs", [{"message": "PUBLIC-WORD"}])
        publish(db, home)
    content = home.published.read_bytes()
    assert b"PUBLIC-WORD" in content
    assert b"SECRET-SPOT" not in content
