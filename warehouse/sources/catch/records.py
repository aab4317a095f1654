"""Turns a sheet's rows into records with the same columns whatever the format."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.sources.catch import dates, spelling
from warehouse.sources.catch.files import damage_refused
from warehouse.sources.catch.layout import Layout
from warehouse.sources.catch.sheet import Sheet

ROWS_FOR_DECIMAL_MARK = 5000
CORNER_TO_CENTRE = {"point": (0, 0), "centre": (0, 0), "south-west": (0.5, 0.5), "north-west": (-0.5, 0.5)}


def catch_of(species: str) -> str:
    return f"catch of {species.upper()}"


def _read_ahead(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Reads the next block while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


class Records:
    """A block has the sheet's own columns, `line`, `overflows`, and:

    - `day`, with `monthly` where that stands for its whole month;
    - `lat` and `lon` of a point or a square's centre, and the square's `side`;
    - `effort` and `catch_of` each species, in the sheet's units.

    Blank numbers are null and unreadable ones NaN.
    """

    def __init__(self, sheet: Sheet, layout: Layout, source: CatchSource) -> None:
        self.sheet, self.layout, self.source = sheet, layout, source
        self.keep = {sheet.need(header): values for header, values in source.where.items()} | dict(layout.keep)
        self.catches = [catch_of(species) for species in layout.catch]
        self.mapped = list(dict.fromkeys([*layout.time, *layout.place, *layout.amounts]))
        self._degrees = layout.place if len(layout.place) == 2 else []

    def blocks(self, also: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        layout = self.layout
        texts = {*layout.time, *layout.same, *self.keep, *also}
        with damage_refused(self.sheet.name):
            plain = self._decimal == "." or (self._decimal is None and self.sheet.point_is_decimal)
            numbers = {*layout.amounts, *self._degrees} - texts if plain else set()
            for rows in _read_ahead(self.sheet.blocks({*self.mapped, *texts}, numbers)):
                amounts = pl.DataFrame([self._amount(rows, column) for column in layout.amounts])
                catches = {catch_of(species): catch for species, catch in layout.catch.items()}
                yield rows.with_columns(
                    *self._times(rows), *amounts.select(effort=layout.effort, **catches)
                ).with_columns(self._places(rows))

    @cached_property
    def _decimal(self) -> str | None:
        if self.source.decimal:
            return self.source.decimal
        rows = next(self.sheet.blocks(self.mapped, ()), None)
        if rows is None:
            return None

        def values(columns: Sequence[str]) -> pl.Series:
            sample = [rows[column].head(ROWS_FOR_DECIMAL_MARK).cast(pl.String) for column in columns]
            return pl.concat([pl.Series(dtype=pl.String), *sample]).unique().str.strip_chars()

        return spelling.decimal_mark(values(self.layout.amounts), values(self._degrees))

    def _amount(self, rows: pl.DataFrame, column: str) -> pl.Series:
        values = rows[column]
        if values.dtype == pl.Float64:
            return values.fill_nan(None)
        is_effort = column in self.layout.effort.meta.root_names()
        bare = partial(spelling.without_unit, unit=self.layout.effort_unit if is_effort else self.layout.catch_unit)
        if self._decimal is None:
            marks = "," if self.sheet.point_is_decimal else ".,"
            doubtful = rows.filter(spelling.by_distinct(values, lambda text: spelling.is_doubtful(bare(text), marks)))
            if not doubtful.is_empty():
                raise self.sheet.refusal(
                    doubtful["line"][0],
                    f"in `{self.sheet.title(column)}` a mark before three digits is ambiguous: it may part "
                    'thousands or decimals. Set decimal = "." or decimal = ",".',
                )
        return spelling.by_distinct(values, lambda text: spelling.number(bare(text), self._decimal or "."))

    def _places(self, rows: pl.DataFrame) -> list[pl.Expr]:
        layout = self.layout
        if not self._degrees:
            return [
                pl.lit(part)
                for part in spelling.by_distinct(rows[layout.place[0]], spelling.cwp_square).struct.unnest()
            ]
        places = [pl.lit(layout.side, pl.Float64).alias("side")]
        axes = zip(("lat", "lon"), layout.place, ("NS", "EW"), CORNER_TO_CENTRE[layout.position], strict=True)
        for name, column, sides, shift in axes:
            values = rows[column]
            if values.dtype != pl.Float64:
                values = spelling.by_distinct(values, partial(spelling.degrees, positive=sides[0], negative=sides[1]))
            places.append(pl.lit(values + shift * layout.side if shift else values).alias(name))
        return places

    def _date_text(self, rows: pl.DataFrame) -> pl.Series:
        if len(self.layout.time) == 1:
            return dates.without_clock(rows[self.layout.time[0]].cast(pl.String)).alias("text")
        parts = [spelling.by_distinct(rows[column], spelling.whole) for column in self.layout.time]
        return pl.select(text=pl.concat_str(parts, separator="-")).to_series()

    def _times(self, rows: pl.DataFrame) -> Sequence[pl.Series | pl.Expr]:
        days = rows[self.layout.time[0]]
        if days.dtype == pl.Date:
            return [days.alias("day"), pl.lit(False).alias("monthly")]
        text = self._date_text(rows)
        if (iso := dates.all_iso(text)) is not None:
            return [iso.alias("day"), pl.lit(False).alias("monthly")]
        distinct = dates.readings(text.unique())
        order = self._date_order if distinct.select(dates.order_matters().any()).item() else "ymd"
        known = distinct.select("text", day=order, monthly="month")
        return text.to_frame().join(known, "text", "left", maintain_order="left").drop("text").get_columns()

    @cached_property
    def _date_order(self) -> str:
        if len(self.layout.time) > 1:
            return "ymd"
        if self.source.date_order:
            return self.source.date_order
        blocks = self.sheet.blocks(self.layout.time, ())
        return dates.settle_order(self.sheet, (rows.select(self._date_text(rows), "line") for rows in blocks))
