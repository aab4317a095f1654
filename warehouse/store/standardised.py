"""Writes what follows from the factors' effects: standardised rates, the fleet's power, and outcomes to score."""

from datetime import date

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.strata import strata_of
from warehouse.rows import with_places
from warehouse.store.database import Database, delete, frame, insert, replace, select

LEVELS = pl.selectors.starts_with("level ")
TABLES = ("factor_effects", "abundance_index", "fleet_power")
PART_PERIODS = """
    SELECT DISTINCT sets_before FROM forecast_sets SEMI JOIN observations
        ON observations.fishery = $1 AND period_start = issued AND is_complete
    WHERE forecast_sets.fishery = $1 AND sets_before NOTNULL
      AND set_id IN (SELECT max(set_id) FROM forecast_sets WHERE fishery = $1 GROUP BY model, issued, kind)"""

EFFORT, CATCH, EFFECTIVE = pl.col("effort"), pl.col("catch"), pl.col("effective")


def store_standardised(
    db: Database, name: str, fishery: Fishery, estimates: tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame] | None
) -> None:
    """`estimates` are the strata, each level's effect and the yearly index; None where there is no factor."""
    for table in TABLES:
        delete(db, table, fishery=name)
    if not estimates:
        return
    (strata, effects, index), calendar, period = estimates, fishery.calendar, pl.col("period")
    factors = effects["factor"].unique(maintain_order=True).to_list()
    strata = _with_effective_effort(strata, factors, effects)

    is_last_year = period > period.max() - calendar.per_year
    use = pl.concat(
        strata.group_by(level=f"level {place}")
        .agg(
            pl.col("sets").sum(),
            power=EFFECTIVE.filter(is_last_year).sum() / EFFORT.filter(is_last_year).sum(),
            last_fished=calendar.starts(period.max()),
        )
        .with_columns(factor=pl.lit(factor))
        for place, factor in enumerate(factors)
    )
    insert(db, "factor_effects", effects.join(use, ["factor", "level"], maintain_order="left"), fishery=name)

    by_year = strata.group_by(year=period // calendar.per_year)
    years = by_year.agg(pl.col("sets").sum(), nominal_cpue=CATCH.sum() / EFFORT.sum())
    insert(db, "abundance_index", index.join(years, "year", maintain_order="left"), fishery=name)

    trailing = strata.group_by("period").agg(EFFORT.sum(), EFFECTIVE.sum()).sort("period")
    trailing = trailing.rolling("period", period=f"{calendar.per_year}i").agg(power=EFFECTIVE.sum() / EFFORT.sum())
    insert(db, "fleet_power", trailing.select("power", fleet_as_of=calendar.starts(period)), fishery=name)

    powers = with_places(strata.group_by("period", "cell").agg(power=EFFECTIVE.sum() / EFFORT.sum()), fishery)
    rows = select(db, "observations", fishery=name)
    rows = rows.join(powers, ["period_start", "lat", "lon"], "left", maintain_order="left")
    rows = rows.with_columns(standardised_cpue=pl.col("cpue") / pl.col("power").fill_null(1))
    replace(db, "observations", rows.drop("period", "cell", "power"), fishery=name)


def store_later_observations(db: Database, name: str, fishery: Fishery) -> None:
    """What was caught in the rest of each period whose first sets a forecast had read."""
    effects, calendar = select(db, "factor_effects", fishery=name), fishery.calendar
    factors = sorted(effects["factor"].unique(), key=lambda factor: factor != "vessel")
    delete(db, "later_observations", fishery=name)
    since: date
    for since in frame(db, PART_PERIODS, [name])["sets_before"]:
        end = calendar.start(calendar.number(since) + 1)
        strata = strata_of(db, f"catch.{fishery.catch}", fishery, factors, since, end)
        by_cell = _with_effective_effort(strata, factors, effects).group_by("period", "cell")
        rows = by_cell.agg(
            EFFORT.sum(), cpue=CATCH.sum() / EFFORT.sum(), standardised_cpue=CATCH.sum() / EFFECTIVE.sum()
        )
        insert(db, "later_observations", with_places(rows, fishery).drop("period", "cell"), fishery=name, since=since)


def _with_effective_effort(strata: pl.DataFrame, factors: list[str], effects: pl.DataFrame) -> pl.DataFrame:
    effective = EFFORT
    for place, factor in enumerate(factors):
        own = effects.filter(factor=factor)
        effective *= pl.col(f"level {place}").replace_strict(own["level"], own["effect"], default=1.0)
    return strata.with_columns(effective=effective)
