"""Sorts a sheet's rows into those that count, those left out, and the impossible."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.land import holds_sea
from warehouse.sources.catch.parser import Parser

QUARANTINE = pl.Schema({"file": pl.String, "line": pl.UInt32, "reason": pl.String, "content": pl.String})
MOST_QUARANTINED = 100_000
QUARANTINED_SHARE = 0.05
FEW = 10
MOST_IN_A_ROW = 1e9
EARLIEST = date(1900, 1, 1)


class Screening:
    """One pass over a sheet. The counts are complete once `sound_rows` is exhausted."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.left_out: Counter[str] = Counter()
        self.quarantine = QUARANTINE.to_frame()
        self._judged = 0

    def sound_rows(self, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Rows with a date, a position at sea and some effort. Their catch may be unknown."""
        faults = self._faults()
        for rows in map(self._wanted, blocks):
            self._judged += rows.height
            impossible = rows.select(pl.any_horizontal(faults.values()).fill_null(False)).to_series()
            if impossible.any():
                self._hold(rows.filter(impossible), faults)
            yield rows.filter(~impossible)
        if self.quarantine.height > max(QUARANTINED_SHARE * self._judged, min(FEW, self._judged / 3)):
            raise self._too_many()

    def _wanted(self, rows: pl.DataFrame) -> pl.DataFrame:
        self.left_out.update(dict(rows["left_out"].drop_nulls().value_counts().rows()))
        rows = rows.filter(pl.col("left_out").is_null())
        idle = (rows["effort"] == 0).fill_null(True) & ~rows["overflows"]
        # Publishers withhold a cell by setting its effort to 0, which is routine and needs no mention.
        if idle.any() and not self.parser.layout.one_row_per_stratum:
            self.left_out["no effort"] += int(idle.sum())
        return rows.filter(~idle)

    def _faults(self) -> dict[str, pl.Expr]:
        """By reason. The first that holds is the one given."""
        lat, lon, day = pl.col("lat"), pl.col("lon"), pl.col("day")
        sheet, layout = self.parser.sheet, self.parser.layout
        time, place = (f"({', '.join(map(sheet.title, columns))})" for columns in (layout.time, layout.place))
        faults = {
            "more fields than the header has": pl.col("overflows"),
            f"no readable date {time}": day.is_null(),
            "date before 1900 or over a year ahead": ~day.is_between(EARLIEST, date.today() + timedelta(days=366)),
            "no position": lat.is_null() | lon.is_null() | ((lat == 0) & (lon == 0) & (pl.col("side") == 0)),
            f"unreadable position {place}": lat.is_nan() | lon.is_nan(),
            f"position off the globe {place}": (lat.abs() > 90)
            | (lon < -180)
            | (lon > 360 + pl.col("side").clip(0, 30)),
            "on land far from any sea": _is_inland(lat, lon, pl.col("side")),
        }
        for name in ["effort", *self.parser.catches]:
            faults[f"{name} is not a number"] = pl.col(name).is_nan()
            faults[f"negative {name}"] = pl.col(name) < 0
            faults[f"{name} above a billion"] = pl.col(name) > MOST_IN_A_ROW
        return faults

    def _hold(self, rows: pl.DataFrame, faults: dict[str, pl.Expr]) -> None:
        sheet = self.parser.sheet
        cells = [
            pl.lit(f"{sheet.title(column)}=") + pl.col(column).cast(pl.String).fill_null("").str.head(100)
            for column in self.parser.mapped
        ]
        held = rows.select(
            file=pl.lit(sheet.name),
            line="line",
            reason=pl.coalesce(pl.when(fault).then(pl.lit(reason)) for reason, fault in faults.items()),
            content=pl.concat_str(cells, separator="; "),
        )
        self.quarantine = pl.concat([self.quarantine, held])
        if self.quarantine.height > MOST_QUARANTINED:
            raise self._too_many()

    def _too_many(self) -> Refusal:
        reasons = (
            self.quarantine.group_by("reason")
            .agg(pl.len(), pl.col("line").min())
            .sort("len", "line", descending=[True, False])
        )
        causes = "; ".join(
            f"{reason} in {count:,}, first on line {line}" for reason, count, line in reasons.head(3).rows()
        )
        return Refusal(
            f"{self.parser.sheet.name}: {self.quarantine.height:,} of {self._judged:,} rows are impossible, too many "
            f"to set aside: {causes}. Mend them, or check `columns` and the source's other keys."
        )


def _is_inland(lat: pl.Expr, lon: pl.Expr, side: pl.Expr) -> pl.Expr:
    row, column = ((value + shift).cast(pl.Int32, strict=False) for value, shift in ((lat, 90), (lon, 180)))
    distance = pl.lit(_degrees_from_sea()).gather((row * 541 + column).clip(0, 181 * 541 - 1))
    return distance > 1 + side / 2


@cache
def _degrees_from_sea() -> pl.Series:
    """For each 1° square from 90°S and 180°W to 90°N and 360°E, the squares between it and the sea, up to 9."""
    near = holds_sea(Grid.over((-90, 90), (-180, 180), 1)).reshape(180, 360)
    distance = np.zeros(near.shape, np.uint8)
    for _ in range(9):
        distance += ~near
        near = near | np.roll(near, 1, axis=1) | np.roll(near, -1, axis=1)
        near = near | np.vstack([near[1:], near[-1:]]) | np.vstack([near[:1], near[:-1]])
    return pl.Series(np.pad(np.pad(distance, ((0, 0), (0, 181)), "wrap"), ((0, 1), (0, 0)), "edge").ravel())
