"""The formats that hold forecasts alone, and which files an export becomes."""

import re
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from warehouse.exports.files import replacing
from warehouse.exports.selection import ExportedForecast


@dataclass(frozen=True)
class Format:
    writer: str  # named, not imported, since each brings its own heavy library
    suffix: str
    holds_one_grid: bool = False


FORMATS = {
    "netcdf": Format("netcdf:write_netcdf", ".nc", holds_one_grid=True),
    "geotiff": Format("geotiff:write_geotiff", ".tif", holds_one_grid=True),
    "geojson": Format("geojson:write_geojson", ".geojson"),
    "parquet": Format("tables:write_parquet", ".parquet"),
    "csv": Format("tables:write_csv", ".csv"),
}


def write_export(forecasts: list[ExportedForecast], format_name: str, out: Path) -> dict[Path, list[ExportedForecast]]:
    """Returns each file written, with what it holds."""
    chosen = FORMATS[format_name]
    path = file_in(out, chosen.suffix)
    files = {path: forecasts}
    if chosen.holds_one_grid and len(forecasts) > 1:
        files = {path.with_stem(f"{path.stem}-{_file_safe(one.fishery)}"): [one] for one in forecasts}
    write = resolve_name(f"warehouse.exports.{chosen.writer}")
    for file, held in files.items():
        with replacing(file) as draft:
            write(held, draft)
    return files


def file_in(out: Path, suffix: str) -> Path:
    return out / f"forecasts{suffix}" if out.is_dir() else out


def _file_safe(name: str) -> str:
    return re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):02X}", name)
