"""What catch, ocean and index data must satisfy before the warehouse keeps it.

Bounds are physical, well outside real extremes: they catch wrong units and fill values, not unusual months.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from validation.expectations import LARGEST, WARNING, at_most, between, has_rows, known, not_negative, unique
from validation.verdicts import Verdict, judge

CELL_KEY = ("period_start", "lat", "lon")
OCEAN_RANGES = {
    "sst": (-4, 46, "°C"),
    "temperature": (-4, 46, "°C"),
    "ssh": (-5, 5, "m"),
    "chl": (0, 1000, "mg/m³"),
    "salinity": (0, 50, "PSU"),
}
MOST_FISH_PER_1000_HOOKS = 1000
LEAST_COVERAGE = 0.5
INDEX_SPREADS = 10


def check_catch(subject: str, rows: pl.DataFrame, unit: str) -> list[Verdict]:
    expectations = [
        has_rows("some fishing lies in the fishery's box and years; check lat, lon and start_year"),
        unique(CELL_KEY, "each cell has one row per period"),
        known("cpue"),
        between("effort", 1 / LARGEST, LARGEST, "effort is finite and above 0"),
        not_negative("catch"),
    ]
    if unit == "fish per 1000 hooks":
        # Providers raise catch and effort apart, so single real cells can pass one fish a hook; a whole file cannot.
        rows = rows.join(
            rows.group_by("file").agg(file_cpue=pl.col("catch").sum() / pl.col("effort").sum()),
            on="file",
            maintain_order="left",
        )
        expectations += [
            between("file_cpue", 0, MOST_FISH_PER_1000_HOOKS, "a file has fewer fish than hooks; check the units"),
            between("cpue", 0, MOST_FISH_PER_1000_HOOKS, "a cell has fewer fish than hooks", WARNING),
            between("cpue", 0, 100 * MOST_FISH_PER_1000_HOOKS, "no cell has over a hundred fish a hook"),
        ]
    return judge(subject, rows, expectations)


def check_history(subject: str, months: pl.DataFrame) -> list[Verdict]:
    """`months` has a row per new file, month and species, with the bounds that the source's history sets."""
    bounds = [
        ("least_effort", "effort_per_set", "effort per set is not far below that of the source's other months"),
        ("effort_per_set", "most_effort", "effort per set is not far above that of the source's other months"),
        ("least_rate", "rate", "the catch rate is not far below that of the source's other months"),
        ("rate", "most_rate", "the catch rate is not far above that of the source's other months"),
    ]
    expectations = [at_most(*bound) for bound in bounds]
    expectations.append(between("is_unusually_empty", 0, 0, "something was caught, as in the source's other months"))
    verdicts = judge(
        subject, months, expectations, lambda row: f"{row['file']}, {row['month']:%Y-%m}, {row['species']}"
    )
    if not (refused := [verdict for verdict in verdicts if verdict.refuses]):
        return verdicts
    is_odd = pl.any_horizontal(
        pl.col("is_unusually_empty") > 0, *(pl.col(low) > pl.col(high) for low, high, _ in bounds)
    )
    odd = months.filter(is_odd)["month"].dt.strftime("%Y-%m").unique().sort().to_list()
    mend = ". Check the units, and that the catch was entered. If all is right, add to "
    mend += f"[{subject}]: accept = {json.dumps(odd)}"
    return [replace(each, message=f"{each.message}{mend}") if each is refused[-1] else each for each in verdicts]


def check_ocean(subject: str, rows: pl.DataFrame, quantity: str) -> list[Verdict]:
    low, high, unit = OCEAN_RANGES.get(quantity, (-LARGEST, LARGEST, ""))
    plausible = f"{quantity} lies between {low} and {high} {unit}; check `units` and the fill value"
    expectations = [
        unique(("layer", "variable", *CELL_KEY), "each cell has one value per period"),
        between("value", low, high, plausible if unit else "values are finite; check the fill value"),
    ]
    return judge(subject, rows, expectations)


def check_index(subject: str, rows: pl.DataFrame) -> list[Verdict]:
    """Indices come in any unit, so the bound is the index's own."""
    low, high = (rows["value"].quantile(share) or 0 for share in (0.25, 0.75))
    margin = max(INDEX_SPREADS * (high - low), INDEX_SPREADS)
    expectations = [
        has_rows("the file has values"),
        unique(["period_start"], "each month appears once"),
        between("value", low - margin, high + margin, "no value is far from the rest; check the missing-value mark"),
    ]
    return judge(subject, rows, expectations)


def check_periods(subject: str, periods: pl.DataFrame, *, over_the_sea: bool) -> list[Verdict]:
    """`periods` has a row for each period from a source's first to its last, and `share` of sea cells with data."""
    expectations = [
        has_rows("the source has data for the fishery's box and years; check lat, lon and start_year"),
        known("share", "no period is missing", WARNING),
    ]
    if over_the_sea:
        expectations.append(between("share", LEAST_COVERAGE, 1, "half the sea cells have a value", WARNING))
    return judge(subject, periods, expectations, lambda row: f"period {row['period_start']}")


def check_freshness(ages: pl.DataFrame, *, must_be_fresh: bool) -> list[Verdict]:
    """`ages` is as in the table `input_ages`."""

    def place(row: Mapping[str, Any]) -> str:
        if row["newest_period"] is None:
            return f"{row['source']} has nothing usable before {row['issued']}"
        return (
            f"{row['source']} ends with {row['newest_period']}, {row['age_months']} months before {row['issued']} "
            f"(usual delay {row['delay_months']}, limit {row['max_age_months']})"
        )

    within_limit = "it is within its age limit; bring in newer data, choose an earlier --issue, or raise max_age_months"
    expectations = [between("lateness", 0, 0, "it is about as fresh as usual", WARNING)]
    if must_be_fresh:
        expectations.append(at_most("age_months", "max_age_months", within_limit))
    return judge("freshness", ages.with_columns(lateness=pl.col("is_late").cast(int)), expectations, place)
