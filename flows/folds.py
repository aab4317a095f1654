"""Runs folds: every model's features, training and forecasts, then the blend. Live runs and backtests both do this."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import duckdb
import numpy as np
import polars as pl

from flows.executors import Executor, executor
from flows.features import build, materialize
from flows.histories import Plan
from flows.outcome import cause_of
from flows.run import step
from flows.training import Attempt, Unstarted, record_model
from models.blend import blend, weights_at
from models.bounds import local_range
from models.folds import Fold, Rehearsal, catch_ages, figures_of, issues_and_targets, part_of, stacked
from models.history import History
from models.interface import CannotTrain, Forecast, Trained, Training
from models.registry import ENSEMBLE, MODELS
from models.weights import FIGURES, fit_weights
from models.work import Work
from warehouse.errors import Refusal
from warehouse.ingest.files import FILE_NAME, held_files
from warehouse.store.database import replace
from warehouse.store.forecasts import ForecastSet, forecast_rows
from warehouse.store.runs import VERSION
from warehouse.store.stamps import digest


@dataclass(frozen=True)
class Checked:
    """A model's forecasts for a fold, as rows that passed their checks."""

    model: str
    model_id: str
    rows: pl.DataFrame


def sets_of(plan: Plan, fold: Fold, models: Sequence[str], kind: str) -> dict[str, ForecastSet]:
    """What each model would write, with a hash of all that its rows depend on."""
    run, compute = plan.run, plan.run.project.compute
    settings = {name: source.model_dump(exclude={"path"}) for name, source in plan.sources.items()}
    files = held_files(run.db, plan.name).with_columns(FILE_NAME).rows()
    periods = [(plan.first_period + part).tolist() for part in issues_and_targets(fold)]
    shared: tuple = (VERSION, plan.fishery, settings, files, plan.hidden, periods, kind)
    shared += (compute.seed, compute.require_gpu)
    versions = {model: MODELS[model].version for model in models if model != ENSEMBLE}
    issued, delay = plan.calendar.start(periods[0][0]), plan.delays[plan.own_catch]
    catch = plan.catches[plan.own_catch]
    so_far = catch.nominal.so_far
    shared += (so_far and float(np.nansum(so_far.effort)),)  # on another day, the same files may give more sets
    terms = (catch.fleet_as_of(next(iter(fold))), catch.before if so_far else None)
    hashes = {model: digest(shared, versions.get(model, versions)) for model in models}
    return {
        model: ForecastSet(plan.name, model, issued, kind, delay, run.id, hashes[model], *terms) for model in models
    }


def run_folds(
    plan: Plan, folds: Sequence[Fold], models: Sequence[str], *, keep_features: bool
) -> Iterator[list[Checked]]:
    compute = plan.run.project.compute
    plan.run.progress.expect(len(folds) * (2 * len(models) - 1 if ENSEMBLE in models else len(models)))
    # A cluster takes all the folds at once. One machine starts a fold ahead, so that it has work for both threads.
    ahead = len(folds) if compute.dask_scheduler else 1
    with executor(compute) as start:
        started: deque[_StartedFold] = deque()
        for fold in folds:
            started.append(_StartedFold(plan, fold, models, start, keep_features))
            if len(started) > ahead:
                yield started.popleft().finish()
        while started:
            yield started.popleft().finish()


class _StartedFold:
    def __init__(self, plan: Plan, fold: Fold, models: Sequence[str], start: Executor, keep_features: bool) -> None:
        self.plan, self.fold, self.start, self.issue = plan, fold, start, next(iter(fold))
        self.title = f"{plan.name}, issue {plan.calendar.name(plan.first_period + self.issue)}"
        self.has_ensemble, self.history = ENSEMBLE in models, plan.standardised(fold)
        members = [model for model in models if model != ENSEMBLE]
        self.attempts = {
            model: self._attempt(model, self.history, self.issue, fold, "forecast", keep_features) for model in members
        }
        self.rehearsal = rehearsal = Rehearsal.before(self.issue, plan.fishery.leads, self.history.known_at(self.issue))
        self.rehearsed = {
            model: self._attempt(model, rehearsal.history, rehearsal.fit_issue, rehearsal.fold, "record")
            for model in (members if self.has_ensemble and rehearsal.fold else ())
        }
        known = {issue: self.history.known_at(issue) for issue in fold}
        # Coasts on the land mask are coarse, so a cell that was fished is sea whatever the mask says.
        self.served = {issue: each.is_sea | np.isfinite(each.catch.cpue).any(axis=0) for issue, each in known.items()}
        self.bounds = {issue: local_range(each) for issue, each in known.items()}

    def finish(self) -> list[Checked]:
        checked, forecasts, left_out = [], {}, {}
        for model, attempt in self.attempts.items():
            outcome = attempt.finish()
            try:
                if outcome.forecast is None:
                    raise CannotTrain(outcome.failure)
                checked.append(_check(self, model, outcome.model_id, outcome.forecast))
                forecasts[model] = outcome.forecast
            except (CannotTrain, Refusal) as error:
                left_out[model] = cause_of(error)
                issue = self.plan.calendar.name(self.plan.first_period + self.issue)
                self.plan.run.left_out.append(f"{self.plan.name}: {model} was left out of {issue}: {error}")
        if self.has_ensemble:
            record = {model: attempt.finish().forecast for model, attempt in self.rehearsed.items()}
            usable = {model: past for model, past in record.items() if past and model in forecasts and _is_finite(past)}
            model_id, blended = _blend(self, forecasts, usable, left_out, [each.model_id for each in checked])
            checked.append(_check(self, ENSEMBLE, model_id, blended))
        if not checked:
            raise Refusal("no model gave a forecast")
        return checked

    def _attempt(
        self, model: str, history: History, fit_issue: int, fold: Fold, purpose: str, keep_features: bool = False
    ) -> Attempt | Unstarted:
        plan, compute = self.plan, self.plan.run.project.compute
        plan.run.progress.show(f"{plan.name}: features for {model}")
        try:
            table = build(plan, MODELS[model].features, history, fit_issue, fold)
            if keep_features:
                materialize(plan, model, table)
        except duckdb.Error:
            raise
        except Exception as error:
            return Unstarted(f"its features could not be built: {cause_of(error)}")
        training = Training(compute.seed, compute.require_gpu and MODELS[model].is_network)
        return Attempt(plan, Work(model, table.samples, table.history, fit_issue, fold, training), purpose, self.start)


def _is_finite(forecast: Forecast) -> bool:
    return all(np.isfinite(values).all() for values in figures_of(forecast).values())


@step("blend", "ensemble for {started.title}")
def _blend(
    started: _StartedFold,
    forecasts: dict[str, Forecast],
    record: dict[str, Forecast],
    left_out: dict[str, str],
    member_ids: list[str],
) -> tuple[str, Forecast]:
    plan, fold = started.plan, started.fold
    past = started.rehearsal.record(record)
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
    model_id, issued = digest(member_ids, settings, ages.tolist(), left_out)[:16], plan.first_period + started.issue
    row = {"fishery": plan.name, "model": ENSEMBLE, "issued": plan.calendar.start(issued), "purpose": "forecast"}
    row |= {"data_fingerprint": digest(member_ids), "samples": len(past.period), "run_id": plan.run.id}
    record_model(plan, model_id, row | {"seed": plan.run.project.compute.seed}, Trained({}, settings=settings))
    weights = [
        {"fishery": plan.name, "member": member, "left_out": left_out.get(member)}
        | {column: settings.get(f"{column}.{member}", 0.0) for column in by_age}
        for member in started.attempts
    ]
    replace(plan.run.db, "ensemble_weights", weights, model_id=model_id)
    aged = (
        pl.DataFrame({"member": member, "catch_age_months": ages} | {name: by_age[name][member] for name in by_age})
        for member in forecasts
    )
    replace(plan.run.db, "ensemble_weights_by_age", pl.concat(aged), fishery=plan.name, model_id=model_id)
    plan.run.progress.advance(f"ensemble for {started.title}: blended")
    return model_id, blended


@step("check forecasts", "check {model} for {started.title}")
def _check(started: _StartedFold, model: str, model_id: str, forecast: Forecast) -> Checked:
    from validation.outputs import check_forecasts

    plan = started.plan
    issues, targets = issues_and_targets(started.fold)
    served, bounds = np.stack([started.served[issue] for issue in issues]), started.bounds
    first = plan.first_period
    rows = forecast_rows(plan.fishery, first + issues, first + targets, served, figures_of(forecast))
    lowest, highest = np.stack([bounds[issue] for issue in issues], axis=1)[:, served]
    plan.run.judge(plan.name, check_forecasts(model, rows, lowest, highest))
    return Checked(model, model_id, rows)
