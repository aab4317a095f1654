"""Runs folds: every model's features, training and forecasts, then the blend. Live runs and backtests both do this."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from flows.forecasting.data import FisheryData
from flows.forecasting.ensemble import blend_members, store_ensemble
from flows.forecasting.holdouts import Holdouts
from flows.forecasting.selection import SelectedModels
from flows.forecasting.training import Attempt, Trainer, code_version
from flows.runtime.failures import cause_of
from flows.runtime.run import current_run
from flows.runtime.tasks import step
from models.bounds import local_range
from models.folds import Fold, figures_of, issues_and_targets
from models.interface import CannotTrain, Forecast
from models.ocean_effects import OceanEffects, Scenarios
from models.registry import ENSEMBLE
from warehouse.errors import Refusal
from warehouse.ingest.files import FILE_NAME, held_files
from warehouse.store.forecasts import ForecastSet, forecast_rows
from warehouse.store.hashes import digest


@dataclass(frozen=True)
class Checked:
    """A model's forecasts for a fold, as rows that passed their checks."""

    model: str
    model_id: str
    rows: pl.DataFrame
    effects: OceanEffects | None = None


Store = Callable[[Fold, list[Checked]], None]


def sets_of(data: FisheryData, fold: Fold, models: SelectedModels, kind: str) -> dict[str, ForecastSet]:
    """What each model would write, with a hash of all that its rows depend on."""
    run, compute = data.run, data.run.project.compute
    settings = {name: source.model_dump(exclude={"path"}) for name, source in data.sources.items()}
    files = held_files(run.db, data.name).with_columns(FILE_NAME).rows()
    periods = [(data.first_period + part).tolist() for part in issues_and_targets(fold)]
    shared: tuple = (data.fishery, settings, files, data.hidden, periods, kind)
    shared += (compute.seed, compute.require_gpu)
    versions = {name: code_version(model) for name, model in models.members.items()}
    issued, delay = data.calendar.start(periods[0][0]), data.delays[data.own_catch]
    catch = data.catches[data.own_catch]
    so_far = catch.nominal.so_far
    shared += (so_far and float(np.nansum(so_far.effort)),)  # on another day, the same files may give more sets
    terms = (catch.fleet_as_of(catch.nominal, min(fold)), catch.before if so_far else None)
    hashes = {model: digest(shared, versions.get(model, versions)) for model in models.names}
    return {
        model: ForecastSet(data.name, model, issued, kind, delay, run.id, hashes[model], *terms) for model in hashes
    }


def run_folds(
    data: FisheryData, folds: Sequence[Fold], models: SelectedModels, holdouts: Holdouts, store: Store, *, is_live: bool
) -> Iterator[None]:
    """Yields once the last fit is submitted, so that other work can go on meanwhile."""
    lacking = sum(bool(span.lacking(model)) for span in holdouts for model in models.members)
    data.run.progress.expect(len(folds) * len(models.names) + lacking)
    trainer = Trainer(data, models.members, is_live=is_live)
    spans = (span.start(trainer) for span in holdouts)
    own = (partial(_StartedFold(data, fold, models, trainer, holdouts).finish, store) for fold in folds)
    started = deque[Callable[[], None]]()
    for finish in chain[Callable[[], None]](spans, own):
        started.append(finish)
        if len(started) > data.run.workers.count + 2:  # enough to keep them busy; more would only take memory
            started.popleft()()
    yield
    while started:
        started.popleft()()


def holdouts_for(data: FisheryData, folds: Sequence[Fold], models: SelectedModels) -> Holdouts:
    return Holdouts(data, folds if models.has_ensemble else (), models.members)


class _StartedFold:
    def __init__(
        self, data: FisheryData, fold: Fold, models: SelectedModels, trainer: Trainer, holdouts: Holdouts
    ) -> None:
        self.data, self.fold, self.holdouts, self.issue = data, fold, holdouts, min(fold)
        self.issue_name = data.calendar.name(data.first_period + self.issue)
        self.title = f"{data.name}, issue {self.issue_name}"
        self.has_ensemble, self.history = models.has_ensemble, data.standardised(data.history, fold)
        self.waits = {name: trainer.start(name, self.history, self.issue, fold, "forecast") for name in models.members}
        known = {issue: self.history.known_at(issue) for issue in fold}
        # Coasts on the land mask are coarse, so a cell that was fished is sea whatever the mask says.
        self.sea = {issue: each.is_sea | np.isfinite(each.catch.cpue).any(axis=0) for issue, each in known.items()}
        self.bounds = {issue: local_range(each) for issue, each in known.items()}

    def finish(self, store: Store) -> None:
        attempts, checked = {model: wait() for model, wait in self.waits.items()}, []
        for model, attempt in attempts.items():
            try:
                if attempt.done is None:
                    raise CannotTrain(attempt.failure)
                rows = self._checked_rows(model, attempt.done.forecast, attempt.task)
                checked.append(Checked(model, attempt.model_id, rows, attempt.done.effects))
            except (CannotTrain, Refusal) as error:
                attempts[model] = Attempt(attempt.model_id, failure=cause_of(error))
                self.data.run.left_out.append(f"{self.data.name}: {model} was left out of {self.issue_name}: {error}")
        if self.has_ensemble:
            checked.append(self._ensemble(attempts))
        if not checked:
            raise Refusal("no model gave a forecast")
        store(self.fold, checked)

    def _ensemble(self, attempts: Mapping[str, Attempt]) -> Checked:
        known, effects = self.history.known_at(self.issue), None
        members = {model: each.done for model, each in attempts.items() if each.done}
        record, forecasts = self.holdouts.record(self.issue, known), {name: members[name].forecast for name in members}
        after = [each.task for each in attempts.values() if each.task]
        weights, blended = blend_members(self.title, record, forecasts, self.history, self.fold, wait_for=after)
        model_id = store_ensemble(self.data, self.history, self.fold, weights, attempts, len(record.period))
        self.data.run.progress.advance(f"ensemble for {self.title}: blended")
        if any(each.effects for each in members.values()):
            effects = Scenarios(known, self.fold[self.issue]).blended(weights, members, blended)
        return Checked(ENSEMBLE, model_id, self._checked_rows(ENSEMBLE, blended, blended), effects)

    def _checked_rows(self, model: str, forecast: Forecast, after: object) -> pl.DataFrame:
        data, (issues, targets) = self.data, issues_and_targets(self.fold)
        sea, first = np.stack([self.sea[issue] for issue in issues]), data.first_period
        rows = forecast_rows(data.fishery, first + issues, first + targets, sea, figures_of(forecast))
        bounds = np.stack([self.bounds[issue] for issue in issues], axis=1)[:, sea]
        _check(self.title, data.name, model, rows, bounds, wait_for=[after])
        return rows


@step("check forecasts", "check {model} for {title}")
def _check(title: str, name: str, model: str, rows: pl.DataFrame, bounds: np.ndarray) -> None:
    from validation.outputs import check_forecasts

    current_run().judge(name, check_forecasts(model, rows, *bounds))
