"""Sends training to a Dask cluster. Workers get arrays and return arrays, so they need no shared disk."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
from prefect import Task
from prefect.utilities.annotations import quote
from prefect_dask import DaskTaskRunner

from models.registry import MODELS
from models.work import Done, Work
from warehouse.errors import Refusal


@contextmanager
def cluster_executor(address: str, task: Task) -> Iterator[Callable[[str, Work], Callable[[], Done]]]:
    with ExitStack() as stack:
        try:
            runner = stack.enter_context(DaskTaskRunner(address=address))
            workers = runner.client.scheduler_info(n_workers=-1)["workers"].values()
        except OSError as error:
            raise Refusal(f"compute.dask_scheduler: cannot reach {address}: {error}") from None
        has_gpu = any(worker["resources"].get("GPU") for worker in workers)

        def start(title: str, work: Work) -> Callable[[], Done]:
            needs: dict[str, Any] = {"resources": {"GPU": 1}} if has_gpu and MODELS[work.model].is_network else {}
            with dask.annotate(**needs):
                return runner.submit(task, {"title": title, "work": quote(work)}).result

        yield start
