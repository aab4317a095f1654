from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from warehouse.config.section import Location, Section, Source, is_url
from warehouse.services.registry import SERVICES

Depth = Annotated[float, Field(ge=0, le=11_000)]


def quantity_of(name: str) -> str:
    """`sst` and `sst_daily` are both sea surface temperature."""
    return name.partition("_")[0]


class Host(Section):
    service: str
    dataset: str
    url: str | None = None


class OceanSource(Source):
    """`[ocean.NAME]`"""

    path: Location | None = Field(None, description="A NetCDF or GeoTIFF file, glob or URL. Give this or `service`.")
    service: str | None = Field(None, description=f"Where to download from: {', '.join(f'`{s}`' for s in SERVICES)}.")
    dataset: str | None = Field(
        None, description="The service's name for the data. At PSL, a path in which `{year}` stands for each year."
    )
    url: str | None = Field(None, description="The server's address, where it is not the service's usual one.")
    fallback: Host | None = Field(
        None,
        description="A second host of the same data, for when the first fails: its `service`, `dataset` and `url`.",
    )
    variable: str = Field(description="The variable's name in the files, or a GeoTIFF's band.")
    depths_m: tuple[Depth, ...] = Field(
        (), description="Depths to read, interpolated between levels; each becomes a variable like `NAME_100m`."
    )
    units: str | None = Field(None, description="The variable's units, where the file states none or wrong ones.")
    step: Literal["day", "8day", "month"] | None = Field(
        None, description="How long a time step is, where the files do not show it."
    )
    climatology: bool = Field(False, description="Whether the file is a monthly or annual normal.")

    def variables(self, name: str) -> list[str]:
        """What the source's quantities are called in the warehouse."""
        return [f"{name}_{depth:g}m" for depth in self.depths_m] or [name]

    @property
    def hosts(self) -> list[Self]:
        """The source as each host offers it, in the order to try them."""
        others = [self.fallback.model_dump() | {"fallback": None}] if self.fallback else []
        return [self, *(self.model_copy(update=keys) for keys in others)]

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.path is None) == (self.service is None):
            raise ValueError("give either path or service")
        if self.service is None and (self.dataset or self.url or self.fallback):
            raise ValueError("dataset, url and fallback go with service, not with path")
        for host in self.hosts if self.service is not None else ():
            if host.service not in SERVICES:
                raise ValueError(f"service is one of {', '.join(SERVICES)}, not {host.service!r}")
            if not host.dataset:
                raise ValueError(f"service = {host.service!r} needs dataset")
            if host.climatology:
                raise ValueError("a climatology is read from path, which may be a URL")
            if host.url and not is_url(host.url):
                raise ValueError("url starts with https:// or http://")
        return self

    @model_validator(mode="after")
    def _depths_differ(self) -> Self:
        if len(set(self.variables(""))) < len(self.depths_m):
            raise ValueError("depths_m names a depth twice")
        return self


class IndexSource(Source):
    """`[index.NAME]`"""

    path: Location = Field(description="A file or URL with a row per year, per month or per three-month season.")
    column: int | str | None = Field(
        None, description="Where the file holds several indices: this one's header, or its number from 1."
    )
    encoding: str | None = Field(None, description="The text's encoding, such as `cp1252`. Default: UTF-8.")

    @field_validator("column", mode="before")
    @classmethod
    def _is_header_or_number(cls, column: object) -> object:
        if column is None or (isinstance(column, str) and column) or (type(column) is int and column > 0):
            return column
        raise ValueError(f"give a header in quotes or a number from 1, not {column!r}")
