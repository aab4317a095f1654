import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from warehouse.calendar import Calendar
from warehouse.config.section import Section
from warehouse.grid import Grid

MOST_CELLS = 100_000

Month = Annotated[int, Field(ge=1, le=12)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=360)]


class Fishery(Section):
    """`[fishery.NAME]`"""

    catch: str = Field(description="The catch source that is forecast.")
    species: str = Field(description="The species' code in that source, such as `ALB`.")
    lat: tuple[Latitude, Latitude] = Field(description="South and north edges.")
    lon: tuple[Longitude, Longitude] = Field(description="West and east edges, going east; -180..180 or 0..360.")
    cell_degrees: float = Field(gt=0, description="A cell's side. The box holds a whole number of cells.")
    period: Literal["month", "8day"] = Field("month", description="Calendar months or MODIS 8-day periods.")
    start_year: int | None = Field(
        None,
        ge=1900,
        le=2200,
        description="Earlier data is left out. Default: all of the files, and services from 2000.",
    )
    months: tuple[Month, ...] = Field(tuple(range(1, 13)), min_length=1, description="The season that is forecast.")
    stages: tuple[tuple[Month, ...], ...] = Field((), description="Groups of months with an AlexNet each.")
    patch_degrees: float | None = Field(None, gt=0, description="AlexNet's pixel. Default: suited to the SST source.")
    label: Literal["tercile", "median"] = Field("tercile", description="What makes a ground central.")
    leads: int = Field(6, ge=1, le=46, description="How many periods ahead to forecast.")
    ocean: tuple[str, ...] | None = Field(None, description="The ocean sources to use. Default: all.")
    models: tuple[str, ...] = Field((), description="Models beyond those that always run.")
    support: tuple[str, ...] = Field((), description="Other catch sources that inform the forecast.")

    @property
    def grid(self) -> Grid:
        return Grid.over(self.lat, self.lon, self.cell_degrees)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.period)

    def on_squares(self, side: float, lat: float, lon: float) -> Self:
        """With the squares that cover the box as its cells. One square of their lattice has that centre."""
        grid, edges = self.grid, []
        for low, high, centre in ((grid.south, grid.north, lat), (grid.west, grid.east, lon)):
            first = round(low - (low - centre + side / 2 + 1e-9) % side, 6)
            edges.append((first, first + min(math.ceil((high - first) / side - 1e-6) * side, 360)))
        return self.model_copy(update={"lat": edges[0], "lon": edges[1], "cell_degrees": side})

    @model_validator(mode="after")
    def _box_holds_whole_cells(self) -> Self:
        if self.lat[0] >= self.lat[1]:
            raise ValueError(f"lat is [south, north]; write lat = [{self.lat[1]:g}, {self.lat[0]:g}]")
        grid = self.grid
        if abs(grid.north - self.lat[1]) > 1e-6 or abs((grid.east - self.lon[1] + 180) % 360 - 180) > 1e-6:
            raise ValueError(f"lat and lon must span a whole number of {self.cell_degrees:g}° cells")
        if grid.size > MOST_CELLS:
            raise ValueError(f"the box has {grid.size:,} cells and the limit is {MOST_CELLS:,}; raise cell_degrees")
        return self

    @model_validator(mode="after")
    def _stages_share_out_the_season(self) -> Self:
        if self.stages and sorted(month for stage in self.stages for month in stage) != sorted(set(self.months)):
            raise ValueError(f"stages must hold each of the season's months once: {list(self.months)}")
        return self
