"""Builds a model's features, trains it unless an equal fit is stored, and forecasts with it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import duckdb
from prefect.futures import PrefectFuture
from prefect.states import State
from prefect.utilities.annotations import quote

import flows
import models
import warehouse.features
from flows.forecasting.data import FisheryData
from flows.forecasting.features import build_features, store_features
from flows.runtime.failures import cause_of
from flows.runtime.tasks import step
from flows.runtime.workers import Lane
from models.baselines import Climatology, Persistence
from models.folds import Fold
from models.history import History
from models.interface import Model, Trained, Training
from models.work import Done, Work
from warehouse.errors import Refusal
from warehouse.store.database import insert, select, transaction
from warehouse.store.database import replace as replace_rows
from warehouse.store.hashes import digest
from warehouse.store.states import load_state, save_state


@dataclass(frozen=True)
class Attempt:
    """What came of one model's work."""

    model_id: str
    done: Done | None = None
    failure: str | None = None
    task: PrefectFuture | None = None


@step("train and forecast", "{title}", retries=1)
def train_and_forecast(title: str, work: Work, carry_out: Callable[[Work], Done]) -> Done:
    return carry_out(work)


class Trainer:
    """Starts a fishery's fits. A live run also publishes their feature tables, and explains their forecasts."""

    def __init__(self, data: FisheryData, members: Mapping[str, Model], *, is_live: bool) -> None:
        self._data, self._members, self._is_live = data, members, is_live
        self._under_way: dict[str, Callable[[], Attempt]] = {}

    def start(self, name: str, history: History, fit_issue: int, fold: Fold, purpose: str) -> Callable[[], Attempt]:
        """`purpose` is `forecast` or `record`. Returns a call that waits for the work, and stores its fit."""
        data, run, model = self._data, self._data.run, self._members[name]
        issued, is_served = data.first_period + fit_issue, self._is_live and purpose == "forecast"
        title = f"{name} for {data.name}, {'issue' if purpose == 'forecast' else 'holdout from'} "
        title += data.calendar.name(issued)
        run.progress.show(f"features of {title}")
        try:
            given = (data.fishery, data.first_period, model.features, data.with_pixels(history, model.features))
            built = build_features(title, *given, fit_issue, list(fold), wait_for=data.after, return_state=True)
            table = built.result()
            if is_served:
                store_features(title, data.name, name, table, data.calendar.start(data.last_issue))
        except duckdb.Error:
            raise
        except Exception as error:
            failed = Attempt("", failure=f"its features could not be built: {cause_of(error)}")
            return lambda: failed
        training = Training(run.project.compute.seed, run.project.compute.require_gpu and model.is_network)
        work = Work(model, table.samples, table.history, fit_issue, fold, training)
        work = replace(work, is_holdout=purpose == "record", explains=is_served)
        row = {"fishery": data.name, "model": name, "issued": data.calendar.start(issued), "purpose": purpose}
        row |= {"data_fingerprint": work.fingerprint(), "samples": len(work.samples.cell), "seed": training.seed}
        return self._submit(title, work, row | {"run_id": run.id}, built)

    def _submit(self, title: str, work: Work, row: dict, after: State) -> Callable[[], Attempt]:
        run = self._data.run
        model_id = digest(
            row["fishery"], row["model"], code_version(work.model), work.training, row["data_fingerprint"]
        )
        if equal := self._under_way.get(model_id := model_id[:16]):
            equal()  # so that it is not made twice
        stored = self._load(model_id)
        given = {"title": title, "work": quote(replace(work, trained=stored)), "carry_out": run.workers.carry_out}
        task = run.workers.submit(train_and_forecast, after, _lane_of(work.model), **given)

        @cache
        def finish() -> Attempt:
            del self._under_way[model_id]
            run.progress.show(title)
            try:
                done = run.workers.result(task)
            except Refusal:
                raise  # the workers' failure, which would leave out every model
            except Exception as error:
                failed_id, cause = digest(model_id, run.id)[:16], cause_of(error)
                replace_rows(run.db, "models", [row | {"status": "failed", "message": cause}], model_id=failed_id)
                run.progress.advance(f"{title}: {cause}")
                return Attempt(failed_id, failure=cause)
            if stored:
                run.progress.advance(f"{title}: same training data, so not trained again")
            else:
                with transaction(run.db):
                    save_state(run.db, model_id, done.trained.state)
                    store_model(self._data, model_id, row | {"seconds": done.training_seconds}, done.trained)
                run.progress.advance(f"{title}: trained on {done.trained.device} in {done.training_seconds:.1f} s")
            return Attempt(model_id, done, task=task)

        self._under_way[model_id] = finish
        return finish

    def _load(self, model_id: str) -> Trained | None:
        if (state := load_state(self._data.run.db, model_id)) is None:
            return None
        row = select(self._data.run.db, "models", model_id=model_id).row(0, named=True)
        return Trained(state, row["device"], json.loads(row["scores"]), json.loads(row["settings"]))


def _lane_of(model: Model) -> Lane:
    return "networks" if model.is_network else "baselines" if isinstance(model, Climatology | Persistence) else "shared"


def code_version(model: Model) -> str:
    """Changes with any code that could change the model's forecasts, so that nothing stale is reused."""
    return digest(_shared_code(), model.version)


@cache
def _shared_code() -> str:
    folders = [*models.__path__, *warehouse.features.__path__, *flows.__path__]
    return digest([path.read_bytes().hex() for folder in folders for path in sorted(Path(folder).rglob("*.py"))])


def store_model(data: FisheryData, model_id: str, row: dict, trained: Trained) -> None:
    """The first record of a model stands: forecasts already point to it."""
    if select(data.run.db, "models", model_id=model_id).is_empty():
        details = {name: json.dumps(getattr(trained, name), default=float) for name in ("scores", "settings")}
        insert(data.run.db, "models", [row | details], model_id=model_id, status="trained", device=trained.device)
