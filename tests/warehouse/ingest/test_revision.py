"""One file that is written again and again."""

import shutil
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.catch.logbooks import HEADER, SOURCE, read, sums, write
from warehouse.ingest.definition import define
from warehouse.ingest.forgetting import ALWAYS, forget

DAYS = [date(2019, 1, 1) + timedelta(4 * n) for n in range(30)]
LOG = [f"{day},{'ABC'[boat]},-1{boat}.{n},172.5,2000,{10 + n}" for n, day in enumerate(DAYS) for boat in range(3)]
BY_VESSEL = sorted(LOG, key=lambda row: row[11])


def after(folder, *versions, header=HEADER):
    warehouse = read(write(folder, versions[0], header=header))
    for rows in versions[1:]:
        warehouse.ingest(write(folder, rows, header=header))
    return warehouse


def fresh(folder, rows):
    return sums(write(folder, rows, "fresh.csv"))


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.sampled_from([LOG, BY_VESSEL, LOG[::-1]]) | st.permutations(LOG), st.integers(150, 3000), st.booleans())
def test_a_file_cut_anywhere_loses_nothing(tmp_path_factory, rows, size, is_renamed):
    folder = tmp_path_factory.mktemp("log")
    warehouse = read(path := write(folder, rows))
    before, cut = warehouse.sums, folder / "new.csv" if is_renamed else path
    cut.write_bytes(path.read_bytes()[:size])
    assert warehouse.ingest(cut).sums == before


def test_a_figure_cut_in_half_is_no_correction(tmp_path):
    warehouse = read(path := write(tmp_path, LOG))
    path.write_text("\n".join([HEADER, *LOG[:20]])[:-1])
    assert warehouse.ingest(path).sums == fresh(tmp_path, LOG)
    assert "line 21: the file seems to be cut short" in warehouse.notes
    assert "lacks 71 sets" in warehouse.notes


@pytest.mark.parametrize(
    "versions",
    [
        (LOG[:40], LOG[40:]),
        (LOG[:50], LOG[20:70], LOG[45:]),
        (LOG[:10] + LOG[11:60], [LOG[10], *LOG[60:]]),
        (LOG[:60], [LOG[10], *LOG[60:]]),
        (BY_VESSEL[:30], BY_VESSEL[30:]),
        (LOG, LOG[:30], LOG[:50], [], LOG),
    ],
    ids=["following", "rolling", "a late entry", "an old row repeated", "other vessels", "cut and mended"],
)
def test_exports_that_overwrite_each_other_add_up(tmp_path, versions):
    assert after(tmp_path, *versions).sums == fresh(tmp_path, LOG)


@pytest.mark.parametrize(
    "revised",
    [
        [*LOG[:40], *LOG[41:]],
        [*LOG[:40], LOG[40] + "0", *LOG[41:]],
        [*LOG[:-1], LOG[-1].replace("172.5,2000", "177.5,2100")],
        [LOG[0].replace("2019-01", "2019-02"), *LOG[1:]],
        [row.replace("172.5,2000", "178.5,1900") for row in LOG],
        [row.replace(",A,", ",Aida,") for row in LOG],
    ],
    ids=["deleted", "corrected", "last row moved", "first date mended", "all rewritten", "vessel renamed"],
)
def test_a_revised_file_gives_what_it_would_alone(tmp_path, revised):
    assert after(tmp_path, LOG, revised).sums == fresh(tmp_path, revised)


def test_a_revised_file_replaces_only_its_span(tmp_path):
    february = [row.replace("172.5", "177.5") + "1" for row in LOG if row.startswith("2019-02")]
    others = [row for row in LOG if not row.startswith("2019-02")]
    assert after(tmp_path, LOG, february).sums == fresh(tmp_path, others + february)


def test_a_moved_file_is_not_read_again(tmp_path):
    warehouse = read(path := write(tmp_path, LOG))
    moved = shutil.move(path, tmp_path / "moved.csv")
    assert warehouse.ingest(moved).staged is None
    assert set(warehouse.sets["file"]) == {str(moved)}


def forgetting(warehouse, file=None, span=ALWAYS):
    define(warehouse.db, warehouse.project, "tuna")
    forget(warehouse.db, warehouse.project, SOURCE, file, span, "run")
    return warehouse


def test_forgetting_a_file_brings_back_what_it_had_replaced(tmp_path):
    wrong = [row + "0" for row in LOG[30:]]
    warehouse = read(write(tmp_path, LOG[:60], "a.csv")).ingest(write(tmp_path, wrong, "b.csv"))
    assert forgetting(warehouse, "b.csv").ingest().sums == fresh(tmp_path, LOG[:60])


def test_a_forgotten_span_stays_out_while_its_file_is_unchanged(tmp_path):
    warehouse = forgetting(read(path := write(tmp_path, LOG)), span=(date(2019, 2, 1), date(2019, 2, 28)))
    assert warehouse.ingest(path).sets.height == sum(not row.startswith("2019-02") for row in LOG)
    assert forgetting(warehouse, str(path)).ingest(path).sums == fresh(tmp_path, LOG)
