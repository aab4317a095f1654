"""Gathers a row per set and species into a row per set."""

from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import polars as pl

from warehouse.sources.catch.parser import Parser
from warehouse.sources.catch.sheet import BLOCK_ROWS
from warehouse.sources.catch.split_sets import check_splits


def gathered(parser: Parser, scratch: Path, notes: list[str]) -> Iterator[pl.DataFrame]:
    """A set's rows may lie anywhere in the sheet, so they are put on disk and taken up some days at a time."""
    files = []
    for block in parser.blocks():
        files.append(scratch / uuid4().hex)
        block.write_parquet(files[-1])
    parts = [scratch / uuid4().hex for _ in files[::8]]
    for number, part in enumerate(parts):
        rows = pl.scan_parquet(files, glob=False).filter(pl.col("day").hash() % len(parts) == number)
        (sets := _sets(parser, rows.collect())).write_parquet(part)
        yield from sets.iter_slices(BLOCK_ROWS)
    if parts:
        check_splits(parser, parts, notes)


def _sets(parser: Parser, rows: pl.DataFrame) -> pl.DataFrame:
    named = ["day", "boat", "set_code", "label"]
    spot, effort, place = [*named, "lat", "lon", *parser.factors], pl.col("effort"), pl.col("lat", "lon")
    key = [*spot, "effort"]
    # Some write a set's position and effort only once. A row that left its set would leave a false zero behind.
    is_on_the_globe = (pl.col("lat").abs() <= 90) & (pl.col("lon").abs() <= 360)
    shared = pl.when(is_on_the_globe).then(place).forward_fill().backward_fill().over(named)
    rows = rows.with_columns(boat=pl.col("vessel").str.replace_all(r"\W", ""))
    rows = rows.with_columns(pl.when(pl.col("set_code").is_null() | shared.is_null()).then(place).otherwise(shared))
    rows = rows.with_columns(effort.forward_fill().backward_fill().over(spot))
    doubts = {
        "the rows of this set differ in effort. Mend them, or map a column as `set` that tells the sets apart.": (
            pl.col("set_code").is_not_null() & (effort.n_unique().over(spot) > 1)
        ),
        "a species comes twice at one time and place, which may be one set or two. Map `set` in `columns`.": (
            pl.col("set_code").is_null() & pl.col("left_out").is_null() & pl.struct(*key, "species").is_duplicated()
        ),
        "`where` or a column of units keeps only some rows of this set, so sets that caught nothing of the kind "
        "would be lost. Use `query` to set the unwanted rows' catch to 0.": pl.col("left_out").n_unique().over(key) > 1,
    }
    for cause, holds in doubts.items():
        parser.sheet.refuse(rows.filter(holds & pl.col("day").is_not_null()), cause)
    catches = pl.col(list(parser.catches))
    return rows.group_by(key, maintain_order=True).agg(
        pl.exclude("overflows", *parser.catches).first(),
        pl.col("overflows").any(),
        pl.when(catches.min() < 0).then(catches.min()).when(~catches.has_nulls()).then(catches.sum()),
        kinds=pl.col("species").unique(),
        last_line=pl.col("line").max(),
        rows=pl.len(),
    )
