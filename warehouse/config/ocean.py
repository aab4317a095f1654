from pydantic import Field

from warehouse.config.section import Location, Source


class OceanSource(Source):
    """`[ocean.NAME]`"""

    path: Location | None = Field(None, description="A NetCDF file or glob.")
    variable: str = Field(description="The variable's name in the files.")
    depths_m: tuple[float, ...] = Field((), description="Depths to read; each becomes a variable like `NAME_100m`.")
    units: str | None = Field(None, description="The variable's units, where the file states none.")
    climatology: bool = Field(False, description="Whether the file is a monthly or annual normal.")

    def variables(self, name: str) -> list[str]:
        """What the source's quantities are called in the warehouse."""
        return [f"{name}_{depth:g}m" for depth in self.depths_m] or [name]


class IndexSource(Source):
    """`[index.NAME]`"""

    path: Location = Field(description="A file or URL laid out as NOAA's ONI or PDO.")
