"""Reads a catch source once for all its fisheries."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.config.fishery import Fishery


@dataclass(frozen=True)
class CatchBatch:
    observations: dict[str, pl.DataFrame]  # by fishery: period, cell, effort, catch, file, line
    unit: str
    quarantine: pl.DataFrame  # file, line, reason, content
    rows_read: dict[Path, int]
    notes: list[str]  # on sound rows that were left out, for the run's summary; free of private values


def read_catch(files: Sequence[Path], source: CatchSource, fisheries: Mapping[str, Fishery]) -> CatchBatch:
    (path,) = files
    with zipfile.ZipFile(path) as archive:
        member = next(n for n in archive.namelist() if n.lower().endswith(".csv") and "coverage" not in n.lower())
        raw = pl.read_csv(archive.read(member), infer_schema=False).rename(str.upper).with_row_index("line", 2)
    longline, size = "HHOOKS" in raw.columns, 5 if "LAT5" in raw.columns else 1

    def centre(name: str) -> pl.Expr:
        text = pl.col(f"{name}{size}")
        return text.str.head(-1).cast(float) * pl.when(text.str.contains("[SW]")).then(-1).otherwise(1) + size / 2

    observations = {
        name: raw.select(
            period=pl.col("YY").cast(pl.Int32) * 12 + pl.col("MM").cast(pl.Int32) - 1,
            cell=fishery.grid.cell_of(centre("LAT"), centre("LON")),
            effort=pl.col("HHOOKS").cast(float) / 10 if longline else pl.col("DAYS").cast(float),
            catch=pl.sum_horizontal(pl.col(f"^{fishery.species}_{'N' if longline else 'C_.*'}$").cast(float)),
            file=pl.lit(str(path)),
            line=pl.col("line").cast(pl.Int64),
        )
        .filter(pl.col("cell").is_not_null(), pl.col("effort") > 0, pl.col("period") >= (fishery.start_year or 0) * 12)
        .sort("period", "cell")
        for name, fishery in fisheries.items()
    }
    quarantine = pl.DataFrame(schema={"file": pl.String, "line": pl.Int64, "reason": pl.String, "content": pl.String})
    unit = "fish per 1000 hooks" if longline else "tonnes per day"
    return CatchBatch(observations, unit, quarantine, {path: raw.height}, [])
