"""What each query of the manual must answer, worked out from the simulation or from plainer tables.

A proof is found by words that only its query has. It gets the query's rows, and a function that reads any table.
"""

import hashlib
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyproj import Geod

from warehouse.simulation.fleets import JOINED, NEWCOMERS, SQUID_VESSELS

PROOFS = {}
# Cut at 20°S, so that each cell lies in one of them.
ZONES = {"north": (160, -20, 205, 5), "south": (160, -35, 205, -20)}
CELL, CPUE, OBSERVED = ["lat", "lon"], pl.col("cpue"), pl.col("observed")
JUNE, JULY = date(2024, 6, 1), date(2024, 7, 1)


def proves(words):
    return lambda proof: PROOFS.setdefault(words, proof)


def assert_agree(answer, expected):
    """Row by row, in the columns that both have."""
    shared = [name for name in answer.columns if name in expected.columns]
    assert len(shared) > 1
    assert_frame_equal(answer[shared], expected[shared], check_dtypes=False)


def open_grounds(table, fishery="albacore"):
    """Best first, with the distance from Suva."""
    rows = table("latest_forecasts", fishery=fishery).drop_nulls("rank").sort("cpue", descending=True)
    suva = np.full(len(rows), 178.42), np.full(len(rows), -18.13)
    metres = Geod(a=6_371_000, f=0).inv(*suva, rows["lon"].to_numpy(), rows["lat"].to_numpy())[2]
    return rows.with_columns(miles=metres / 1852).with_columns(distance_nm=pl.col("miles").round())


def holdouts(table, **equal):
    return table("forecast_outcomes", kind="holdout", **equal)


def skill_of(pairs, model):
    beside = pairs.filter(model=model).join(pairs.filter(model="climatology"), ["target_start", *CELL])
    return beside.select(1 - ((CPUE - OBSERVED) ** 2).sum() / ((pl.col("cpue_right") - OBSERVED) ** 2).sum()).item()


def top_tenth(pairs):
    return pairs.filter(CPUE.rank("ordinal", descending=True) <= (pl.len() / 10).ceil())


@proves("best_grounds(")
def the_best_within_range(answer, table):
    assert_agree(answer, open_grounds(table).filter(pl.col("miles") <= 600, lead=1).head(5))


@proves("worst_month")
def grounds_open_for_three_months(answer, table):
    by_cell = open_grounds(table).filter(pl.col("miles") <= 900, pl.col("lead") <= 3).group_by(CELL)
    means = by_cell.agg(pl.len(), mean_cpue=CPUE.mean(), worst_month=CPUE.min(), bad_luck=pl.col("cpue_p10").min())
    assert_agree(answer, means.filter(len=3).sort("mean_cpue", descending=True).head(5))


@proves("trade_off(")
def albacore_less_half_the_bigeye(answer, table):
    bigeye = table("latest_forecasts", fishery="bigeye", lead=1).select(*CELL, bigeye="cpue")
    rows = open_grounds(table).filter(lead=1).join(bigeye, CELL)
    rows = rows.with_columns(gain=CPUE / CPUE.mean(), penalty=0.5 * pl.col("bigeye") / pl.col("bigeye").mean())
    rows = rows.with_columns(score=pl.col("gain") - pl.col("penalty")).sort("score", descending=True)
    assert_agree(answer, rows.filter(pl.col("miles") <= 900).head(5))


@proves("zone_forecasts")
def zones_by_their_open_cells(answer, table):
    area, zone = pl.col("lat").radians().cos(), pl.when(pl.col("lat") > -20).then(pl.lit("north"))
    by_zone = open_grounds(table).group_by("target_start", zone=zone.otherwise(pl.lit("south")))
    means = by_zone.agg(cpue=(CPUE * area).sum() / area.sum(), best_cpue=CPUE.max(), cells=pl.len())
    assert_agree(answer, means.sort("target_start", -CPUE))


@proves("AS closure")
def the_reserve_covers_parts_of_two_cells(answer, table):
    shares = pl.DataFrame({"closure": "reserve", "lat": -22.5, "lon": [177.5, -177.5], "share": [9 / 25, 6 / 25]})
    closed = table("latest_forecasts", fishery="albacore", lead=1).filter(pl.col("rank").is_null()).join(shares, CELL)
    assert_agree(answer, closed.sort(-CPUE))


@proves("ocean_part, p_central")
def the_parts_add_up(answer, table):
    assert_agree(answer, open_grounds(table).filter(lead=1).head(5).with_columns(rank=pl.int_range(1, 6)))
    assert_agree(answer, answer.with_columns(cpue=pl.sum_horizontal("normal", "catch_part", "ocean_part")))


@proves("forecast_changes")
def the_largest_changes_since_june(answer, table):
    june = table("forecasts", fishery="albacore", model="ensemble", issued=JUNE, target_start=JULY)
    rows = open_grounds(table).filter(lead=1).join(june.select(*CELL, previous_cpue="cpue"), CELL)
    rows = rows.with_columns(change=CPUE - pl.col("previous_cpue"))
    assert_agree(answer, rows.sort(-pl.col("change").abs()).head(5))
    assert_agree(answer, answer.with_columns(change=pl.sum_horizontal("^.+_change$")))


@proves("actual_catch_delay")
def lead_3_beats_climatology(answer, table):
    pairs = holdouts(table, fishery="albacore", lead=3)
    own = pairs.filter(model="ensemble").select(
        coverage=OBSERVED.is_between("cpue_p10", "cpue_p90").mean(), bias=CPUE.sum() / OBSERVED.sum()
    )
    assert_agree(answer, own.with_columns(skill=skill_of(pairs, "ensemble"), catch_delay=12, actual_catch_delay=12))
    assert answer["verdict"].item() == "better than climatology"


@proves("FROM recent_outcomes")
def what_the_top_grounds_gave(answer, table):
    months = table("forecast_outcomes", fishery="albacore", model="ensemble", lead=1).sort(
        "target_start", descending=True
    )
    rows = [
        (month["target_start"][0], *top_tenth(month)["cpue", "observed"].mean().row(0), month["observed"].mean())
        for month in months.partition_by("target_start")[:12]
    ]
    names = ["target_start", "top_forecast", "top_caught", "all_caught"]
    assert_agree(answer, pl.DataFrame(rows, names, orient="row"))


@proves("is_late")
def each_source_is_as_old_as_its_delay(answer, table):
    assert answer.row(0) == ("catch.longline", date(2023, 6, 1), 13, 12, False)
    assert sorted(answer["source"][1:]) == ["index.oni", "ocean.chl", "ocean.ssh", "ocean.sst"]
    assert (answer["age_months"] == answer["delay_months"] + 1).all()


@proves("run_inputs")
def the_hashes_are_those_of_the_files(answer, table):
    files = {hashlib.sha256(Path(path).read_bytes()).hexdigest(): Path(path).name for path in table("inputs")["path"]}
    assert sorted(files[sha256] for sha256 in answer.filter(fishery="albacore", issued=JULY)["sha256"]) == [
        "SIMULATED_L_PUBLIC_BY_YY_MM.zip",
        "chl.nc",
        "oni.simulated.txt",
        "ssh.nc",
        "sst.nc",
    ]
    assert set(answer["fishery"]) == {"albacore", "bigeye", "squid"}
    assert set(answer.filter(pl.col("age_months").is_null())["source"]) == {"ocean.salinity"}  # a normal has no age


@proves("FROM skill ")
def skill_is_squared_error_beside_climatology(answer, table):
    for fishery, model, skill in answer.drop_nulls("skill")["fishery", "model", "skill"].rows():
        assert skill == pytest.approx(skill_of(holdouts(table, fishery=fishery, lead=1), model))
    assert answer["skill_low"][0] > 0


@proves("device")
def the_slowest_fits_and_their_devices(answer, table):
    assert answer["seconds"].to_list() == sorted(table("models", status="trained")["seconds"].drop_nulls())[:-6:-1]
    assert set(answer["device"]) <= {"cpu", "gpu"}


@proves("FROM factor_effects")
def the_simulated_powers_are_found(answer, table):
    boats, lamps = answer.filter(factor="vessel").sort("level"), answer.filter(factor="lamps")
    number = np.arange(SQUID_VESSELS)
    found = boats["effect"].to_numpy() / np.where(number < SQUID_VESSELS - NEWCOMERS, 0.75 + number / 26, 2)
    assert found == pytest.approx(found.mean(), rel=0.07)
    assert lamps["level"].to_list() == ["LED", "HALIDE"]
    assert lamps["effect"][0] / lamps["effect"][1] == pytest.approx(1.2, rel=0.05)


@proves("vessel_grounds(")
def a_weak_boat_gets_the_same_grounds_and_less(answer, table):
    fleet = open_grounds(table, "squid").filter(lead=1).head(10)
    edge = answer["cpue"][0] / fleet["cpue"][0]
    assert_agree(answer, fleet.with_columns(pl.col("^cpue.*$") * edge))
    powers = [*(0.75 + np.arange(SQUID_VESSELS - NEWCOMERS) / 26), *[2] * NEWCOMERS]
    assert edge == pytest.approx(powers[2] / np.mean(powers), rel=0.15)  # its lamps are not the average boat's


@proves("abundance_index")
def standardising_takes_out_the_newcomers(answer, table):
    before, since = (answer.filter((pl.col("year") >= JOINED) == is_since).mean() for is_since in (False, True))
    rise = {name: since[name].item() / before[name].item() for name in ("nominal_cpue", "standardised_cpue")}
    assert rise["nominal_cpue"] > 1.15
    assert rise["standardised_cpue"] == pytest.approx(1, abs=0.08)


@proves("ensemble_weights_by_age")
def the_weights_sum_to_one(answer, table):
    assert answer["catch_age_months", "member"].is_unique().all()
    sums = answer.group_by("catch_age_months").agg(pl.col("^.*_weight$").sum()).drop("catch_age_months")
    assert sums.to_numpy() == pytest.approx(1)
    assert answer.drop("member").to_numpy().min() >= 0


@proves("AS band")
def krigings_chances_come_true(answer, table):
    assert answer["cells"].sum() == table("forecast_outcomes", kind="backtest", model="kriging").height
    assert (answer["forecast"] - answer["band"]).is_between(0, 0.2).all()
    assert ((answer["forecast"] - answer["happened"]).abs() * answer["cells"]).sum() / answer["cells"].sum() < 0.1


@proves("gain_over_fleet_low")
def the_top_grounds_gave_more_than_the_fleet_caught(answer, table):
    months = holdouts(table, fishery="albacore", model="ensemble", lead=1).partition_by("target_start")
    top = sum(top_tenth(month)["observed"].mean() for month in months)
    fleet = sum(np.average(month["observed"], weights=month["effort"]) for month in months)
    _, _, _, _, gain, low, high = answer.row(0)
    assert gain == pytest.approx(top / fleet - 1)
    assert 0 < low < gain < high
    assert answer["fishery", "lead"].equals(table("latest_forecasts")["fishery", "lead"].unique().sort(pl.all()))


@proves("AS rmse")
def the_errors_are_those_that_skill_gives(answer, table):
    scores = table("skill", kind="holdout", lead=1).rename({"samples": "cells"})
    assert_agree(answer, scores.sort("fishery", "model"))


@proves("skill_high, coverage")
def each_lead_has_the_skill_of_its_holdouts(answer, table):
    skills = [skill_of(holdouts(table, fishery="albacore", lead=lead), "ensemble") for lead in range(1, 7)]
    assert_agree(answer, pl.DataFrame({"lead": range(1, 7), "kind": "holdout", "skill": skills}))


@proves("FROM response_curves")
def the_curve_peaks_where_the_simulated_fish_do(answer, table):
    assert answer["sst"].is_sorted()
    assert answer["sst"][answer["cpue"].arg_max()] == pytest.approx(21.5, abs=2)
    assert answer["cpue"][-1] < answer["cpue"].max() / 2


@proves("JOIN ocean_parts")
def the_variables_share_the_ocean_part(answer, table):
    assert set(answer["variable"]) == {"chl", "ssh", "sst", "index.oni", "index.nino34", "index.equatorial_ssh"}
    sums = answer.group_by(CELL, maintain_order=True).agg(pl.col("ocean_part").sum())
    assert sums.to_numpy() == pytest.approx(open_grounds(table).filter(lead=1)[sums.columns][:3].to_numpy(), abs=1e-4)
