"""Builds a model's features, trains it unless an equal fit is stored, and forecasts with it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Protocol

import duckdb

import flows
import models
import warehouse.features
from flows.forecasting.data import FisheryData
from flows.forecasting.features import build, materialize
from flows.runtime.failures import cause_of
from models.folds import Fold
from models.history import History
from models.interface import Forecast, Model, Trained, Training
from models.work import Work
from warehouse.errors import Refusal
from warehouse.store.database import insert, select, transaction
from warehouse.store.database import replace as replace_rows
from warehouse.store.hashes import digest
from warehouse.store.states import load_state, save_state


@dataclass(frozen=True)
class Fit:
    model_id: str
    forecast: Forecast | None = None
    failure: str | None = None


class Starter(Protocol):
    def __call__(self, model: str, history: History, fit_issue: int, fold: Fold, purpose: str) -> Callable[[], Fit]:
        """Starts a model's work for a purpose, `forecast` or `record`, and returns a call that waits for it."""


def starter(data: FisheryData, members: Mapping[str, Model], *, keep_features: bool) -> Starter:
    def start(model: str, history: History, fit_issue: int, fold: Fold, purpose: str) -> Callable[[], Fit]:
        data.run.progress.show(f"{data.name}: features for {model}")
        try:
            table = build(data, members[model].features, history, fit_issue, fold)
            if keep_features and purpose == "forecast":
                materialize(data, model, table)
        except duckdb.Error:
            raise
        except Exception as error:
            failed = Fit("", failure=f"its features could not be built: {cause_of(error)}")
            return lambda: failed
        compute = data.run.project.compute
        training = Training(compute.seed, compute.require_gpu and members[model].is_network)
        work = Work(members[model], table.samples, table.history, fit_issue, fold, training)
        return _Attempt(data, model, work, purpose).finish

    return start


def code_version(model: Model) -> str:
    """Changes with any code that could change the model's forecasts, so that nothing stale is reused."""
    return digest(_shared_code(), model.version)


@cache
def _shared_code() -> str:
    folders = [*models.__path__, *warehouse.features.__path__, *flows.__path__]
    return digest([path.read_bytes().hex() for folder in folders for path in sorted(Path(folder).rglob("*.py"))])


class _Attempt:
    """One model's work, from its start to its row in `models`."""

    def __init__(self, data: FisheryData, name: str, work: Work, purpose: str) -> None:
        self._fishery_data, self._run = data, data.run
        issued, fingerprint = data.first_period + work.fit_issue, work.fingerprint()
        self._id = digest(data.name, name, code_version(work.model), work.training, fingerprint)[:16]
        self._row = {
            "fishery": data.name,
            "model": name,
            "issued": data.calendar.start(issued),
            "purpose": purpose,
            "data_fingerprint": fingerprint,
            "samples": len(work.samples.cell),
            "seed": work.training.seed,
            "run_id": data.run.id,
        }
        self._title = f"{name} for {data.name}, " + ("issue " if purpose == "forecast" else "holdout from ")
        self._title += data.calendar.name(issued)
        self._stored = self._load()
        self._wait = data.run.workers.start(self._title, replace(work, trained=self._stored))

    def finish(self) -> Fit:
        db, progress = self._run.db, self._run.progress
        progress.show(self._title)
        try:
            done = self._wait()
        except Refusal:
            raise  # the workers' failure, which would leave out every model
        except Exception as error:
            failed_id, cause = digest(self._id, self._run.id)[:16], cause_of(error)
            replace_rows(db, "models", [self._row | {"status": "failed", "message": cause}], model_id=failed_id)
            progress.advance(f"{self._title}: {cause}")
            return Fit(failed_id, failure=cause)
        if self._stored:
            progress.advance(f"{self._title}: same training data, so not trained again")
        else:
            with transaction(db):
                save_state(db, self._id, done.trained.state)
                store_model(self._fishery_data, self._id, self._row | {"seconds": done.training_seconds}, done.trained)
            progress.advance(f"{self._title}: trained on {done.trained.device} in {done.training_seconds:.1f} s")
        return Fit(self._id, done.forecast)

    def _load(self) -> Trained | None:
        if (state := load_state(self._run.db, self._id)) is None:
            return None
        row = select(self._run.db, "models", model_id=self._id).row(0, named=True)
        return Trained(state, row["device"], json.loads(row["scores"]), json.loads(row["settings"]))


def store_model(data: FisheryData, model_id: str, row: dict, trained: Trained) -> None:
    """The first record of a model stands: forecasts already point to it."""
    if select(data.run.db, "models", model_id=model_id).is_empty():
        details = {name: json.dumps(getattr(trained, name), default=float) for name in ("scores", "settings")}
        insert(data.run.db, "models", [row | details], model_id=model_id, status="trained", device=trained.device)
