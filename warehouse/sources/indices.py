"""Climate indices in NOAA's two layouts: a row per three-month season (ONI), or a row per year (PDO)."""

from pathlib import Path

import polars as pl

from warehouse.errors import Refusal
from warehouse.sources.text import open_text

MOST_BYTES = 5_000_000
SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]  # by middle month
MISSING_MARKS = [9.9, 9.99, 99, 99.9, 99.99, 999, 999.9, 9999]  # with either sign


def read_index(path: Path) -> pl.DataFrame:
    """`month` (its first day), `value` and `line`, oldest first, without the months marked missing."""
    rows = _rows(path)
    first = pl.col("fields").list.first()
    seasons, years = rows.filter(first.is_in(SEASONS)), rows.filter(first.str.contains(r"^\d{4}$"))
    if seasons.is_empty() and years.is_empty():
        raise Refusal(
            f"{path}: this is no climate index. Rows read `DJF 1950 24.72 -1.53`, or a year and its twelve values."
        )
    data = years if seasons.is_empty() else seasons
    _refuse_any(
        path,
        rows.filter(pl.col("line") > data["line"][0], pl.col("fields").list.len() >= 4)
        .join(data, "line", "anti")
        .filter(pl.col("fields").list.last().cast(pl.Float64, strict=False).is_not_null()),
        "the row starts with neither a season nor a year",
    )
    values = _by_year(path, data) if seasons.is_empty() else _by_season(path, data)
    values = values.filter(~pl.col("value").is_in(["NA", "NAN", "N/A", ""])).select(
        month=pl.date(pl.col("year").cast(pl.Int32, strict=False), "month", 1),
        value=pl.col("value").cast(pl.Float64, strict=False),
        line="line",
    )
    unreadable = pl.col("month").is_null() | ~pl.col("value").is_finite().fill_null(False)
    _refuse_any(path, values.filter(unreadable), "a year or value is not a number")
    values = values.filter(~pl.col("value").abs().is_in(pl.Series(MISSING_MARKS, dtype=pl.Float64).implode()))
    values = values.unique(["month", "value"], keep="first", maintain_order=True)
    _refuse_any(path, values.filter(~pl.col("month").is_first_distinct()), "a month comes again with another value")
    return values.sort("month")


def _rows(path: Path) -> pl.DataFrame:
    if path.stat().st_size > MOST_BYTES:
        raise Refusal(f"{path}: an index file holds at most {MOST_BYTES // 10**6} MB; check the path.")
    with path.open("rb") as raw:
        lines = pl.Series("text", open_text(raw).read().split("\n"))
    text = pl.col("text").str.to_uppercase().str.replace_all("−", "-").str.replace_all('"', "").str.strip_chars()
    # A comma is a decimal mark only where spaces or semicolons already part the values.
    parted = text.str.contains(r"[^,\s][\s;]+[^,\s]")
    text = pl.when(parted).then(text.str.replace_all(",", ".")).otherwise(text).str.strip_chars_end(",;. ")
    fields = text.str.replace_all(r" *[,;\t] *|\s+", "\t").str.split("\t")
    return lines.to_frame().with_row_index("line", 1).select(pl.col("line").cast(pl.Int64), fields=fields)


def _by_season(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    fields = pl.col("fields").list
    _refuse_any(path, rows.filter(fields.len() != fields.len().max().clip(3, 4)), "the row lacks or gains a value")
    month = fields.first().replace_strict(SEASONS, range(1, 13))
    return rows.select("line", year=fields.get(1), month=month, value=fields.last())


def _by_year(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    fields = pl.col("fields").list
    # Some files open with their first and last year. Only the newest year may stop short.
    rows = rows.filter((fields.len() != 2) | ~fields.last().str.contains(r"^\d{4}$"))
    short = (fields.len() < 13) & (fields.first() != fields.first().max())
    _refuse_any(path, rows.filter(short | (fields.len() > 13)), "a year needs twelve values")
    months = rows.filter(fields.len() > 1).select("line", year=fields.first(), value=fields.slice(1)).explode("value")
    return months.with_columns(month=pl.int_range(1, pl.len() + 1).over("line"))


def _refuse_any(path: Path, rows: pl.DataFrame, cause: str) -> None:
    if not rows.is_empty():
        raise Refusal(f"{path}, line {rows['line'].min()!s}: {cause}. Mend the line or download the file again.")
