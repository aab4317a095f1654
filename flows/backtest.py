"""The backtest flow: the monthly flow's folds, one per year of issues."""

from datetime import date

import polars as pl

from flows.folds import holdouts_for, run_folds, sets_of
from flows.histories import Plan
from flows.ingest import ingest_fishery
from flows.lineup import Lineup, lineup
from flows.periods import days_of
from flows.run import Run, command_flow, running
from flows.scoring import update_scores
from models.folds import yearly_folds
from validation.scores import REFERENCE
from warehouse.errors import Refusal
from warehouse.ingest.files import held_files
from warehouse.store.database import insert, transaction
from warehouse.store.forecasts import earlier_run, store_backtest


@command_flow("backtest")
def backtest_flow(
    config: str,
    home: str,
    first: str,
    last: str,
    fisheries: list[str] | None = None,
    catch_delay: int | None = None,
    models: list[str] | None = None,
) -> None:
    """Forecast each target period from `first` to `last` at every lead, refitting each year."""
    with running("backtest", config, home) as run:
        days = days_of(first, "--from")[0], days_of(last, "--to")[1]
        if days[0] > days[1]:
            raise Refusal(f"--from {first} is after --to {last}")
        if catch_delay is not None and catch_delay < 0:
            raise Refusal("--catch-delay cannot be negative")
        for name in run.project.select(fisheries or ()):
            with run.apart(name):
                # Skill is measured against the reference, so it always runs.
                chosen = lineup(run.project, name, [REFERENCE, *models] if models else ())
                backtest_fishery(run, name, days, catch_delay, chosen)


def backtest_fishery(run: Run, name: str, days: tuple[date, date], catch_delay: int | None, models: Lineup) -> None:
    ingest_fishery(run, name, models)
    first, last = (run.project.fishery[name].calendar.number(day) for day in days)
    plan = Plan(run, name, last, catch_delay=catch_delay)
    wanted = range(first - plan.first_period, last - plan.first_period + 1)
    folds = yearly_folds(wanted, plan.fishery.leads, plan.history)
    if not folds:
        run.progress.say(f"{name}: no period in that range is in season, so there is nothing to forecast")
        return
    plan.require_catch(plan.first_period + next(iter(folds[0])))

    every = [(fold, sets_of(plan, fold, models, "backtest")) for fold in folds]
    to_do = [(fold, sets) for fold, sets in every if not all(earlier_run(run.db, each) for each in sets.values())]
    if to_do:
        insert(run.db, "run_inputs", held_files(run.db, name), run_id=run.id, fishery=name)
    left = [fold for fold, _ in to_do]
    results = run_folds(plan, left, models, holdouts_for(plan, left, models), keep_features=False)
    for checked, (fold, sets) in zip(results, to_do, strict=True):
        issues = [plan.first_period + issue for issue in fold]
        delay = pl.col("issued").replace_strict({plan.calendar.start(each): plan.catch_delay(each) for each in issues})
        with transaction(run.db):
            for result in checked:
                store_backtest(run.db, sets[result.model], result.model_id, result.rows.with_columns(catch_delay=delay))
            ages = pl.concat(map(plan.ages, issues))
            insert(run.db, "input_ages", ages, run_id=run.id, fishery=name)
    with transaction(run.db):
        update_scores(run, name)
    run.progress.say(f"{name}: backtested {len(folds)} folds, of which {len(folds) - len(to_do)} were already done")
