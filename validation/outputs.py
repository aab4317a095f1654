"""What feature tables and forecasts must satisfy."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl

from validation.expectations import at_most, between, has_rows, known, not_negative, unique
from validation.verdicts import Verdict, judge

MOST_TIMES_THE_RECORD = 10


def check_features(model: str, rows: pl.DataFrame, issued: date) -> list[Verdict]:
    keys = rows.select("period_start", "lat", "lon", "cpue", "is_central")
    expectations = [
        unique(("period_start", "lat", "lon"), "each sample appears once"),
        known("cpue"),
        known("is_central"),
        between("days_before_issue", 1, 1e6, "every sample is from before the issue"),
    ]
    return judge(
        f"features.{model}",
        keys.with_columns(days_before_issue=(issued - pl.col("period_start")).dt.total_days()),
        expectations,
        lambda row: f"{row['period_start']}, {_cell(row)}",
    )


def check_forecasts(model: str, rows: pl.DataFrame, expected_rows: int, record_cpue: float) -> list[Verdict]:
    """`rows` has only the figures that the model gives. `record_cpue` is the highest CPUE ever observed."""
    figures = [name for name in ("cpue", "cpue_p10", "cpue_p90", "p_central") if name in rows.columns]
    expectations = [
        has_rows("every sea cell has a forecast at every lead", expected_rows, expected_rows),
        unique(("issued", "lead", "lat", "lon"), "each cell has one forecast per lead"),
        *(known(name) for name in figures),
    ]
    if "cpue" in figures:
        plausible = f"cpue is not negative, nor over {MOST_TIMES_THE_RECORD} times the highest ever observed"
        expectations.append(between("cpue", 0, MOST_TIMES_THE_RECORD * max(record_cpue, 1), plausible))
    if "cpue_p10" in figures:
        expectations += [not_negative("cpue_p10"), at_most("cpue_p10", "cpue_p90", "cpue_p10 is at most cpue_p90")]
    if "p_central" in figures:
        expectations.append(between("p_central", 0, 1, "p_central lies between 0 and 1"))
    return judge(f"forecasts.{model}", rows, expectations, lambda row: f"{row['target_start']}, {_cell(row)}")


def _cell(row: Mapping[str, Any]) -> str:
    return f"cell at lat {row['lat']:g}, lon {row['lon']:g}"
