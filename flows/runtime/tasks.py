"""How a function becomes a Prefect task. Tasks take names, paths and arrays."""

import logging
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from flows.runtime.failures import is_foreseen


def step(name: str, title: str, retries: int = 0):  # type: ignore[no-untyped-def]
    """The warehouse is what remembers finished work, so Prefect's own cache is off."""
    retrying: dict[str, Any] = {"retries": retries, "retry_condition_fn": _may_pass} if retries else {}
    return task(name=name, task_run_name=title, cache_policy=NO_CACHE, persist_result=False, **retrying)


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """Memory or a GPU may be free the next time. Too little data will still be too little."""
    return not is_foreseen(state.result(raise_on_failure=False))


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and is_foreseen(error := record.exc_info[1]):
        record.msg, record.args, record.exc_info = str(error), (), None
    return True


for _logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_logger).addFilter(_without_traceback)
