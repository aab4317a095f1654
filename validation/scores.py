"""Scores of forecasts against what was then caught.

Both functions take one row per model and fished cell that it forecast: the columns of `GROUP`, `model`,
`target_start`, `lat`, `lon`, the forecast's figures, `observed` and `was_central`.
"""

import numpy as np
import polars as pl

GROUP = ["kind", "catch_delay", "lead"]
SERIES = [*GROUP, "model"]
REFERENCE, SERVED = "climatology", "ensemble"
RESAMPLES = 1000
FEWEST_PERIODS = 6  # for an interval
INTERVAL = (0.05, 0.95)
TOP_SHARE = 0.1


def identical_rows(pairs: pl.DataFrame) -> pl.DataFrame:
    """In each group, the rows that all models forecast; where there are none, those that the most models share.

    Live forecasts cannot be made up later, so a model that missed some is dropped, and the served record stays whole.
    """
    is_served, is_live = pl.col("model") == SERVED, pl.col("kind") == "live"
    pairs = pairs.filter(~is_live | is_served.any().over(*GROUP, "target_start") | ~is_served.any().over(GROUP))
    periods = pl.col("target_start").n_unique()
    pairs = pairs.filter(~is_live | (periods.over(SERIES) == periods.over(GROUP)) | ~is_served.any().over(GROUP))
    rows = pairs.group_by(*GROUP, "target_start", "lat", "lon").agg(
        team=pl.col("model").hash().bitwise_xor(), members=pl.len()
    )
    shared = rows.with_columns(size=pl.len().over(*GROUP, "team")).filter(
        pl.col("team") == pl.col("team").sort_by("members", "size", "team").last().over(GROUP)
    )
    return pairs.join(shared, on=[*GROUP, "target_start", "lat", "lon"], how="semi")


def skill(pairs: pl.DataFrame) -> pl.DataFrame:
    periods = _period_sums(pairs)
    reference = periods.filter(model=REFERENCE).select(
        *GROUP, "target_start", reference="squared", catch_reference="catch_brier"
    )
    periods = periods.join(reference, on=[*GROUP, "target_start"], how="left").sort("target_start")

    def ratio(top: str, bottom: str = "samples") -> pl.Expr:
        return pl.when(pl.col(top).null_count() == 0, pl.col(bottom).sum() > 0).then(
            pl.col(top).sum() / pl.col(bottom).sum()
        )

    table = periods.group_by(SERIES).agg(
        "squared",
        "reference",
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
        skill=1 - ratio("squared", "reference"),
        bias=ratio("forecast", "caught"),
        zero_share=ratio("zeros"),
        catch_brier=ratio("catch_brier"),
        catch_skill=1 - ratio("catch_brier", "catch_reference"),
    )
    bounds = [
        _interval(np.array(own), np.array(reference)) if value is not None else (None, None)
        for own, reference, value in table.select("squared", "reference", "skill").iter_rows()
    ]
    intervals = pl.DataFrame(bounds, schema={"skill_low": float, "skill_high": float}, orient="row")
    return table.drop("squared", "reference").hstack(intervals).sort(SERIES)


def reliability(pairs: pl.DataFrame) -> pl.DataFrame:
    return (
        pairs.drop_nulls("p_central")
        .group_by(*SERIES, tenth=(pl.col("p_central") * 10).floor().clip(0, 9).cast(int))
        .agg(samples=pl.len(), p_central=pl.col("p_central").mean(), central_share=pl.col("was_central").mean())
        .sort(*SERIES, "tenth")
    )


def _period_sums(pairs: pl.DataFrame) -> pl.DataFrame:
    error, observed, central = pl.col("cpue") - pl.col("observed"), pl.col("observed"), pl.col("was_central")
    place = pl.coalesce("cpue", "p_central").rank("ordinal", descending=True)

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
            covered=total(observed.is_between(pl.col("cpue_p10"), pl.col("cpue_p90"))),
            catch_brier=total((pl.col("p_catch") - (observed > 0).cast(float)) ** 2),
            zeros=(observed == 0).sum(),
            forecast=total(pl.col("cpue")),
            caught=observed.sum(),
            central=central.sum(),
            hits=(central & (place <= central.sum())).sum(),
            top_cpue=observed.filter(place <= (pl.len() * TOP_SHARE).ceil()).mean(),
            mean_cpue=observed.mean(),
        )
    )


def _interval(own: np.ndarray, reference: np.ndarray) -> tuple[float | None, float | None]:
    """A circular block bootstrap over periods, since errors last for months and cells share them."""
    count = len(own)
    if count < FEWEST_PERIODS:
        return None, None
    length = round(count**0.5)
    starts = np.random.default_rng(0).integers(count, size=(RESAMPLES, -(-count // length), 1))
    picks = ((starts + np.arange(length)) % count).reshape(RESAMPLES, -1)[:, :count]
    low, high = np.quantile(1 - own[picks].sum(axis=1) / reference[picks].sum(axis=1).clip(1e-30), INTERVAL)
    return float(low), float(high)
