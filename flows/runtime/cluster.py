"""Sends training to a Dask cluster.

Workers get arrays and return arrays. The Prefect task that waits for each stays in the flow's process, so workers
need no shared disk, and no route to a Prefect server that may listen on loopback alone.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from uuid import uuid4

from distributed import Client, Future
from prefect_dask import DaskTaskRunner

from flows.runtime.remote import carry_out_alone
from flows.runtime.tasks import step
from models.work import Done, Work
from warehouse.errors import Refusal
from warehouse.store.runs import VERSION

PATIENCE_SECONDS = 300  # for a worker to join, or to come back


@contextmanager
def joined(address: str) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        try:
            cluster = Cluster(stack.enter_context(DaskTaskRunner(address=address)).client, address)
        except (OSError, ValueError) as error:
            raise Refusal(f"compute.dask_scheduler: cannot reach {address}: {error}") from None
        stack.enter_context(warnings.catch_warnings())
        # Dask advises scattering large arrays, but those would be lost with the worker that holds them.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield cluster


@step("wait for the cluster", "{title}")
def _wait_for(title: str, result: Callable[[], Done]) -> Done:
    return result()


class Cluster:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._unmanned_since: dict[bool, float] = {}  # by whether the work needs a GPU
        while not self._is_manned(needs_gpu=False):
            time.sleep(1)

    @property
    def size(self) -> int:
        return max(self._workers(with_gpu=False), 1)

    def start(self, title: str, work: Work) -> Callable[[], Done]:
        needs_gpu = work.model.is_network and self._workers(with_gpu=True) > 0
        future = self._client.submit(
            partial(carry_out_alone, work, VERSION),
            key=f"{type(work.model).__name__}-{uuid4()}",
            resources={"GPU": 1} if needs_gpu else None,
        )
        return partial(_wait_for, title, partial(self._result, future, needs_gpu))

    def _result(self, future: Future, needs_gpu: bool) -> Done:
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._is_manned(needs_gpu)

    def _is_manned(self, needs_gpu: bool) -> bool:
        """Refuses once nobody could take the work for too long: Dask would wait for ever, holding the warehouse."""
        if self._workers(with_gpu=needs_gpu):
            self._unmanned_since.pop(needs_gpu, None)
            return True
        if time.monotonic() - self._unmanned_since.setdefault(needs_gpu, time.monotonic()) > PATIENCE_SECONDS:
            worker = "worker with a GPU" if needs_gpu else "worker"
            raise Refusal(f"compute.dask_scheduler: {self._address} has had no {worker} for {PATIENCE_SECONDS} seconds")
        return False

    def _workers(self, with_gpu: bool) -> int:
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return sum(not with_gpu or worker["resources"].get("GPU", 0) >= 1 for worker in workers)
