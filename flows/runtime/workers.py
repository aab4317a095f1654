"""Prefect's task runners, started on demand: processes on this machine's cores, or threads that feed a Dask cluster."""

import builtins
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from multiprocessing.queues import Queue
from typing import Any, Literal, Self

from prefect.client.schemas.objects import State, TaskRunResult
from prefect.futures import PrefectFuture
from prefect.settings import PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED, temporary_settings
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner, ThreadPoolTaskRunner

from models.work import Done, Work, carry_out
from warehouse.config.compute import Compute
from warehouse.errors import Refusal

BYTES_A_WORKER = 2 * 10**9

# Networks take turns in a process of their own, which alone loads Keras and holds the GPU.
# Baselines stay in the flow's process, since sending them to another takes longer than they do.
Lane = Literal["shared", "networks", "baselines"]


def local_workers() -> int:
    """As many as this process may use of the cores, and as its memory allows beside the flow itself."""
    from dask.system import cpu_count
    from distributed.system import memory_limit

    return max(min(cpu_count(), memory_limit() // BYTES_A_WORKER - 1), 1)


class Workers(ExitStack):
    def __init__(self, compute: Compute) -> None:
        super().__init__()
        self._compute, self._runners = compute, dict[Lane, TaskRunner]()
        self._stopping = threading.Event()

    @cached_property
    def count(self) -> int:
        return self._cluster.size() if self._compute.dask_scheduler else self._compute.workers or local_workers()

    @property
    def are_processes(self) -> bool:
        return not self._compute.dask_scheduler and self.count > 1

    @property
    def carry_out(self) -> Callable[[Work], Done]:
        return self._cluster.carry_out if self._compute.dask_scheduler else carry_out

    def submit(self, task: Any, after: State | None = None, lane: Lane = "shared", **given: Any) -> PrefectFuture:
        lane = lane if self.count > 1 else "shared"
        if lane not in self._runners:
            self._runners[lane] = self.enter_context(self._runner(lane))
            _exit_without_its_queues(self._runners[lane])
        upstream: Any = {min(given): {TaskRunResult(id=after.state_details.task_run_id)}} if after else None
        with _ctrl_c_held_back():
            return self._runners[lane].submit(task, given, dependencies=upstream)

    def result(self, future: PrefectFuture | State) -> Any:
        try:
            return future.result()
        except BrokenExecutor:
            self._runners.clear()
            raise Refusal("a training process was killed; if memory ran out, lower compute.workers") from None

    def __enter__(self) -> Self:
        # The flow has checked the server's version. A worker that asked again would die if the server had gone.
        self.enter_context(temporary_settings({PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False}))
        return self

    def __exit__(self, kind: Any, *details: Any) -> Any:
        self._stopping.set()
        if kind:  # or the runners would wait for their fits
            for worker in multiprocessing.active_children():
                worker.kill()
        return super().__exit__(kind, *details)

    def _runner(self, lane: Lane) -> TaskRunner:
        if lane == "baselines":
            return ThreadPoolTaskRunner(1)
        is_apart = lane == "networks"
        if self.are_processes:
            return ProcessPoolTaskRunner(1 if is_apart else self.count, initializer=_prepare_worker)
        return ThreadPoolTaskRunner(self._cluster.size(for_networks=True) if is_apart else self.count)

    @cached_property
    def _cluster(self) -> Any:
        from flows.runtime.cluster import joined

        return self.enter_context(joined(str(self._compute.dask_scheduler), self._stopping))


def _exit_without_its_queues(runner: TaskRunner) -> None:
    """A worker killed in mid-message keeps its queue's lock, and Python would wait for that lock before it exits."""
    for each in vars(runner).values():
        if isinstance(each, Queue):
            each.cancel_join_thread()


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A terminal sends it to every process. Workers started in here never get it, and the flow stops them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker() -> None:
    from threadpoolctl import threadpool_limits

    def end_with_the_flow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Prefect's engine calls this after an error of its own, and its runner would then wait for ever.
    builtins.exit = os._exit  # type: ignore[assignment]
    # One core each, also for the libraries that are loaded later.
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    threadpool_limits(1)
    threading.Thread(target=end_with_the_flow, daemon=True).start()
