"""Where a model's work is done: on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from threadpoolctl import threadpool_limits

from models.registry import MODELS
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
    """Networks take turns in the flow's own thread, since they spread over the cores; the others run beside them."""
    pool = ThreadPoolExecutor(LOCAL_THREADS)
    # Models set this limit too, but one that ended would lift it under another that was still running.
    with threadpool_limits(1, "blas"):
        try:
            yield (
                lambda work: (
                    partial(carry_out, work) if MODELS[work.model].is_network else pool.submit(carry_out, work).result
                )
            )
        finally:
            pool.shutdown(cancel_futures=True)
