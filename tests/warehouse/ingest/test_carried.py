"""A warehouse from before sets were kept has only sums, which must outlive its files."""

import hashlib

import duckdb
import pytest

from tests.warehouse.ingest.test_revision import LOG
from tests.warehouse.sources.catch.logbooks import SOURCE, Warehouse, read, sums, write
from warehouse.ingest.definition import define
from warehouse.store.database import insert, select
from warehouse.store.opening import MIGRATIONS

EXPORTS = {"1.csv": LOG[:30], "2.csv": LOG[30:51], "3.csv": LOG[51:60]}  # they end in the middle of March


@pytest.fixture
def files(tmp_path):
    return [write(tmp_path, rows, name) for name, rows in EXPORTS.items()]


@pytest.fixture
def migrated(files):
    model, warehouse = read(*files), Warehouse()
    define(model.db, model.project, "tuna", model.staged.unit)
    first, *later = (step.read_text(encoding="utf-8") for step in sorted(MIGRATIONS.glob("*.sql")))
    warehouse.db = db = duckdb.connect().execute(first)
    for table in ("fisheries", "observations"):
        insert(db, table, select(model.db, table).select(db.table(table).columns))
    held = [{"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()} for path in files]
    insert(db, "private.absorbed", held, fishery="tuna", source=SOURCE, layer="cells", settings="old")
    db.execute(";".join(later))
    return warehouse


@pytest.mark.parametrize("left", [[], [2], [0], [0, 1, 2]], ids=str)
def test_observations_stay_whichever_files_are_left_and_later_exports_add_to_them(migrated, files, tmp_path, left):
    before, left = migrated.sums, [files[place] for place in left]
    assert migrated.ingest(*left).sums == before
    assert migrated.ingest(*left, write(tmp_path, LOG[60:], "4.csv")).sums == sums(write(tmp_path, LOG))
    assert select(migrated.db, "private.carried").is_empty() == (len(left) == 3)


@pytest.mark.parametrize("start", [0, 40, 45])
def test_an_export_that_repeats_them_is_not_counted_twice(migrated, tmp_path, start):
    assert migrated.ingest(write(tmp_path, LOG[start:], "all.csv")).sums == sums(write(tmp_path, LOG))


def test_they_fill_coarser_cells_and_are_kept_for_later_when_cells_are_finer(migrated, files):
    migrated.fishery["cell_degrees"] = 1
    assert migrated.ingest().sums == {}
    assert "do not fit these cells" in migrated.notes
    migrated.fishery["cell_degrees"] = 10
    assert migrated.ingest().sums == sums(*files, fishery={"cell_degrees": 10})
