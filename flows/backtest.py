"""The backtest flow: the monthly flow's folds, one per year of issues."""

from datetime import date
from functools import partial

import polars as pl

from flows.forecasting.data import FisheryData
from flows.forecasting.folds import Checked, holdouts_for, run_folds, sets_of
from flows.forecasting.selection import selected_models
from flows.ingesting.fishery import ingest_fishery
from flows.ingesting.scoring import update_scores
from flows.runtime.dates import days_of
from flows.runtime.lifecycle import command_flow, running
from flows.runtime.overlap import Job, for_each_fishery
from flows.runtime.run import current_run
from models.folds import Fold, yearly_folds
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
        chosen = [REFERENCE, *models] if models else []  # skill is measured against the reference, so it always runs
        names = run.project.select(fisheries or ())
        for_each_fishery(run, names, partial(backtest_fishery, days=days, catch_delay=catch_delay, chosen=chosen))


def backtest_fishery(name: str, days: tuple[date, date], catch_delay: int | None, chosen: list[str]) -> Job:
    run = current_run()
    models = selected_models(run.project, name, chosen)
    ingest_fishery(run, name, chosen)
    first, last = (run.project.fishery[name].calendar.number(day) for day in days)
    data = FisheryData(run, name, last, catch_delay=catch_delay)
    wanted = range(first - data.first_period, last - data.first_period + 1)
    folds = yearly_folds(wanted, data.fishery.leads, data.history)
    if not folds:
        run.progress.say(f"{name}: no period in that range is in season, so there is nothing to forecast")
        return
    data.require_catch(data.first_period + next(iter(folds[0])))

    sets = {min(fold): sets_of(data, fold, models, "backtest") for fold in folds}
    to_do = [fold for fold in folds if not all(earlier_run(run.db, each) for each in sets[min(fold)].values())]

    def store(fold: Fold, checked: list[Checked]) -> None:
        issues = [data.first_period + issue for issue in fold]
        delay = pl.col("issued").replace_strict({data.calendar.start(each): data.catch_delay(each) for each in issues})
        with transaction(run.db):
            for result in checked:
                rows = result.rows.with_columns(catch_delay=delay)
                store_backtest(run.db, sets[min(fold)][result.model], result.model_id, rows)
            ages = pl.concat(map(data.ages, issues))
            insert(run.db, "input_ages", ages, run_id=run.id, fishery=name)

    if to_do:
        insert(run.db, "run_inputs", held_files(run.db, name), run_id=run.id, fishery=name)
        yield from run_folds(data, to_do, models, holdouts_for(data, to_do, models), store, is_live=False)
    with transaction(run.db):
        update_scores(run, name)
    run.progress.say(f"{name}: backtested {len(folds)} folds, of which {len(folds) - len(to_do)} were already done")
