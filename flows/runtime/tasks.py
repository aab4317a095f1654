"""How a step becomes a Prefect task, and the task that trains. Worker processes import this, so it needs no DuckDB."""

import logging
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from flows.runtime.failures import is_foreseen
from models.work import Done, Work, carry_out


def step(name: str, title: str, **options: Any):  # type: ignore[no-untyped-def]
    """The warehouse is what remembers finished work, so Prefect's own cache is off."""
    return task(name=name, task_run_name=title, cache_policy=NO_CACHE, persist_result=False, **options)


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """Memory or a GPU may be free the next time. Too little data will still be too little."""
    return not is_foreseen(state.result(raise_on_failure=False))


@step("train and forecast", "{title}", retries=1, retry_condition_fn=_may_pass)
def train_and_forecast(title: str, work: Work) -> Done:
    return carry_out(work)


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and is_foreseen(error := record.exc_info[1]):
        record.msg, record.args, record.exc_info = str(error), (), None
    return True


for _logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_logger).addFilter(_without_traceback)
