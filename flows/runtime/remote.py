"""What a Dask worker runs. It imports the models, and neither Prefect nor DuckDB."""

from importlib.metadata import version
from threading import Lock

from models.interface import CannotTrain
from models.work import Done, Work, carry_out

# A worker has a thread per core by default, and the numerical libraries' settings are shared by all threads.
_ONE_AT_A_TIME = Lock()


def carry_out_alone(work: Work, wanted_version: str) -> Done:
    if (installed := version("fishcast")) != wanted_version:
        raise CannotTrain(f"a Dask worker has fishcast {installed}; install {wanted_version} there and restart it")
    with _ONE_AT_A_TIME:
        return carry_out(work)
