"""One model's share of a fold, complete in itself so that it can run on another machine."""

import hashlib
import time
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from models.folds import Fold, stacked
from models.history import History
from models.interface import CannotTrain, Forecast, Model, Samples, Tabular, Trained, Training
from models.ocean_effects import OceanEffects, Scenarios


@dataclass(frozen=True)
class Work:
    model: Model
    samples: Samples
    history: History
    fit_issue: int
    fold: Fold
    training: Training
    trained: Trained | None = None  # an earlier fit on the same data
    is_holdout: bool = False  # only its forecasts of fished cells are kept
    explains: bool = False  # whether the ocean's effects at the first issue are wanted

    def training_history(self) -> History:
        """Only the sources that the model declares, so that news in the others does not train it again."""
        model, known = self.model, self.history.known_at(self.fit_issue)
        if not model.uses_other_sources:
            known = replace(known, indices={}, support={})
        if model.features == Tabular(ocean=False):
            known = replace(known, ocean={})
        return known.for_training()

    def known_at(self, issue: int) -> History:
        wanted = self.history.catch.fished(self.fold[issue]) if self.is_holdout else None
        return replace(self.history.known_at(issue), wanted=wanted)

    def fingerprint(self) -> str:
        """Equal whenever `fit` would be given equal data."""
        digest = hashlib.sha256()
        _feed(digest, (self.samples, self.training_history()))
        return digest.hexdigest()[:32]


@dataclass(frozen=True)
class Done:
    trained: Trained
    training_seconds: float
    forecast: Forecast  # stacked over the fold's issues
    effects: OceanEffects | None = None


def carry_out(work: Work) -> Done:
    try:
        return _carry_out(work)
    except SystemExit as stop:  # in a user's model
        raise CannotTrain(f"it called exit({stop.code})") from None


def _carry_out(work: Work) -> Done:
    model, began = work.model, time.perf_counter()
    trained = work.trained or model.fit(work.samples, work.training_history(), work.training)
    seconds = time.perf_counter() - began
    forecasts = (model.predict(trained, work.known_at(issue), targets) for issue, targets in work.fold.items())
    done, first = Done(trained, seconds, stacked(forecasts)), min(work.fold)
    if not work.explains:
        return done
    return replace(done, effects=Scenarios(work.known_at(first), work.fold[first]).effects_in(model, trained))


def _feed(digest: Any, value: Any) -> None:
    if isinstance(value, np.ndarray):
        digest.update(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).data)
    elif is_dataclass(value):
        _feed(digest, {each.name: getattr(value, each.name) for each in fields(value)})
    elif isinstance(value, dict):
        _feed(digest, tuple(value.items()))
    elif isinstance(value, tuple):
        for item in value:
            _feed(digest, item)
    else:
        digest.update(f"{value!r};".encode())
