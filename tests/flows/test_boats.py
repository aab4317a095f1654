"""A simulated fleet's logbook through the real flows: better boats, part of a month, and coarse public support."""

from datetime import date

import duckdb
import numpy as np
import polars as pl
import pytest

from flows.forget import forget_flow
from tests.flows.boats import DATE, PROJECT, SUPPORT, density, logbook, write

CORNER = "lat < -28 AND lon BETWEEN 177 AND 179"
MAP = "SELECT cpue FROM latest_forecasts WHERE lead = 1 ORDER BY lat, (lon + 360) % 360"


def corner_over_its_worth(cpue):
    """The forecast over the true density, in the corner and beside the other cells."""
    ratio = np.reshape(cpue, (6, 6)) / density(*np.mgrid[-30:-24, 177:183])
    return ratio[:2, :2].mean() / ((ratio.sum() - ratio[:2, :2].sum()) / 32)


def test_better_boats_are_not_better_water(fleet):
    write(fleet, logbook())
    fleet.run()
    assert corner_over_its_worth(fleet.rows(MAP)) == pytest.approx(1, abs=0.1)

    effects = dict(fleet.rows("SELECT level, [effect_low, effect, effect_high] FROM factor_effects"))
    assert effects["BOAT11"][1] / effects["BOAT3"][1] == pytest.approx(2, rel=0.1)
    assert all(low < effect < high < 1.3 * low for low, effect, high in effects.values())
    for boat, power in (("boat-3", 1), ("Boat 11", 2)):
        best = fleet.value("SELECT cpue FROM vessel_grounds('tuna', ?, 1) WHERE (lat, lon) = (-24.5, -177.5)", boat)
        assert best == pytest.approx(19 * power, rel=0.12)
    with pytest.raises(duckdb.Error, match="has no vessel Nobody"):
        fleet.rows("FROM vessel_grounds('tuna', 'Nobody', 1)")

    rise = f"""SELECT avg(COLUMNS(['cpue', 'standardised_cpue'])) FILTER (year(period_start) = 2023)
                    / avg(COLUMNS(['cpue', 'standardised_cpue'])) FILTER (year(period_start) < 2023)
               FROM observations WHERE {CORNER}"""
    ((nominal, standardised),) = fleet.rows(rise)
    assert nominal > 1.5 and standardised == pytest.approx(1, abs=0.07)
    index = np.array(fleet.rows("SELECT standardised_low, standardised_cpue, standardised_high FROM abundance_index"))
    assert index.shape == (4, 3) and np.ptp(index[:, 1]) < 0.04 * index.mean() and (np.diff(index) > 0).all()
    assert "BOAT" not in fleet.home.report.read_text()

    fleet.edit('effort_unit = "hooks"', 'effort_unit = "hooks"\nfactors = []')
    fleet.run()
    assert corner_over_its_worth(fleet.rows(MAP)) > 1.4
    assert fleet.rows("FROM factor_effects UNION ALL BY NAME FROM observations WHERE cpue <> standardised_cpue") == []


def test_boats_that_join_during_a_backtest_are_neither_skill_nor_error(fleet):
    write(fleet, logbook(joining="2023-04-01"))
    fleet.backtest("2023-02", "2023-12")
    last = "SELECT cpue FROM backtests WHERE model = 'ensemble' AND lead = 1 AND target_start = '2023-12-01'"
    assert corner_over_its_worth(fleet.rows(f"{last} ORDER BY lat, (lon + 360) % 360")) == pytest.approx(1, abs=0.1)
    assert fleet.value("SELECT max(abs(bias - 1)) FROM skill WHERE model IN ('ensemble', 'climatology')") < 0.03
    assert fleet.value("SELECT avg(all_caught / all_forecast) FROM recent_outcomes") == pytest.approx(1, abs=0.03)


def test_a_boat_that_only_fished_alone_is_marked_and_a_repeated_factor_counts_once(fleet, capsys):
    is_newcomer = pl.col("vessel").is_in(["Boat 10", "Boat 11"])
    in_corner = (pl.col("lat") < -28) & (pl.col("lon") < 179)
    write(fleet, logbook().filter(is_newcomer | ~in_corner).rename({"vessel": "Boat name"}))
    fleet.edit('effort_unit = "hooks"', 'effort_unit = "hooks"\nfactors = ["Boat name"]')
    fleet.ingest()
    assert fleet.rows("SELECT level FROM factor_effects WHERE NOT is_comparable") == [("BOAT10",), ("BOAT11",)]
    assert "2 of the values of vessel never fished in the same cell" in capsys.readouterr().err
    assert fleet.rows("SELECT DISTINCT factor FROM factor_effects") == [("vessel",)]

    forget_flow(str(fleet.config), str(fleet.home.folder), "catch.fleet", first="2023-01", last="2024-12")
    assert fleet.value("SELECT count(*) FROM factor_effects") == 10


def test_a_run_reads_the_sets_before_its_day_and_is_scored_on_the_rest(fleet):
    sets, day = logbook(), date(2024, 6, 16)
    boom = pl.when(date(2024, 6, 1) <= DATE, pl.col("lat") > -27).then(2).otherwise(1)
    write(fleet, sets := sets.with_columns(pl.col("fish") * boom))
    fleet.run("2024-06")
    blind = np.array(fleet.rows(MAP))
    fleet.run(str(day))
    informed = np.array(fleet.rows(MAP))
    assert (informed / blind)[24:].mean() > 1.05 * (informed / blind)[:12].mean()

    later = sets.filter(day <= DATE).group_by(pl.col("lat").floor(), pl.col("lon").floor())
    later = later.agg(rate=1000 * pl.col("fish").sum() / pl.col("hooks").sum())["rate"]
    assert fleet.value("SELECT list(cpue ORDER BY cpue) FROM later_observations") == pytest.approx(sorted(later))
    caught = fleet.value("SELECT all_caught FROM recent_outcomes WHERE lead = 1 AND kind = 'replay'")
    assert caught == pytest.approx(fleet.value("SELECT avg(standardised_cpue) FROM later_observations"))

    # Later sets, a later boat among them, change nothing.
    write(other := fleet.in_another_home("cut"), sets.filter(day > DATE))
    other.run(str(day))
    assert other.rows(MAP) == fleet.rows(MAP)


def test_a_month_whose_export_stops_short_is_neither_trained_on_nor_scored(fleet):
    write(fleet, logbook().filter(date(2024, 6, 9) > DATE))
    fleet.run(models=["kriging"])
    fleet.backtest("2024-05", "2024-06", models=["climatology"])
    assert fleet.rows("SELECT DISTINCT period_start FROM observations WHERE NOT is_complete") == [(date(2024, 6, 1),)]
    newest = "SELECT (SELECT max(period_start) FROM features.kriging), max(last_target) FROM skill"
    assert fleet.rows(newest) == [(date(2024, 5, 1),) * 2]

    write(fleet, logbook())
    fleet.run(models=["kriging"])
    assert fleet.rows(newest) == [(date(2024, 6, 1),) * 2]


def test_public_squares_support_finer_cells_and_are_never_split(fleet):
    sets = logbook(joining="2030-01-01")
    corner = [pl.col(name) // 5 * 5 for name in ("lat", "lon")]
    public = sets.group_by(*corner, year=DATE.dt.year(), month=DATE.dt.month()).agg(pl.col("hooks", "fish").sum())
    public.write_csv(fleet.config.with_name("public.csv"))
    write(fleet, sets.filter(DATE.dt.year() == 2024, pl.col("vessel") == "Boat 1", pl.col("lat") < -28))
    fleet.run(models=["kriging"])
    north = "SELECT avg(cpue) FROM forecasts WHERE lat > -25 AND lead = 1"
    alone = fleet.value(north)
    fleet.config.write_text(PROJECT + SUPPORT)
    fleet.run(models=["kriging"])
    held = "SELECT list_sort(list(DISTINCT lon)), max(cell_degrees), sum(catch) FROM support_observations"
    assert fleet.rows(held) == [([-177.5, 177.5], 5, sets["fish"].sum())]
    assert abs(fleet.value(north) - 16.5) < 0.7 * abs(alone - 16.5)
    trained_on = "SELECT count(*), round(sum(effort * cpue)) FROM features.kriging WHERE support = 'public'"
    assert fleet.rows(trained_on) == [(public.height, sets["fish"].sum())]
