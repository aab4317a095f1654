from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.ocean.netcdf import EIGHT_DAYS, MONTH, ONE_CELL, field, reduced, saved, series
from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.sources.ocean import reader
from warehouse.sources.ocean.periods import complete_periods
from warehouse.sources.ocean.reader import Description, Target, describe, reduce
from warehouse.sources.ocean.steps import Step

SOURCE = OceanSource(path="unused", variable="v")


def every(first, end, days=1, unit="D"):
    return np.arange(first, end, days, dtype=f"datetime64[{unit}]")


def timed(numbers, units, **attributes):
    return field(times=["2000-01-01"] * len(numbers)).assign_coords(
        time=("time", numbers, {"units": units} | attributes)
    )


def bounded(*spans):
    dataset = field(times=[end for _, end in spans])
    dataset["time"].attrs["bounds"] = "edges"
    return dataset.assign(edges=(("time", "two"), [field(times=span)["time"].values for span in spans]))


@pytest.mark.parametrize(
    "dataset",
    [
        field(times=["2020-01-16T12", "2020-02-15"]),
        field(times=["2020-01-31", "2020-02-29"]),
        field(times=["2020-01-04", "2020-02-01"]),
        field(times=["2020-02-01", "2020-01-01"], values=[[[2.0]], [[1.0]]]),
        timed([720.5, 721.5], "months since 1960-01-01"),
        timed([15, 45], "days since 2020-01-01", calendar="360_day"),
        timed([7300, 7331], "days since 2000-01-01", calendar="noleap"),
        timed([737426, 737457], "days since 1-1-1 00:00:0.0"),
        timed([20200101, 20200201], ""),
        timed([20200116.5, 20200215], "day as %Y%m%d.%f"),
        bounded(("2020-01-01", "2020-02-01"), ("2020-02-01", "2020-03-01")),
        bounded(("2020-01-01", "2020-01-31"), ("2020-02-01", "2020-02-29")),
    ],
)
def test_months_are_found_however_they_are_stamped(tmp_path, dataset):
    (path,) = saved(tmp_path, dataset)
    assert series([path]) == {"2020-01": 1, "2020-02": 2}
    assert describe(path, SOURCE) == Description(date(2020, 1, 1), date(2020, 2, 29), 1)


@pytest.mark.parametrize("at_once", [reader.VALUES_AT_ONCE, 12])
def test_days_are_averaged_into_whole_periods_only(tmp_path, monkeypatch, at_once):
    monkeypatch.setattr(reader, "VALUES_AT_ONCE", at_once)
    files = saved(tmp_path, field(times=every("2020-11-30", "2021-01-20")))
    assert series(files) == {"2020-12": 17}
    assert series(files, calendar=EIGHT_DAYS) == {
        **{"2020-12-02": 6.5, "2020-12-10": 14.5, "2020-12-18": 22.5},
        **{"2020-12-26": 29.5, "2021-01-01": 36.5, "2021-01-09": 44.5},
    }


def test_a_missing_day_or_hour_leaves_its_period_out(tmp_path):
    assert list(series(saved(tmp_path, field(times=np.delete(every("2020-01-01", "2020-03-01"), 40))))) == ["2020-01"]
    hours = every("2020-01-01T03", "2020-01-16T20", 6, "h")
    assert series(saved(tmp_path, field(times=hours)), calendar=EIGHT_DAYS) == {"2020-01-01": 16.5}


@pytest.mark.parametrize(("calendar", "length"), [("noleap", 28), ("360_day", 30)])
def test_an_idealised_february_is_whole(tmp_path, calendar, length):
    files = saved(tmp_path, timed(np.arange(length), "days since 2020-02-01", calendar=calendar))
    assert series(files) == {"2020-02": (length + 1) / 2}


def test_overlapping_files_weigh_a_day_once_and_the_last_wins(tmp_path):
    files = saved(
        tmp_path, field(10.0, every("2021-04-01", "2021-04-26")), field(20.0, every("2021-04-16", "2021-05-01"))
    )
    assert series(files) == series(files[::-1]) == {"2021-04": 15}


def test_a_place_held_for_part_of_a_month_has_no_month(tmp_path):
    files = saved(
        tmp_path,
        field(times=every("2021-04-01", "2021-05-01")),
        field(times=every("2021-04-01", "2021-04-09"), lons=[12.5, 13.5]),
    )
    np.testing.assert_array_equal(reduced(files, Grid(0, 10, 1, 2, 2))["2021-04"], [[15.5, np.nan]])


@pytest.mark.parametrize("stamped", [0, 4], ids=["at the start", "in the middle"])
def test_an_eight_day_step_that_straddles_months_feeds_only_the_later(tmp_path, stamped):
    files = saved(tmp_path, field(times=every("2021-01-01", "2021-03-01", 8) + np.timedelta64(stamped, "D")))
    assert series(files) == {"2021-01": 2, "2021-02": (1 * 4 + 8 * (5 + 6 + 7)) / 25}
    assert list(series(files, calendar=EIGHT_DAYS).values()) == list(range(1, 9))


def test_the_years_short_last_step_is_needed_for_december(tmp_path):
    stamps = [*every("2021-11-25", "2022-01-01", 8), *every("2022-01-01", "2022-02-01", 8)]
    assert list(series(saved(tmp_path, field(times=stamps)))) == ["2021-12", "2022-01"]
    assert list(series(saved(tmp_path, field(times=np.delete(stamps, 4))))) == ["2022-01"]


def test_eight_day_periods_take_the_latest_month_that_had_ended(tmp_path):
    found = series(saved(tmp_path, field(times=["2021-01-01", "2021-02-01", "2021-04-01"])), calendar=EIGHT_DAYS)
    by_month = {month: [day[5:] for day, value in found.items() if value == month] for month in (1, 2)}
    assert by_month == {1: ["01-25", "02-02", "02-10", "02-18"], 2: ["02-26", "03-06", "03-14", "03-22"]}
    assert "2021-03-30" not in found


def test_days_are_preferred_to_an_older_month(tmp_path):
    files = saved(tmp_path, field(), field(25.0, every("2020-02-02", "2020-02-12")))
    assert series(files) == {"2020-01": 1, "2020-02": 2}
    assert series(files, calendar=EIGHT_DAYS)["2020-02-02"] == 25


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dates(date(2000, 1, 1), date(2001, 1, 1)),
    st.integers(1, 16),
    st.sets(st.integers(0, 60), max_size=4),
    st.sampled_from([MONTH, EIGHT_DAYS]),
)
def test_a_period_rests_only_on_steps_that_had_ended(first, days, missing, calendar):
    starts = [first.toordinal() + number * days for number in range(61) if number not in missing]
    steps = [Step(start, start + days, start + 2 * days, days) for start in starts]
    for period, feed in complete_periods(steps, calendar).items():
        ended = [step for step in steps if step.end <= calendar.start(period + 1).toordinal()]
        assert complete_periods(ended, calendar)[period] == feed


@pytest.mark.parametrize("days", [9, 16, 20, 28])
def test_a_mean_of_part_of_a_month_is_not_the_month(tmp_path, days):
    files = saved(tmp_path, bounded(("2020-02-01", "2020-03-01"), ("2020-03-01", date(2020, 3, 1) + timedelta(days))))
    assert series(files) == {"2020-02": 1}


@pytest.mark.parametrize(
    ("start", "end", "calendar", "period"),
    [
        ("2021-02-01T00:20:00.000Z", "2021-03-01T02:55:00.000Z", MONTH, "2021-02"),
        ("2021-02-01", "2021-02-28", MONTH, "2021-02"),
        ("20210108T221000Z", "20210117T023000Z", EIGHT_DAYS, "2021-01-09"),
        ("2021-12-27T00:10:00Z", "2022-01-01T02:00:00Z", EIGHT_DAYS, "2021-12-27"),
    ],
)
def test_time_may_be_held_in_attributes_alone(tmp_path, start, end, calendar, period):
    dataset = field().isel(time=0, drop=True).assign_attrs(time_coverage_start=start, time_coverage_end=end)
    assert series(saved(tmp_path, dataset), calendar=calendar) == {period: 1}


def test_a_lone_step_takes_its_length_from_the_key_or_its_neighbours(tmp_path):
    left_over = {
        "time_coverage_start": "1993-01-01",
        "time_coverage_end": "1993-01-01",
        "time_coverage_resolution": "P1D",
    }
    lone, other = saved(tmp_path, field(times=["2020-03-01"]).assign_attrs(left_over), field().isel(time=1))
    assert series([lone, other]) == {"2020-02": 2, "2020-03": 1}
    assert describe(lone, SOURCE) == Description(date(2020, 2, 29), date(2020, 4, 8), 1)
    assert series([lone], step="month") == {"2020-03": 1}
    with pytest.raises(Refusal, match="does not say how long that is; set step"):
        series([lone])


def test_a_running_composite_ends_after_its_stamp(tmp_path):
    dataset = field(times=every("2021-01-01", "2021-01-06")).assign_attrs(title="Chlorophyll (8 Day Composite)")
    dataset["time"].attrs["long_name"] = "Centered Time"
    (path,) = saved(tmp_path, dataset)
    assert describe(path, SOURCE).last == date(2021, 1, 8)
    assert series([path], calendar=EIGHT_DAYS)["2021-01-01"] == 5


@pytest.mark.parametrize(
    ("dataset", "keys", "cause"),
    [
        (field(times=["2019-01-01", "2020-01-01"]), {}, "a step covers 365 days"),
        (field(times=["2020-01-15", "2020-04-15"]), {}, "a step covers 91 days"),
        (bounded(("2020-01-01", "2021-01-01")), {"step": "month"}, "a step covers 366 days"),
        (field(times=every("2020-01-02", "2020-02-20")), {}, r"no month is fully covered .* 2020-01-02 to 2020-02-19"),
        (field(times=every("2020-01-01", "2020-02-01")), {"step": "month"}, "remove step"),
        (field().isel(time=0, drop=True), {}, "no time axis.*climatology = true"),
        (timed([1, 2], "month"), {}, "no units like.*climatology = true"),
        (timed([0, 31], "days since 0001-01-01"), {}, "not between 1800 and 2200"),
        (timed([0, np.nan], "days since 2020-01-01"), {}, "a stamp is missing"),
        (timed([0, 1], "fortnights since 2020-01-01"), {}, "cannot be read"),
        (field(), {"climatology": True}, "needs 12 months or one annual mean"),
    ],
)
def test_steps_that_fill_no_period_are_refused_with_the_cause(tmp_path, dataset, keys, cause):
    with pytest.raises(Refusal, match=rf"000\.nc: .*{cause}"):
        series(saved(tmp_path, dataset), **keys)


def test_a_normal_may_be_numbered_dated_split_or_annual(tmp_path):
    dated = timed(np.arange(12) + 0.5, "months since 0000-01-01")
    numbered = dated.assign_coords(time=np.arange(1, 13)).rename(time="month").roll(month=5, roll_coords=True)
    for datasets in ([dated], [numbered], [dated.isel(time=[month]) for month in range(12)]):
        files = saved(tmp_path, *datasets)
        assert series(files, climatology=True) == {place: place + 1 for place in range(12)}
    assert list(series(files, climatology=True, calendar=EIGHT_DAYS).values()) == EIGHT_DAYS.months()
    with pytest.raises(Refusal, match="not 5 months"):
        series(files[:5], climatology=True)
    with pytest.raises(Refusal, match="do not say which month each holds"):
        series(saved(tmp_path, *[dated.isel(time=month, drop=True) for month in range(12)]), climatology=True)
    assert series(saved(tmp_path, dated.isel(time=2, drop=True)), climatology=True) == dict.fromkeys(range(12), 3)


def test_each_target_gets_its_own_periods_and_their_files(tmp_path):
    files = saved(tmp_path, field(), field(times=["2020-03-01", "2020-04-01"]))
    february = MONTH.number(date(2020, 2, 1))
    some, none = Target(ONE_CELL, MONTH, february, february + 1), Target(ONE_CELL, MONTH, february + 9)
    (batch,) = reduce(files, "sst", SOURCE, [some, none, some])
    assert (batch.target, batch.periods.tolist(), batch.files) == (some, [february, february + 1], files)
