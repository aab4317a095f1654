"""Carries out a training task's work on a Dask cluster.

Workers get arrays and return arrays. The task itself stays in the flow's process, one at a time for each worker, so
workers need no shared disk, and no route to a Prefect server that may listen on loopback alone.
"""

import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event
from uuid import uuid4

from distributed import Client
from prefect_dask import DaskTaskRunner

from flows.runtime.remote import carry_out_alone
from models.work import Done, Work
from warehouse.errors import Refusal
from warehouse.store.runs import VERSION

PATIENCE_SECONDS = 300  # for a worker to join, or to come back


@contextmanager
def joined(address: str, stopping: Event) -> Iterator[Cluster]:
    with ExitStack() as stack:
        try:
            cluster = Cluster(stack.enter_context(DaskTaskRunner(address=address)).client, address, stopping)
        except (OSError, ValueError) as error:
            raise Refusal(f"compute.dask_scheduler: cannot reach {address}: {error}") from None
        stack.enter_context(warnings.catch_warnings())
        # Dask advises scattering large arrays, but those would be lost with the worker that holds them.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield cluster


class Cluster:
    def __init__(self, client: Client, address: str, stopping: Event) -> None:
        self._client, self._address, self._stopping = client, address, stopping
        self._unmanned_since: dict[bool, float] = {}  # by whether the work needs a GPU
        while not self._is_manned(needs_gpu=False):
            time.sleep(1)

    def size(self, for_networks: bool = False) -> int:
        return self._workers(with_gpu=for_networks) or self._workers(with_gpu=False) or 1

    def carry_out(self, work: Work) -> Done:
        needs_gpu = work.model.is_network and self._workers(with_gpu=True) > 0
        future = self._client.submit(
            partial(carry_out_alone, work, VERSION),
            key=f"{type(work.model).__name__}-{uuid4()}",
            resources={"GPU": 1} if needs_gpu else None,
        )
        while not self._stopping.is_set():
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._is_manned(needs_gpu)
        raise Refusal("the run was stopped")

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
