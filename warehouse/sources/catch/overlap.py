"""Finds the rows that a source holds twice.

Equal rows in one logbook are separate sets. A row that several files have counts as often as the one file that
has it most. Published totals have one row per stratum, so there any repeat is a copy.
"""

import re
from collections.abc import Mapping

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.sources.catch import spelling
from warehouse.sources.catch.formats.table import VESSEL
from warehouse.sources.catch.records import Records
from warehouse.sources.catch.screening import Screening

FEWEST_TELLING_TWINS = 5
ROWS_AT_ONCE = 500_000
SET = ["spot", "labels"]


def copies(
    sheets: Mapping[int, Records], days: pl.Series, sizes: Mapping[int, int], source: CatchSource
) -> pl.DataFrame:
    """`sheet` and `line` of the rows to drop, looking at those days. `sizes` are the sheets' sound rows."""
    first = next(iter(sheets.values()))
    shared = sorted(set.intersection(*(set(records.layout.identity) for records in sheets.values())))
    rows = pl.concat(_fingerprints(number, records, shared, days) for number, records in sheets.items())
    strata = first.layout.one_row_per_stratum
    if source.overlap == "replace":
        outdated = ~pl.struct(SET).is_last_distinct() if strata else pl.col("sheet") < pl.col("sheet").max().over(SET)
        return rows.filter(outdated).select("sheet", "line")

    parts = rows.height // ROWS_AT_ONCE + 1
    rows = pl.concat(_compared(rows.filter(pl.col("spot") % parts == part), strata) for part in range(parts))
    disputed = rows.filter("disputed")
    # Files with no row in common are separate fleets whose vessels sometimes meet, unless one is mostly disputed.
    revised = any(2 * count > sizes[sheet] for sheet, count in disputed["sheet"].value_counts().rows())
    if not disputed.is_empty() and (strata or revised or rows["copy"].any()):
        raise Refusal(
            f"{_pair(disputed.filter(~pl.col('copy')), SET, sheets)} give different figures for the same time and "
            'place. Remove the outdated one; or set overlap = "replace" if the last file by name corrects the '
            'others, or overlap = "add" if they hold different fishing.'
        )
    if not strata and source.identity is None:
        _refuse_twins(rows, sheets, shared)
    return rows.filter("copy").select("sheet", "line")


def _compared(rows: pl.DataFrame, strata: bool) -> pl.DataFrame:
    """The rows that meet another at their day and position. A set is `disputed` if no one sheet has all its rows."""
    rows = rows.filter(pl.col("spot").is_duplicated())
    rows = rows.with_columns(copy=_is_copy([*SET, "figures"], repeats_count=not strata), fullest=pl.lit(1))
    if not strata:
        rows = rows.with_columns(fullest=pl.len().over("sheet", *SET)).with_columns(pl.col("fullest").max().over(SET))
    return rows.with_columns(disputed=(~pl.col("copy")).sum().over(SET) > pl.col("fullest")).drop("fullest")


def _fingerprints(number: int, records: Records, identity: list[str], days: pl.Series) -> pl.DataFrame:
    """Hashes of each row's `spot` (vessel, day and position), of its other `labels`, and of its `figures`."""
    columns = [records.layout.identity[name] for name in identity]
    vessel = [column for name, column in zip(identity, columns, strict=True) if re.fullmatch(VESSEL, name)]
    # Once `identity` is given, it alone tells sets apart.
    clock = pl.col(records.layout.time[0]).cast(pl.String).str.extract(r"0?(\d+:\d\d)").replace("0:00", None)
    clock = clock.fill_null("") if records.source.identity is None else pl.lit("")
    blocks = []
    for rows in Screening(records).sound_rows(also=columns):
        rows = rows.filter(pl.col("day").is_in(days.implode()))
        labels = {column: spelling.by_distinct(rows[column], _plain) for column in columns}
        place = pl.col("lat").round(4) + 0.0, (pl.col("lon") % 360).round(4)  # adding 0 turns -0 into 0
        blocks.append(
            rows.select(
                sheet=pl.lit(number, pl.Int32),
                line="line",
                spot=pl.struct("day", *place, *(labels.pop(column) for column in vessel)).hash(),
                labels=pl.concat_str(clock, *labels.values(), separator="\t").hash(),
                figures=pl.struct(pl.col("effort", *records.catches).round(6)).hash(),
            )
        )
    return pl.concat(blocks)


def _plain(text: pl.Expr) -> pl.Expr:
    """The same whether a spreadsheet or a text file held it."""
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False).cast(pl.String)
    return pl.coalesce(number, text.str.replace_all(r"\W|_| 00:00:00$", ""), pl.lit(""))


def _is_copy(key: list[str], repeats_count: bool) -> pl.Expr:
    nth = [pl.col("line").cum_count().over("sheet", *key).alias("nth")] if repeats_count else []
    return ~pl.struct(*key, *nth).is_first_distinct()


def _refuse_twins(rows: pl.DataFrame, sheets: Mapping[int, Records], shared: list[str]) -> None:
    """A row number or a date of export makes every copy look new."""
    key = ["spot", "figures"]
    twins = rows.filter(_is_copy(key, repeats_count=True), ~pl.col("copy"))
    if twins.height >= FEWEST_TELLING_TWINS and twins.height > rows["copy"].sum():
        both = rows.join(twins.head(1), key, "semi", maintain_order="left").unique("sheet", maintain_order=True)
        raise Refusal(
            f"{_pair(both, key, sheets)} have the same day, position, effort and catch, as have {twins.height - 1:,} "
            f"more pairs, but differ in one of: {', '.join(['time of day', *shared])}. List in `identity` the "
            "columns that tell sets apart, such as the vessel; identity = [] counts such rows once."
        )


def _pair(rows: pl.DataFrame, key: list[str], sheets: Mapping[int, Records]) -> str:
    group = rows.join(rows.head(1), key, "semi", maintain_order="left")
    places = [
        f"{sheets[sheet].sheet.name}, line {line}" for sheet, line in group[[0, -1]].select("sheet", "line").rows()
    ]
    return " and ".join(places)
