"""Keeps `skill` and `reliability` in step with the forecasts and their outcomes."""

from flows.run import Run, step
from validation import scores
from warehouse.store.database import replace
from warehouse.store.forecasts import with_outcomes
from warehouse.store.standardised import store_later_observations


@step("score", "score the forecasts of {name}")
def update_skill(run: Run, name: str) -> None:
    calendar = run.project.fishery[name].calendar
    store_later_observations(run.db, name, run.project.fishery[name])
    pairs = scores.identical_rows(with_outcomes(run.db, name, calendar.start(calendar.number(run.today))))
    replace(run.db, "skill", scores.skill(pairs), fishery=name)
    replace(run.db, "reliability", scores.reliability(pairs), fishery=name)
