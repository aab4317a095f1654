"""Keeps the central grounds, `skill`, `reliability` and `recent_outcomes` in step with the forecasts and the catch."""

from datetime import date

import numpy as np
import polars as pl

from flows.runtime.run import Run, current_run
from flows.runtime.tasks import step
from models.central import thresholds
from validation import scores
from warehouse.calendar import Calendar
from warehouse.config.project import Project
from warehouse.ingest.sets.vessels import too_few_vessels
from warehouse.store.database import Database, replace, select
from warehouse.store.outcomes import forecast_outcomes, mark_central, scoring_state, with_vessels
from warehouse.store.standardised import store_later_observations


def update_scores(run: Run, name: str) -> None:
    """Does nothing if no outcome, and no forecast that has one, is new."""
    state = scoring_state(run.db, name, run.project.fishery[name], run.today)
    if select(run.db, "scored_periods", **state).is_empty():
        _score(name)


@step("score", "score the forecasts of {name}")
def _score(name: str) -> None:
    run = current_run()
    store_later_observations(run.db, name, run.project.fishery[name])
    label_observations(run.db, name)
    store_scores(run.db, run.project, name, run.today)


def label_observations(db: Database, name: str) -> None:
    about = select(db, "fisheries", fishery=name).row(0, named=True)
    calendar, key = Calendar(about["period"]), ["fishery", "period_start", "lat", "lon"]

    def labelled(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.sort("period_start")
        period = rows.select(calendar.numbers(pl.col("period_start"))).to_series().to_numpy()
        cpue = rows["standardised_cpue"].to_numpy()
        bar = thresholds(about["label"], np.array(calendar.months()), period, cpue, period)
        return rows.select(key).with_columns(is_central=cpue > bar)

    whole = select(db, "observations", fishery=name)
    mark_central(db, "observations", labelled(whole))
    for (since, start), part in select(db, "later_observations", fishery=name).group_by("since", "period_start"):
        rows = labelled(pl.concat([whole.filter(pl.col("period_start") < start), part], how="diagonal"))
        mark_central(db, "later_observations", rows.filter(period_start=start).with_columns(since=since))


def store_scores(db: Database, project: Project, name: str, today: date) -> None:
    fishery = project.fishery[name]
    pairs = forecast_outcomes(db, scoring_state(db, name, fishery, today))
    # A replay was made knowing which month to pick, so it is no part of any record.
    scored = pairs.filter(pl.col("kind") != "replay")
    replace(db, "skill", scores.skill(scored), fishery=name)
    replace(db, "reliability", scores.reliability(scored), fishery=name)

    recent = scores.recent_pairs(pairs)
    if project.catch[fishery.catch].format == "table":
        outcomes = scores.outcomes(with_vessels(db, fishery, recent), too_few_vessels)
    else:
        outcomes = scores.outcomes(recent)
    about = select(db, "fisheries", fishery=name).select("unit", "is_simulated")
    replace(db, "recent_outcomes", outcomes.join(about, how="cross"), fishery=name)
