"""Parses a sheet's rows into the same columns whatever the format."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.sources.catch import dates, spelling
from warehouse.sources.catch.layout import Layout
from warehouse.sources.catch.sheet import Sheet

ROWS_FOR_DECIMAL_MARK = 5000
CORNER_TO_CENTRE = {"point": (0, 0), "centre": (0, 0), "south-west": (0.5, 0.5), "north-west": (-0.5, 0.5)}
NO_TEXT = pl.lit(None, pl.String)


class Parser:
    """A block has the `mapped` columns as they were written, `line`, `overflows`, and:

    - `day`, with `is_monthly` where that stands for its whole month;
    - `lat` and `lon` of a point or a square's centre, and the square's `side`;
    - `effort` and the `catches`, in the sheet's units: null if blank, and NaN if unreadable;
    - `vessel`, `set_code`, `label`, `species` and the `factors`;
    - `left_out`, the reason why the row is not wanted.
    """

    def __init__(self, sheet: Sheet, layout: Layout, source: CatchSource) -> None:
        self.sheet, self.layout, self.source = sheet, layout, source
        self.keep = {sheet.need(header): values for header, values in source.where.items()} | dict(layout.keep)
        self.catches = {f"catch of {species}": catch for species, catch in sorted(layout.catch.items())}
        self.factors = {f"factor {header}": sheet.need(header) for header in source.factors or ()}
        self.mapped = list(dict.fromkeys([*layout.time, *layout.place, *layout.amounts]))
        self._names = {"vessel": layout.vessel, "set_code": layout.set_code, "species": layout.species} | self.factors
        self._degrees = layout.place if len(layout.place) == 2 else []

    def blocks(self) -> Iterator[pl.DataFrame]:
        layout = self.layout
        others = {*layout.words, *layout.labels.values(), *self.keep, *filter(None, self._names.values())}
        for rows in self.sheet.blocks({*self.mapped, *others}):
            values = rows.select(
                *(self._amount(rows, column) for column in layout.amounts),
                *(spelling.by_distinct(rows[column], spelling.code) for column in set(layout.words)),
                *self._places(rows),
            )
            parsed = values.select(
                *rows.select(*self.mapped, "line", "overflows"),
                *self._times(rows),
                *self._centres(),
                effort=layout.effort,
                **self.catches,
                **{
                    name: spelling.by_distinct(rows[column], spelling.code) if column else NO_TEXT
                    for name, column in self._names.items()
                },
                label=self._label(rows),
                left_out=self._left_out(rows),
            )
            for cause, is_refused in layout.refused.items():
                self.sheet.refuse(values.with_columns(rows["line"]).filter(is_refused), cause)
            yield parsed.filter(pl.any_horizontal(pl.col("day", "lat", "lon", "effort").is_not_null()))

    def _left_out(self, rows: pl.DataFrame) -> pl.Expr:
        reasons = dict(self.layout.left_out)
        for column, values in self.keep.items():
            wanted = spelling.by_distinct(pl.Series(list(values), dtype=pl.String), spelling.code)
            is_wanted = spelling.by_distinct(rows[column], spelling.code).is_in(wanted.implode(), nulls_equal=True)
            reasons[f"other values of `{self.sheet.title(column)}`"] = pl.lit(~is_wanted)
        return pl.coalesce(*(pl.when(holds).then(pl.lit(reason)) for reason, holds in reasons.items()), NO_TEXT)

    def _label(self, rows: pl.DataFrame) -> pl.Expr:
        """Once `identity` is given, it alone tells sets apart; otherwise the time of day does too."""
        parts = [spelling.by_distinct(rows[column], spelling.bare) for _, column in sorted(self.layout.labels.items())]
        if self.has_clock:
            parts.append(dates.clock(rows[self.layout.time[0]]))
        return pl.concat_str(parts, separator="\t") if parts else NO_TEXT

    @cached_property
    def has_clock(self) -> bool:
        return self.source.identity is None and (dates.clock(self._head[self.layout.time[0]]) != "").any()

    @cached_property
    def _head(self) -> pl.DataFrame:
        return self.sheet.rows.select(self.mapped).head(ROWS_FOR_DECIMAL_MARK).collect()

    @cached_property
    def _decimal(self) -> str | None:
        def texts(columns: Sequence[str]) -> pl.Series:
            sample = [self._head[column] for column in columns if self._head[column].dtype == pl.String]
            return pl.concat([pl.Series(dtype=pl.String), *sample]).unique().str.strip_chars()

        return self.source.decimal or spelling.decimal_mark(texts(self.layout.amounts), texts(self._degrees))

    def _amount(self, rows: pl.DataFrame, column: str) -> pl.Series:
        values = rows[column]
        is_plain = self._decimal == "." or (self._decimal is None and self.sheet.point_is_decimal)
        if (is_plain or values.dtype.is_numeric()) and (numbers := spelling.all_plain(values)) is not None:
            return numbers.fill_nan(None)
        is_effort = column in self.layout.effort.meta.root_names()
        bare = partial(spelling.without_unit, unit=self.layout.effort_unit if is_effort else self.layout.catch_unit)
        if self._decimal is None:
            marks = "," if self.sheet.point_is_decimal else ".,"
            doubtful = rows.filter(spelling.by_distinct(values, lambda text: spelling.is_doubtful(bare(text), marks)))
            cause = f"in `{self.sheet.title(column)}` a mark before three digits is ambiguous: it may part thousands"
            self.sheet.refuse(doubtful, f'{cause} or decimals. Set decimal = "." or decimal = ",".')
        return spelling.by_distinct(values, lambda text: spelling.number(bare(text), self._decimal or "."))

    def _places(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """`lat` and `lon` as written; for a CWP code, the square's centre and `side`."""
        if not self._degrees:
            yield from spelling.by_distinct(rows[self.layout.place[0]], spelling.cwp_square).struct.unnest()
        for name, column, sides in zip(("lat", "lon"), self._degrees, ("NS", "EW"), strict=False):
            if (values := spelling.all_plain(rows[column])) is None:
                read = partial(spelling.degrees, positive=sides[0], negative=sides[1])
                values = spelling.by_distinct(rows[column], read)
            yield values.alias(name)

    def _centres(self) -> Iterator[pl.Expr]:
        layout = self.layout
        side = layout.side.cast(pl.Float64) if self._degrees else pl.col("side")
        yield side.alias("side")
        for name, shift in zip(("lat", "lon"), CORNER_TO_CENTRE[layout.position], strict=True):
            degrees = layout.signed.get(name, pl.col(name))
            yield (degrees + shift * side if shift else degrees).alias(name)

    def _date_text(self, rows: pl.DataFrame) -> pl.Series:
        if len(self.layout.time) == 1:
            return dates.without_clock(rows[self.layout.time[0]].cast(pl.String)).alias("text")
        parts = [spelling.by_distinct(rows[column], spelling.whole) for column in self.layout.time]
        return pl.select(text=pl.concat_str(parts, separator="-")).to_series()

    def _times(self, rows: pl.DataFrame) -> Sequence[pl.Series | pl.Expr]:
        days = rows[self.layout.time[0]]
        if days.dtype == pl.Date:
            return [days.alias("day"), pl.lit(False).alias("is_monthly")]
        text = self._date_text(rows)
        if (iso := dates.all_iso(text)) is not None:
            return [iso.alias("day"), pl.lit(False).alias("is_monthly")]
        distinct = dates.readings(text.unique())
        order = self._date_order if distinct.select(dates.order_matters().any()).item() else "ymd"
        known = distinct.select("text", day=order, is_monthly="month")
        return text.to_frame().join(known, "text", "left", maintain_order="left").drop("text").get_columns()

    @cached_property
    def _date_order(self) -> str:
        if len(self.layout.time) > 1:
            return "ymd"
        blocks = (rows.select(self._date_text(rows), "line") for rows in self.sheet.blocks(self.layout.time))
        return self.source.date_order or dates.settle_order(self.sheet, blocks)
