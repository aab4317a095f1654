"""Runs folds: every model's features, training and forecasts, then the blend. Live runs and backtests both do this."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from flows.forecasting.data import FisheryData
from flows.forecasting.holdouts import Holdouts
from flows.forecasting.selection import SelectedModels
from flows.forecasting.training import Starter, code_version, starter, store_model
from flows.runtime.failures import cause_of
from flows.runtime.tasks import step
from models.blend import blend, weights_at
from models.bounds import local_range
from models.folds import Fold, catch_ages, figures_of, issues_and_targets, part_of, stacked
from models.interface import CannotTrain, Forecast, Trained
from models.registry import ENSEMBLE
from models.weights import FIGURES, fit_weights
from warehouse.errors import Refusal
from warehouse.ingest.files import FILE_NAME, held_files
from warehouse.store.database import replace
from warehouse.store.forecasts import ForecastSet, forecast_rows
from warehouse.store.hashes import digest


@dataclass(frozen=True)
class Checked:
    """A model's forecasts for a fold, as rows that passed their checks."""

    model: str
    model_id: str
    rows: pl.DataFrame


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
    data: FisheryData,
    folds: Sequence[Fold],
    models: SelectedModels,
    holdouts: Holdouts,
    store: Store,
    *,
    keep_features: bool,
) -> Iterator[None]:
    """Yields once the last fit is submitted, so that other work can go on meanwhile."""
    lacking = sum(bool(span.lacking(model)) for span in holdouts for model in models.members)
    data.run.progress.expect(len(folds) * len(models.names) + lacking)
    start = starter(data, models.members, keep_features=keep_features)
    spans = (span.start(start) for span in holdouts)
    own = (partial(_StartedFold(data, fold, models, start, holdouts).finish, store) for fold in folds)
    started = deque[Callable[[], None]]()
    for finish in chain[Callable[[], None]](spans, own):
        started.append(finish)
        if len(started) > data.run.workers.count + 1:  # enough to keep them busy; more would only take memory
            started.popleft()()
    yield
    while started:
        started.popleft()()


def holdouts_for(data: FisheryData, folds: Sequence[Fold], models: SelectedModels) -> Holdouts:
    return Holdouts(data, folds if models.has_ensemble else (), models.members)


class _StartedFold:
    def __init__(
        self, data: FisheryData, fold: Fold, models: SelectedModels, start: Starter, holdouts: Holdouts
    ) -> None:
        self.data, self.fold, self.holdouts, self.issue = data, fold, holdouts, min(fold)
        self.title = f"{data.name}, issue {data.calendar.name(data.first_period + self.issue)}"
        self.has_ensemble, self.history = models.has_ensemble, data.standardised(data.history, fold)
        self.attempts = {model: start(model, self.history, self.issue, fold, "forecast") for model in models.members}
        known = {issue: self.history.known_at(issue) for issue in fold}
        # Coasts on the land mask are coarse, so a cell that was fished is sea whatever the mask says.
        self.served = {issue: each.is_sea | np.isfinite(each.catch.cpue).any(axis=0) for issue, each in known.items()}
        self.bounds = {issue: local_range(each) for issue, each in known.items()}

    def finish(self, store: Store) -> None:
        checked, forecasts, left_out = [], {}, {}
        for model, wait in self.attempts.items():
            outcome = wait()
            try:
                if outcome.forecast is None:
                    raise CannotTrain(outcome.failure)
                checked.append(_check(self, model, outcome.model_id, outcome.forecast))
                forecasts[model] = outcome.forecast
            except (CannotTrain, Refusal) as error:
                left_out[model] = cause_of(error)
                issue = self.data.calendar.name(self.data.first_period + self.issue)
                self.data.run.left_out.append(f"{self.data.name}: {model} was left out of {issue}: {error}")
        if self.has_ensemble:
            model_id, blended = _blend(self, forecasts, left_out, [each.model_id for each in checked])
            checked.append(_check(self, ENSEMBLE, model_id, blended))
        if not checked:
            raise Refusal("no model gave a forecast")
        store(self.fold, checked)


@step("blend", "ensemble for {started.title}")
def _blend(
    started: _StartedFold,
    forecasts: dict[str, Forecast],
    left_out: dict[str, str],
    member_ids: list[str],
) -> tuple[str, Forecast]:
    data, fold = started.data, started.fold
    past = started.holdouts.record(started.issue, started.history.known_at(started.issue))
    trained = fit_weights(past, list(forecasts))
    issues, _ = issues_and_targets(fold)
    blended = stacked(
        blend(
            trained,
            {model: part_of(forecast, issues == issue) for model, forecast in forecasts.items()},
            started.history.known_at(issue),
            targets,
        )
        for issue, targets in fold.items()
    )

    ages, uses = np.unique(catch_ages(started.history, fold), return_counts=True)
    by_age = {f"{figure}_weight": weights_at(trained, figure, ages) for figure in FIGURES}
    settings = {
        f"{column}.{member}": float(np.average(weight, weights=uses))
        for column, weights in by_age.items()
        for member, weight in weights.items()
    }
    model_id, issued = digest(member_ids, settings, ages.tolist(), left_out)[:16], data.first_period + started.issue
    row = {"fishery": data.name, "model": ENSEMBLE, "issued": data.calendar.start(issued), "purpose": "forecast"}
    row |= {"data_fingerprint": digest(member_ids), "samples": len(past.period), "run_id": data.run.id}
    store_model(data, model_id, row | {"seed": data.run.project.compute.seed}, Trained({}, settings=settings))
    weights = [
        {"fishery": data.name, "member": member, "left_out": left_out.get(member)}
        | {column: settings.get(f"{column}.{member}", 0.0) for column in by_age}
        for member in started.attempts
    ]
    replace(data.run.db, "ensemble_weights", weights, model_id=model_id)
    aged = (
        pl.DataFrame({"member": member, "catch_age_months": ages} | {name: by_age[name][member] for name in by_age})
        for member in forecasts
    )
    replace(data.run.db, "ensemble_weights_by_age", pl.concat(aged), fishery=data.name, model_id=model_id)
    data.run.progress.advance(f"ensemble for {started.title}: blended")
    return model_id, blended


@step("check forecasts", "check {model} for {started.title}")
def _check(started: _StartedFold, model: str, model_id: str, forecast: Forecast) -> Checked:
    from validation.outputs import check_forecasts

    data = started.data
    issues, targets = issues_and_targets(started.fold)
    served, bounds = np.stack([started.served[issue] for issue in issues]), started.bounds
    first = data.first_period
    rows = forecast_rows(data.fishery, first + issues, first + targets, served, figures_of(forecast))
    lowest, highest = np.stack([bounds[issue] for issue in issues], axis=1)[:, served]
    data.run.judge(data.name, check_forecasts(model, rows, lowest, highest))
    return Checked(model, model_id, rows)
