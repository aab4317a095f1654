"""Where a model's work is done: on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module

from threadpoolctl import threadpool_limits

from models.work import Done, Work, carry_out
from warehouse.config.compute import Compute

# Starts the work, and returns a call that waits for it.
Executor = Callable[[Work], Callable[[], Done]]

LOCAL_THREADS = 2


def executor(compute: Compute) -> AbstractContextManager[Executor]:
    if compute.dask_scheduler is None:
        return _local_executor()
    from flows.cluster import cluster_executor

    return cluster_executor(compute.dask_scheduler)


@contextmanager
def _local_executor() -> Iterator[Executor]:
    """Networks take turns in one thread, since two that share a process do not train repeatably. Others run beside."""
    networks, others = ThreadPoolExecutor(1), ThreadPoolExecutor(LOCAL_THREADS)

    def start(work: Work) -> Callable[[], Done]:
        if not work.model.is_network:
            return others.submit(carry_out, work).result
        import_module("models.networks.backend")  # here, since it silences this thread's messages while it loads
        return networks.submit(carry_out, work).result

    # Models set this limit too, but one that ended would lift it under another that was still running.
    with threadpool_limits(1, "blas"):
        try:
            yield start
        finally:
            for pool in (networks, others):
                pool.shutdown(cancel_futures=True)
