"""Trains one model and forecasts with it, unless an equal fit is stored."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from flows.executors import Executor
from flows.histories import Plan
from flows.outcome import cause_of
from flows.run import step
from models.interface import Forecast, Trained
from models.registry import MODELS
from models.work import Done, Work
from warehouse.store.database import insert, select, transaction
from warehouse.store.database import replace as replace_rows
from warehouse.store.stamps import digest
from warehouse.store.states import load_state, save_state


@step("train and forecast", "{title}")
def _train_and_forecast(title: str, wait: Callable[[], Done]) -> Done:
    return wait()


@dataclass(frozen=True)
class Outcome:
    model_id: str
    forecast: Forecast | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Unstarted:
    cause: str

    def finish(self) -> Outcome:
        return Outcome("", failure=self.cause)


class Attempt:
    """One model's work for one purpose, `forecast` or `record`, from its start to its row in `models`."""

    def __init__(self, plan: Plan, work: Work, purpose: str, start: Executor) -> None:
        self._plan, self._run = plan, plan.run
        issued, fingerprint = plan.first_period + work.fit_issue, work.fingerprint()
        self._id = digest(plan.name, work.model, MODELS[work.model].version, work.training, fingerprint)[:16]
        self._row = {
            "fishery": plan.name,
            "model": work.model,
            "issued": plan.calendar.start(issued),
            "purpose": purpose,
            "data_fingerprint": fingerprint,
            "samples": len(work.samples.cell),
            "seed": work.training.seed,
            "run_id": plan.run.id,
        }
        self._title = f"{work.model} for {plan.name}, " + ("issue " if purpose == "forecast" else "record from ")
        self._title += plan.calendar.name(issued)
        self._stored = self._load()
        self._wait = start(replace(work, trained=self._stored))

    def finish(self) -> Outcome:
        db, progress = self._run.db, self._run.progress
        progress.show(self._title)
        try:
            done = _train_and_forecast(self._title, self._wait)
        except Exception as error:
            failed_id, cause = digest(self._id, self._run.id)[:16], cause_of(error)
            replace_rows(db, "models", [self._row | {"status": "failed", "message": cause}], model_id=failed_id)
            progress.advance(f"{self._title}: {cause}")
            return Outcome(failed_id, failure=cause)
        if self._stored:
            progress.advance(f"{self._title}: same training data, so not trained again")
        else:
            with transaction(db):
                save_state(db, self._id, done.trained.state)
                record_model(self._plan, self._id, self._row | {"seconds": done.training_seconds}, done.trained)
            progress.advance(f"{self._title}: trained on {done.trained.device} in {done.training_seconds:.1f} s")
        return Outcome(self._id, done.forecast)

    def _load(self) -> Trained | None:
        if (state := load_state(self._run.db, self._id)) is None:
            return None
        row = select(self._run.db, "models", model_id=self._id).row(0, named=True)
        return Trained(state, row["device"], json.loads(row["scores"]), json.loads(row["settings"]))


def record_model(plan: Plan, model_id: str, row: dict, trained: Trained) -> None:
    """The first record of a model stands: forecasts already point to it."""
    if select(plan.run.db, "models", model_id=model_id).is_empty():
        details = {name: json.dumps(getattr(trained, name), default=float) for name in ("scores", "settings")}
        insert(plan.run.db, "models", [row | details], model_id=model_id, status="trained", device=trained.device)
