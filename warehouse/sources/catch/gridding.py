"""Sums records to a fishery's cells and periods."""

import numpy as np
import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.grid import EDGE_TOLERANCE
from warehouse.sources.catch.records import Records, catch_of

# Amounts are summed as whole billionths, which add up the same in any order, however rows are split into files.
PARTS_PER_UNIT = 1e9
LINES_PER_SHEET = 2**36
NEVER = np.iinfo(np.int64).max
SUM_ABOVE_ROWS = 1_000_000
SUMS = pl.Schema({"key": pl.Int64, "effort": pl.Float64, "catch": pl.Float64, "origin": pl.Int64})


class Gridding:
    """One sheet's sums for one fishery."""

    def __init__(self, name: str, fishery: Fishery, records: Records, sheet_number: int) -> None:
        self.name, self.fishery, self.records = name, fishery, records
        self.used = self.too_large = 0
        self._first_origin = sheet_number * LINES_PER_SHEET
        self._first_too_large: int | None = None
        self._sums, self._waiting = SUMS.to_frame(), SUMS.to_frame()

    def add(self, rows: pl.DataFrame) -> None:
        fishery, grid = self.fishery, self.fishery.grid
        if fishery.period != "month" and rows["monthly"].any():
            raise self.records.sheet.refusal(
                rows.filter("monthly")["line"][0],
                f'catch by month cannot be shared out among the 8-day periods of {self.name}. Set period = "month".',
            )
        lat, lon, catch = pl.col("lat"), pl.col("lon"), pl.col(catch_of(fishery.species))
        if fishery.start_year:
            rows = rows.filter(pl.col("day") >= pl.date(fishery.start_year, 1, 1))
        if self.records.layout.position != "point":
            rows = self._within_one_cell(rows)
        placed = rows.select(
            key=fishery.calendar.numbers(pl.col("day")).cast(pl.Int64) * grid.size + grid.cell_of(lat, lon),
            effort=(pl.col("effort") * PARTS_PER_UNIT).round(),
            catch=(catch * PARTS_PER_UNIT).round(),
            origin=pl.col("line") + self._first_origin,
        ).drop_nulls()
        self.used += placed.height
        self._waiting.vstack(placed, in_place=True)
        if self._waiting.height > max(SUM_ABOVE_ROWS, self._sums.height):
            self._sums, self._waiting = _summed([self._sums, self._waiting]), SUMS.to_frame()

    def sums(self) -> pl.DataFrame:
        if self.too_large > self.used:
            side, cell = self.records.layout.side, self.fishery.cell_degrees
            squares = f"{side:g}° squares" if side else "squares"
            raise self.records.sheet.refusal(
                self._first_too_large,
                f"the file's {squares} do not fit inside the {cell:g}° cells of {self.name}, and catch is never "
                "split. Make cell_degrees a multiple of their side, and put the box's edges on theirs.",
            )
        return _summed([self._sums, self._waiting])

    def _within_one_cell(self, rows: pl.DataFrame) -> pl.DataFrame:
        grid, lat, lon = self.fishery.grid, pl.col("lat"), pl.col("lon")
        reach = pl.col("side").clip(upper_bound=30) / 2 - 1000 * EDGE_TOLERANCE
        off_centre = ((lon - (grid.west + grid.east) / 2 + 180) % 360 - 180).abs()
        touches = (
            (lat + reach > grid.south) & (lat - reach < grid.north) & (off_centre - reach < (grid.east - grid.west) / 2)
        )
        fits = grid.cell_of(lat - reach, lon - reach) == grid.cell_of(lat + reach, lon + reach)
        rows = rows.filter(touches).with_columns(fits=fits.fill_null(False) & pl.col("side").is_finite())
        misfits = rows.filter(~pl.col("fits"))["line"]
        self.too_large += len(misfits)
        self._first_too_large = self._first_too_large or next(iter(misfits), None)
        return rows.filter("fits")


def observations(sums: list[pl.DataFrame], fishery: Fishery, sheets: list[Records]) -> pl.DataFrame:
    """All the sheets' sums as `period`, `cell`, `effort`, `catch`, and the `file` and `line` of the first row."""
    key, origin, size = pl.col("key"), pl.col("origin"), fishery.grid.size
    merged = _summed(sums).filter(pl.col("effort") > 0)
    # NumPy divides exactly, where Polars would multiply by the reciprocal.
    effort, catch = (merged[name].to_numpy() / PARTS_PER_UNIT for name in ("effort", "catch"))
    return merged.select(
        period=(key // size).cast(pl.Int32),
        cell=(key % size).cast(pl.Int32),
        effort=effort / sheets[0].layout.effort_divisor,
        catch=catch,
        file=pl.lit(pl.Series([records.sheet.name for records in sheets])).gather(origin // LINES_PER_SHEET),
        line=origin % LINES_PER_SHEET,
    )


def _summed(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One row per key, in order. Keys that lie close together are their own index, which is far faster than a hash."""
    key, effort, catch, origin = (column.to_numpy() for column in pl.concat(frames))
    if len(key) and (highest := key.max()) - (lowest := key.min()) < 8 * len(key):
        keys, place = np.arange(lowest, highest + 1), key - lowest
    else:
        keys, place = np.unique(key, return_inverse=True)
    first = np.full(len(keys), NEVER)
    np.minimum.at(first, place, origin)
    sums = [keys, np.bincount(place, effort), np.bincount(place, catch), first]
    return pl.DataFrame(sums, SUMS, orient="col").filter(first != NEVER)
