"""Keeps the standardised catch rates, the factors' effects and the yearly index in step with a fishery's sets."""

import numpy as np
import polars as pl

from flows.runtime.run import current_run
from flows.runtime.tasks import step
from models.catchability.strata import Strata
from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.strata import factors_of, strata_of
from warehouse.store.standardised import LEVELS, store_standardised


def as_strata(rows: pl.DataFrame, fishery: Fishery, first_period: int) -> Strata:
    """`rows` come from `strata_of`. Levels are coded in the order of their names."""
    return Strata(
        rows["period"].to_numpy().astype(int) - first_period,
        rows["cell"].to_numpy().astype(int),
        rows.select(LEVELS.rank("dense").cast(int) - 1).to_numpy(),
        rows["sets"].to_numpy(),
        rows["effort"].to_numpy(),
        rows["catch"].to_numpy(),
        fishery.grid.columns,
        np.array(fishery.calendar.months()),
    )


@step("standardise", "standardise the catch rates of {name}")
def update_standardised(name: str) -> None:
    run = current_run()
    fishery = run.project.fishery[name]
    source = f"catch.{fishery.catch}"
    factors = factors_of(run.db, source, run.project.catch[fishery.catch])
    rows = strata_of(run.db, source, fishery, factors) if factors else pl.DataFrame()
    if rows.is_empty() or not rows["catch"].sum() or max(rows.select(LEVELS.n_unique()).row(0)) == 1:
        store_standardised(run.db, name, fishery, None)
        return
    from models.catchability.estimates import estimate

    run.progress.show(f"{name}: standardising catch rates")
    found = estimate(as_strata(rows, fishery, 0))
    effects = pl.concat(
        pl.DataFrame(figures.T, ["effect", "effect_low", "effect_high"], orient="row").with_columns(
            factor=pl.lit(factor), level=levels.unique().sort(), is_comparable=is_comparable
        )
        for factor, levels, figures, is_comparable in zip(
            factors, rows.select(LEVELS), found.effects, found.is_comparable, strict=True
        )
    )
    index = pl.DataFrame(found.index.T, ["standardised_cpue", "standardised_low", "standardised_high"], orient="row")
    store_standardised(run.db, name, fishery, (rows, effects, index.with_columns(year=found.years)))
    for factor, count in effects.filter(~pl.col("is_comparable")).group_by("factor", maintain_order=True).len().rows():
        run.progress.warn(
            f"{name}: {count:,} of the values of {factor} never fished in the same cell and year as the rest of the "
            "fleet, so their effects can hardly be told from their grounds; see `is_comparable` in `factor_effects`"
        )
