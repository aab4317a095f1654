"""Finds a set whose rows differ in one cell. It would be read as two sets, each with the whole effort.

Two real sets can be as alike. So a sheet is refused only on further signs, and a mere likeness gets a note.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

import polars as pl

from warehouse.errors import Refusal
from warehouse.sources.catch.parser import Parser

CELLS = {
    "boat": "vessel",
    "set_code": "set",
    "day": "date",
    "lat": "latitude",
    "lon": "longitude",
    "effort": "effort",
    "label": "trip, time or `identity` columns",
}
WRITTEN_ONCE = ("lat", "lon", "effort")
ALIKE = 0.75


def check_splits(parser: Parser, files: Sequence[Path], notes: list[str]) -> None:
    """The files hold the sheet's sets, each with its `kinds` of fish, its `last_line` and its count of `rows`."""
    sets, cells = pl.scan_parquet(list(files), glob=False), CELLS | {name: name for name in parser.factors}
    sets_by_boat = dict(sets.group_by("boat").len().collect().rows())
    count, is_apart, is_blank = sum(sets_by_boat.values()), pl.col("is_apart"), pl.col("is_blank")
    for cell, title in cells.items():
        twins = pl.concat(_twins(sets, cell, list(cells), part, len(files)) for part in range(len(files)))
        if twins.is_empty():
            continue
        is_rare = 2 * twins["sets"].sum() <= count and not twins["is_apart"].any()
        is_split = pl.lit(is_rare) & (pl.col("is_nested") | pl.col("has_code") & (cell not in ("boat", "set_code")))
        is_split |= is_blank & ~(is_blank & is_apart).any()
        # Where such sets often have the same species, this cell does tell sets apart.
        is_doubtful = pl.lit(twins["is_apart"].sum() < max(2, twins.height / 10))
        if cell == "boat":
            strays = _strays(twins["values"], sets_by_boat)
            is_stray = pl.col("values").list.eval(pl.element().is_in(strays)).list
            is_misspelt = pl.Series([_has_misspelling(names, strays) for names in twins["values"].to_list()])
            is_split |= pl.lit(is_misspelt) & ~(is_apart & is_stray.all())
            # Where the other vessels never share a set code, it names the set by itself.
            codes = sets.select(pl.col("set_code").n_unique()).collect().item()
            if codes + (twins["sets"] - 1).sum() == count and len(sets_by_boat.keys() - strays) > 1:
                is_split |= pl.lit(is_rare) & pl.col("has_code")
            is_doubtful |= is_stray.any() & ~(is_apart & is_stray.all())
        elif cell not in ("day", "set_code"):
            is_doubtful |= pl.col("has_code") & pl.col("has_boat")
        doubts = twins.with_columns(is_split=is_split).filter(pl.col("is_split") | is_doubtful)
        doubts = doubts.filter(~pl.col("month").is_in(parser.source.accept)).sort(~pl.col("is_split"), "lines")
        for (one, other), month, is_certain in doubts.select("lines", "month", "is_split").head(1).rows():
            lines = f"{parser.sheet.name}, lines {one} and {other}"
            if is_certain:
                raise Refusal(
                    f"{lines}: these seem to be rows of one set, but differ in the {title}, so its effort would count "
                    f'twice. Mend them. If they are two sets, add "{month}" to `accept`.'
                )
            notes.append(
                f"{lines} differ only in the {title}, and count as two sets. If they are one, mend them. "
                f"Cases like this: {doubts.height:,}."
            )


def _twins(sets: pl.LazyFrame, cell: str, cells: Sequence[str], part: int, parts: int) -> pl.DataFrame:
    """A share of the groups of sets that agree in all cells but this one."""
    others = [pl.col(name).forward_fill() if name in WRITTEN_ONCE else name for name in cells if name != cell]
    some = sets.with_columns(rest=pl.struct(others).hash()).filter(pl.col("rest") % parts == part).collect()
    kinds, rows = pl.col("kinds").explode(), pl.col("rows").sum()
    groups = some.filter(pl.col("rest").is_duplicated()).sort("line").group_by("rest")
    twins = groups.agg(
        sets=pl.len(),
        lines=pl.col("line").head(2),
        values=pl.col(cell).unique(),
        month=pl.col("day").min().dt.strftime("%Y-%m"),
        counts=(pl.col("left_out").is_null() & (pl.col("effort") > 0)).any(),
        has_code=pl.col("set_code").is_not_null().all(),
        has_boat=pl.col("boat").is_not_null().all(),
        is_blank=pl.col(cell).has_nulls(),
        is_apart=kinds.has_nulls() | (kinds.n_unique() < kinds.len()),  # one caught nothing, or both the same species
        is_nested=(pl.col("last_line").max() - pl.col("line").min() < rows)
        & ((pl.col("last_line") - pl.col("line") + 1).sum() > rows),
    )
    return twins.filter("counts", pl.col("values").list.len() > 1, pl.col("month").is_not_null())


def _strays(groups: pl.Series, sets_by_boat: dict[str, int]) -> set[str]:
    """The vessels that never fish alone."""
    return {name for name, count in groups.explode().drop_nulls().value_counts().rows() if count == sets_by_boat[name]}


def _has_misspelling(names: list[str], strays: set[str]) -> bool:
    return any(_is_misspelt(one, other) for one in strays.intersection(names) for other in names if other)


def _is_misspelt(one: str, other: str) -> bool:
    """Sister ships differ in a number or a last letter."""
    are_sisters = re.sub(r"\d|[IVX]+$", "", one) == re.sub(r"\d|[IVX]+$", "", other) or one[:-1] == other[:-1]
    return not are_sisters and SequenceMatcher(None, one, other).ratio() >= ALIKE
