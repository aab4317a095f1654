"""The monthly flow: ingest, validate, features, train, forecast, check, publish."""

from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from flows.forecasting.data import FisheryData
from flows.forecasting.folds import Checked, holdouts_for, run_folds, sets_of
from flows.forecasting.ocean_effects import store_effects
from flows.forecasting.selection import selected_models
from flows.ingesting.fishery import ingest_fishery
from flows.ingesting.scoring import update_scores
from flows.runtime.dates import days_of
from flows.runtime.lifecycle import command_flow, running
from flows.runtime.notices import Request
from flows.runtime.overlap import Job, for_each_fishery
from flows.runtime.run import current_run
from models.folds import fold_of
from models.registry import ENSEMBLE
from warehouse.config.project import load_project
from warehouse.errors import Refusal
from warehouse.ingest.files import held_files
from warehouse.store.database import insert, transaction
from warehouse.store.forecasts import earlier_run, newest_issue, repeat_forecasts, retire, store_forecasts
from warehouse.store.runs import repeat_checks


@command_flow("run")
def monthly_flow(
    config: str,
    home: str,
    issue: str | None = None,
    fisheries: list[str] | None = None,
    models: list[str] | None = None,
    period: Literal["month", "8day"] | None = None,
) -> None:
    """Forecast every lead from one issue, by default the current period."""
    with suppress(Refusal, OSError):  # the run itself records what is wrong
        if period and not load_project(Path(config)).select(fisheries or (), period):
            return  # the 8-day schedule, in a project with no such fishery
    with running("run", config, home, Request(issue, fisheries, models, period)) as run:
        day = days_of(issue, "--issue")[0] if issue else run.today
        names = run.project.select(fisheries or (), period)
        for_each_fishery(run, names, partial(forecast_fishery, day=day, chosen=models or []))


def forecast_fishery(name: str, day: date, chosen: list[str]) -> Job:
    run = current_run()
    models = selected_models(run.project, name, chosen)
    calendar = run.project.fishery[name].calendar
    issue, current = calendar.number(day), calendar.number(run.today)
    if issue > current:  # it would be served in place of every real issue until then
        raise Refusal(f"the issue {calendar.name(issue)} has not begun; to see further ahead, raise `leads`")
    ingest_fishery(run, name, chosen)
    data = FisheryData(run, name, issue, is_current=issue == current, day=min(day, run.today))
    fold = fold_of([issue - data.first_period], data.fishery.leads, data.history)
    if not fold:
        run.progress.say(f"{name}: no lead from {calendar.name(issue)} is in season, so there is nothing to forecast")
        return
    data.require_catch(issue)
    insert(run.db, "input_ages", data.ages(issue), run_id=run.id, fishery=name)  # kept even if they fail the run

    sets = sets_of(data, fold, models, "live" if issue == current else "replay")
    earlier = [earlier_run(run.db, each) for each in sets.values()]
    is_repeat = None not in earlier and len(set(earlier)) == 1
    if not is_repeat:
        data.check_freshness(must_be_fresh=True)
        holdouts, checked = holdouts_for(data, [fold], models), list[Checked]()
        yield from run_folds(data, [fold], models, holdouts, lambda _, each: checked.extend(each), is_live=True)
    with transaction(run.db):
        if is_repeat:
            repeat_checks(run.db, run.id, name, str(earlier[0]))
            for each in sets.values():
                repeat_forecasts(run.db, each)
        else:
            for each in sets.values():  # even those of a model that was left out this time
                retire(run.db, each)
            for result in checked:
                store_forecasts(run.db, sets[result.model], result.model_id, result.rows)
            if newest_issue(run.db, name) == calendar.start(issue):  # they speak for the forecast that is served
                holdouts.keep()
                if models.has_ensemble:
                    store_effects(data, fold[min(fold)], {each.model: each.effects for each in checked if each.effects})
        update_scores(run, name)
        insert(run.db, "run_inputs", held_files(run.db, name), run_id=run.id, fishery=name)
    news = "nothing is new, so the forecasts are the same" if is_repeat else f"forecast by {len(checked)} models"
    run.progress.say(f"{name}, issue {calendar.name(issue)}: {news}")
    if not models.has_ensemble:
        run.progress.warn(f"{name}: nothing new is served, since only {ENSEMBLE} is; see the table `forecasts`")
