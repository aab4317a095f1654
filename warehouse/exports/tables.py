"""Formats with one row per fishery, lead and cell."""

from pathlib import Path

import polars as pl

from warehouse.exports.files import FORMULA_START
from warehouse.exports.selection import ExportedForecast


def write_parquet(forecasts: list[ExportedForecast], path: Path) -> None:
    pl.concat(forecast.rows for forecast in forecasts).write_parquet(path)


def write_csv(forecasts: list[ExportedForecast], path: Path) -> None:
    rows = pl.concat(forecast.rows for forecast in forecasts)
    text = rows.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$1")).write_csv()
    # Excel needs the mark to read accents, and some other readers trip over it.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")
