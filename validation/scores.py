"""Scores of forecasts against what was then caught. Each function takes rows of `forecast_outcomes`.

A model is scored on all its own rows, and beside climatology in the periods that both forecast. So what another model
did or lacks never moves its score.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

GROUP = ["kind", "catch_delay", "lead"]
SERIES = [*GROUP, "model"]
REFERENCE, SERVED = "climatology", "ensemble"
RESAMPLES = 1000
FEWEST_PERIODS = 6  # for an interval
INTERVAL = (0.05, 0.95)
TOP_SHARE = 0.1
RECENT = "-3y"
# Each score with an interval is sign × (the ratio of two sums - 1).
COMPARISONS = {
    "skill": (-1, "squared", "squared_reference"),
    "gain_over_fleet": (1, "top_cpue", "fleet_cpue"),
    "gain_over_climatology": (1, "top_cpue", "top_cpue_reference"),
}

OBSERVED = pl.col("observed")
PLACE = pl.coalesce("cpue", "p_central").rank("ordinal", descending=True)
IS_TOP = (pl.len() * TOP_SHARE).ceil() >= PLACE
IS_COVERED = OBSERVED.is_between(pl.col("cpue_p10"), pl.col("cpue_p90"))


def skill(pairs: pl.DataFrame) -> pl.DataFrame:
    periods, same = _period_sums(pairs), [*GROUP, "target_start", "samples"]
    reference = periods.filter(model=REFERENCE).select(*same, "squared", "catch_brier", "top_cpue", "caught")
    periods = periods.join(reference, same, "left", suffix="_reference").sort("target_start")
    # Another backtest may have made climatology's rows, for another average vessel.
    scale = (pl.col("caught") / pl.col("caught_reference")).fill_nan(1)
    periods = periods.with_columns(pl.col("squared_reference") * scale**2, pl.col("top_cpue_reference") * scale)

    def both(top: str, bottom: str) -> tuple[pl.Expr, pl.Expr]:
        is_known = pl.col(top).is_not_null() & pl.col(bottom).is_not_null()
        return pl.col(top).filter(is_known), pl.col(bottom).filter(is_known)

    def ratio(top: str, bottom: str = "samples") -> pl.Expr:
        above, below = both(top, bottom)
        return pl.when(below.sum() > 0).then(above.sum() / below.sum())

    table = periods.group_by(SERIES).agg(
        first_target=pl.col("target_start").min(),
        last_target=pl.col("target_start").max(),
        periods=pl.len(),
        samples=pl.col("samples").sum(),
        rmse=ratio("squared").sqrt(),
        mae=ratio("absolute"),
        hit_rate=ratio("hits", "central"),
        brier=ratio("brier"),
        coverage=ratio("covered"),
        top_cpue_ratio=ratio("top_cpue", "mean_cpue"),
        bias=ratio("forecast", "caught"),
        zero_share=ratio("zeros"),
        catch_brier=ratio("catch_brier"),
        catch_skill=1 - ratio("catch_brier", "catch_brier_reference"),
        **{name: sign * (ratio(*sums) - 1) + 0.0 for name, (sign, *sums) in COMPARISONS.items()},
        **{f"{name}_sums": pl.struct(*both(*sums)) for name, (_, *sums) in COMPARISONS.items()},
    )
    for name, (sign, *_) in COMPARISONS.items():
        bounds = [_interval(sums.struct.unnest().to_numpy(), sign) for sums in table[f"{name}_sums"]]
        intervals = pl.DataFrame(bounds, schema={f"{name}_low": float, f"{name}_high": float}, orient="row")
        table = table.drop(f"{name}_sums").hstack(intervals)
    return table.sort(SERIES)


def reliability(pairs: pl.DataFrame) -> pl.DataFrame:
    return (
        pairs.drop_nulls("p_central")
        .group_by(*SERIES, tenth=(pl.col("p_central") * 10).floor().clip(0, 9).cast(int))
        .agg(samples=pl.len(), p_central=pl.col("p_central").mean(), central_share=pl.col("was_central").mean())
        .sort(*SERIES, "tenth")
    )


def recent_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    """The served forecast's last years of each kind. Only past issues are told apart by their delay."""
    delay = pl.when(pl.col("kind").is_in(["backtest", "holdout"])).then("catch_delay")
    pairs, issued = pairs.filter(model=SERVED).with_columns(catch_delay=delay), pl.col("issued")
    return pairs.filter(issued > issued.max().over("kind", "catch_delay").dt.offset_by(RECENT))


def outcomes(pairs: pl.DataFrame, is_withheld: Callable[[pl.Expr], pl.Expr] | None = None) -> pl.DataFrame:
    """Each period's forecast and catch. `is_withheld` judges a catch figure by the pairs chosen for it."""

    def caught(is_chosen: pl.Expr) -> pl.Expr:
        return pl.when(~is_withheld(is_chosen) if is_withheld else True).then(OBSERVED.filter(is_chosen).mean())

    by_period = pairs.sort("lat", "lon").group_by(*GROUP, "target_start")
    return by_period.agg(
        samples=pl.len(),
        top_forecast=pl.col("cpue").filter(IS_TOP).mean(),
        top_caught=caught(IS_TOP),
        all_forecast=pl.col("cpue").mean(),
        all_caught=caught(OBSERVED.is_not_null()),
        coverage=IS_COVERED.mean(),
    ).sort(*GROUP, "target_start")


def _period_sums(pairs: pl.DataFrame) -> pl.DataFrame:
    error, central, effort = pl.col("cpue") - OBSERVED, pl.col("was_central"), pl.col("effort")

    def total(values: pl.Expr) -> pl.Expr:
        return pl.when(values.null_count() == 0).then(values.sum())

    return (
        pairs.sort("lat", "lon")
        .group_by(*SERIES, "target_start")
        .agg(
            samples=pl.len(),
            squared=total(error**2),
            absolute=total(error.abs()),
            brier=total((pl.col("p_central") - central.cast(float)) ** 2),
            covered=total(IS_COVERED),
            catch_brier=total((pl.col("p_catch") - (OBSERVED > 0).cast(float)) ** 2),
            zeros=(OBSERVED == 0).sum(),
            forecast=total(pl.col("cpue")),
            caught=OBSERVED.sum(),
            central=central.sum(),
            hits=(central & (central.sum() >= PLACE)).sum(),
            top_cpue=OBSERVED.filter(IS_TOP).mean(),
            mean_cpue=OBSERVED.mean(),
            fleet_cpue=total(OBSERVED * effort) / effort.sum(),
        )
    )


def _interval(sums: np.ndarray, sign: int) -> tuple[float | None, float | None]:
    """A circular block bootstrap of [period, 2] sums, since errors last for months and cells share them."""
    count = len(sums)
    if np.count_nonzero(sums[:, 1]) < FEWEST_PERIODS:
        return None, None
    length = round(count**0.5)
    starts = np.random.default_rng(0).integers(count, size=(RESAMPLES, -(-count // length), 1))
    top, bottom = sums[((starts + np.arange(length)) % count).reshape(RESAMPLES, -1)[:, :count]].sum(axis=1).T
    low, high = np.quantile(sign * (top[bottom > 0] / bottom[bottom > 0] - 1), INTERVAL)
    return float(low), float(high)
