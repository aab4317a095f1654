"""Blends a fold's members by the weights that they have earned, and stores those weights."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from flows.forecasting.data import FisheryData
from flows.forecasting.training import Attempt, store_model
from flows.runtime.tasks import step
from models.blend import blend, weights_at
from models.folds import Fold, catch_ages, issues_and_targets, part_of, stacked
from models.history import History
from models.interface import Forecast, Trained
from models.registry import ENSEMBLE
from models.weights import FIGURES, Record, fit_weights
from warehouse.store.database import replace
from warehouse.store.hashes import digest


@step("blend", "ensemble for {title}")
def blend_members(
    title: str, record: Record, forecasts: Mapping[str, Forecast], history: History, fold: Fold
) -> tuple[Trained, Forecast]:
    weights, issues = fit_weights(record, list(forecasts)), issues_and_targets(fold)[0]
    return weights, stacked(
        blend(
            weights,
            {model: part_of(forecast, issues == issue) for model, forecast in forecasts.items()},
            history.known_at(issue),
            targets,
        )
        for issue, targets in fold.items()
    )


def store_ensemble(
    data: FisheryData, history: History, fold: Fold, weights: Trained, members: Mapping[str, Attempt], samples: int
) -> str:
    """Returns its `model_id`."""
    ages, uses = np.unique(catch_ages(history, fold), return_counts=True)
    by_age = {f"{figure}_weight": weights_at(weights, figure, ages) for figure in FIGURES}
    settings = {
        f"{column}.{member}": float(np.average(weight, weights=uses))
        for column, each in by_age.items()
        for member, weight in each.items()
    }
    kept = {name: each.model_id for name, each in members.items() if not each.failure}
    model_id = digest(kept, settings, ages.tolist(), [each.failure for each in members.values()])[:16]
    row = {"fishery": data.name, "model": ENSEMBLE, "issued": data.calendar.start(data.first_period + min(fold))}
    row |= {"purpose": "forecast", "data_fingerprint": digest(kept), "samples": samples, "run_id": data.run.id}
    store_model(data, model_id, row | {"seed": data.run.project.compute.seed}, Trained({}, settings=settings))
    means = [
        {"fishery": data.name, "member": member, "left_out": attempt.failure}
        | {column: settings.get(f"{column}.{member}", 0.0) for column in by_age}
        for member, attempt in members.items()
    ]
    replace(data.run.db, "ensemble_weights", means, model_id=model_id)
    aged = (
        pl.DataFrame({"member": member, "catch_age_months": ages} | {name: by_age[name][member] for name in by_age})
        for member in kept
    )
    replace(data.run.db, "ensemble_weights_by_age", pl.concat(aged), fishery=data.name, model_id=model_id)
    return model_id
