"""What feature tables and forecasts must satisfy."""

from datetime import date

import numpy as np
import polars as pl

from validation.expectations import at_most, between, has_rows, known, not_negative, unique
from validation.verdicts import Verdict, judge

MOST_TIMES_THE_HIGHEST = 3
LEAST_SHARE_OF_THE_LOWEST = 0.1


def check_features(model: str, rows: pl.DataFrame, issued: date) -> list[Verdict]:
    support = pl.col("support") if "support" in rows.columns else pl.lit(None, pl.String)
    label = pl.when(support.is_null()).then("is_central").otherwise(False)  # support needs none
    keys = rows.select("period_start", "lat", "lon", "cpue", is_central=label, support=support.fill_null(""))
    expectations = [
        unique(("support", "period_start", "lat", "lon"), "each sample appears once"),
        known("cpue"),
        known("is_central"),
        between("days_before_issue", 1, 1e6, "every sample is from before the issue"),
    ]
    keys = keys.with_columns(days_before_issue=(issued - pl.col("period_start")).dt.total_days())
    return judge(f"features.{model}", keys, expectations)


def check_forecasts(model: str, rows: pl.DataFrame, lowest: np.ndarray, highest: np.ndarray) -> list[Verdict]:
    """`rows` has only the figures that the model gives. The arrays hold the CPUE ever seen near each expected row."""
    figures = [name for name in ("cpue", "cpue_p10", "cpue_p90", "p_central", "p_catch") if name in rows.columns]
    expectations = [
        has_rows("every sea cell has a forecast at every lead", len(lowest), len(lowest)),
        unique(("issued", "lead", "lat", "lon"), "each cell has one forecast per lead"),
        *(known(name) for name in figures),
        *(not_negative(name) for name in ("cpue", "cpue_p10") if name in figures),
        *(between(name, 0, 1, f"{name} lies between 0 and 1") for name in ("p_central", "p_catch") if name in figures),
    ]
    if "cpue" in figures and len(rows) == len(lowest):
        rows = rows.with_columns(most=MOST_TIMES_THE_HIGHEST * highest, least=LEAST_SHARE_OF_THE_LOWEST * lowest)
        near = "that the cell and its neighbours have ever given"
        expectations += [
            at_most("cpue", "most", f"cpue is at most {MOST_TIMES_THE_HIGHEST} times the highest {near}"),
            # A few cells may really be failing.
            at_most("least", "cpue", f"cpue is mostly over a tenth of the lowest {near}", mostly=0.9),
        ]
    if "cpue_p10" in figures:
        expectations.append(at_most("cpue_p10", "cpue_p90", "cpue_p10 is at most cpue_p90"))
    return judge(f"forecasts.{model}", rows, expectations)
