"""Square cells over a box that may cross 180° or 0°."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

# A position on a cell's edge belongs to the cell north or east of it, whatever the rounding of its decimals.
EDGE_TOLERANCE = 1e-9


def wrapped(lon: np.ndarray) -> np.ndarray:
    return np.round((lon + 180) % 360 - 180, 6)


@dataclass(frozen=True)
class Grid:
    """Cells are numbered row by row from the south-west."""

    south: float
    west: float
    rows: int
    columns: int
    degrees: float

    @classmethod
    def over(cls, lat: tuple[float, float], lon: tuple[float, float], degrees: float) -> Grid:
        """The cells of a box that runs east from `lon[0]` to `lon[1]`; equal longitudes go round the globe."""
        width = (lon[1] - lon[0]) % 360 or 360
        west = (lon[0] + 180) % 360 - 180
        return cls(lat[0], west, round((lat[1] - lat[0]) / degrees), round(width / degrees), degrees)

    @classmethod
    def stored(cls, row: Mapping[str, Any]) -> Grid:
        """From a row of the table `fisheries`."""
        return cls.over((row["south"], row["north"]), (row["west"], row["east"]), row["cell_degrees"])

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def north(self) -> float:
        return self.south + self.rows * self.degrees

    @property
    def east(self) -> float:
        """Greater than `west`, so it may pass 180."""
        return self.west + self.columns * self.degrees

    @property
    def lats(self) -> np.ndarray:
        return np.round(self.south + (np.arange(self.rows) + 0.5) * self.degrees, 6)

    @property
    def lons(self) -> np.ndarray:
        """Centres of the columns, rising with no jump at 180°."""
        return np.round(self.west + (np.arange(self.columns) + 0.5) * self.degrees, 6)

    def centres(self) -> pl.DataFrame:
        """`cell`, `lat`, and `lon` in -180..180."""
        lat, lon = np.repeat(self.lats, self.columns), np.tile(wrapped(self.lons), self.rows)
        return pl.DataFrame({"cell": np.arange(self.size, dtype=np.int32), "lat": lat, "lon": lon})

    def cell_of(self, lat: pl.Expr, lon: pl.Expr) -> pl.Expr:
        """The number of the cell that holds each position; null outside the box."""
        row = ((lat - self.south + EDGE_TOLERANCE) / self.degrees).floor()
        column = ((lon - self.west + EDGE_TOLERANCE) % 360 / self.degrees).floor()
        inside = (row >= 0) & (row < self.rows) & (column < self.columns)
        return pl.when(inside).then(row * self.columns + column).cast(pl.Int32)
