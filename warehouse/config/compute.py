from pydantic import Field

from warehouse.config.section import Section


class Compute(Section):
    """`[compute]`"""

    seed: int = Field(0, ge=0, lt=2**31, description="Seeds every model.")
    require_gpu: bool = Field(False, description="Fail a network that finds no GPU, instead of training on the CPU.")
    workers: int | None = Field(
        None, ge=1, le=1024, description="Models trained at once. Default: one for each core, with 2 GB of memory each."
    )
    dask_scheduler: str | None = Field(
        None, min_length=1, description="A Dask scheduler to train on, such as `tcp://host:8786`."
    )
