"""New sets are judged by the source's other sets."""

import numpy as np
import polars as pl
import pytest

from tests.warehouse.sources.catch.logbooks import LOGBOOK, SOURCE, read
from validation.inputs import check_history

IS_RECENT = pl.col("date") >= pl.date(2019, 10, 1)
HOOKS, ALB = pl.col("hooks"), pl.col("alb")


def logbook(years=3, season=1.0):
    chance, days = np.random.default_rng(0), np.arange(f"{2020 - years}-01", "2020-01", dtype="datetime64[D]")[::2]
    sets = pl.DataFrame({"date": days, "lat": -12.5, "lon": 172.5, "hooks": chance.uniform(1500, 3000, len(days))})
    mean = np.where(sets["date"].dt.month().is_between(6, 8), 30 * season, 30)
    return sets.with_columns(vessel=pl.lit("A"), alb=chance.poisson(mean * chance.gamma(4, 1 / 4, len(days))) * 1.0)


def saved(folder, sets, name="log.csv"):
    sets.write_csv(folder / name)
    return folder / name


def refusals(warehouse):
    return " ".join(each.message for each in check_history(SOURCE, warehouse.staged.new_months) if each.refuses)


@pytest.mark.parametrize("is_apart", [False, True])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (HOOKS / 100, "effort per set is not far below"),
        (HOOKS * 10, "effort per set is not far above"),
        (ALB / 1000, "rate is not far below"),
        (ALB * 10, "rate is not far above"),
        (ALB * 0, "something was caught"),
    ],
)
def test_months_out_of_line_are_refused_by_file_until_accepted(tmp_path, fault, cause, is_apart):
    old, new = logbook().filter(~IS_RECENT), logbook().filter(IS_RECENT).with_columns(fault)
    path = saved(tmp_path, new if is_apart else pl.concat([old, new]))

    def judged(**keys):
        return refusals(read(saved(tmp_path, old, "old.csv"), **keys).ingest(path) if is_apart else read(path, **keys))

    assert f"{path}, 2019-10, ALB" in (message := judged())
    assert cause in message
    assert message.endswith('accept = ["2019-10", "2019-11", "2019-12"]')
    assert not judged(accept=["2019-10", "2019-11", "2019-12"])


@pytest.mark.parametrize("name", ["log.csv", "again.csv"])
@pytest.mark.parametrize("fault", [ALB * 1000, ALB * 0, HOOKS / 100])
def test_a_whole_export_in_other_units_is_judged_by_what_it_replaces(tmp_path, name, fault):
    warehouse = read(saved(tmp_path, logbook(1)))
    assert f"{name}, 2019-01" in refusals(warehouse.ingest(saved(tmp_path, logbook(1).with_columns(fault), name)))


def test_an_older_file_in_other_units_is_judged_by_the_months_after_it(tmp_path):
    warehouse = read(saved(tmp_path, logbook(1)))
    older = logbook(2).filter(pl.col("date").dt.year() == 2018).with_columns(HOOKS / 100)
    assert "older.csv, 2018-01" in refusals(warehouse.ingest(saved(tmp_path, older, "older.csv")))


@pytest.mark.parametrize("season", [0, 0.03, 30])
def test_a_season_that_comes_every_year_passes(tmp_path, season):
    assert not refusals(read(saved(tmp_path, logbook(season=season))))


def test_a_threefold_change_passes(tmp_path):
    sets = logbook().with_columns(pl.when(IS_RECENT).then(3 * ALB).otherwise(ALB).alias("alb"))
    assert not refusals(read(saved(tmp_path, sets)))


@pytest.mark.parametrize(
    ("column", "wild", "reason"),
    [
        ("date", pl.date(1926, 1, 21), "a date years from all others"),
        ("date", pl.date(2024, 1, 21), "a date years from all others"),
        ("alb", 9999, "catch of ALB far above all others"),
        ("hooks", 250_000, "effort far above all others"),
    ],
)
def test_a_lone_wild_set_is_quarantined_and_named_until_accepted_or_mended(tmp_path, column, wild, reason):
    sets = logbook().with_columns(pl.when(pl.row_index() == 10).then(wild).otherwise(column).alias(column))
    warehouse = read(path := saved(tmp_path, sets))
    assert f"{path}, line 12: {reason}" in warehouse.notes
    assert warehouse.quarantine["line"].to_list() == [12]
    assert warehouse.sets.height == sets.height - 1
    assert not refusals(warehouse)

    warehouse.keys = LOGBOOK | {"accept": [f"{sets['date'][10]:%Y-%m}"]}
    assert warehouse.ingest().sets.height == sets.height
    warehouse.keys = LOGBOOK
    assert warehouse.ingest().sets.height == sets.height - 1
    assert warehouse.ingest(saved(tmp_path, logbook())).sums == read(path).sums
    assert warehouse.quarantine.is_empty()


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("format", "name", "species"),
    [
        ("wcpfc", "WCPFC_L_PUBLIC_BY_YY_MM.zip", "ALB"),
        ("wcpfc", "WCPFC_S_PUBLIC_BY_YY_MM_1x1.zip", "YFT"),
        ("iattc", "PublicLLTunaBillfish.zip", "SFA"),
    ],
)
def test_real_extremes_pass(real_data, format, name, species):
    warehouse = read(real_data / "catch" / name, format=format, fishery={"species": species})
    assert not refusals(warehouse)
    assert warehouse.quarantine.is_empty()
