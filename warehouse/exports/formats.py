"""The formats that hold forecasts alone, and which files an export becomes."""

import re
from pathlib import Path
from pkgutil import resolve_name

from warehouse.exports.files import replacing
from warehouse.exports.selection import ExportedForecast

# Each format's module and suffix. The modules are named, not imported, since each brings its own heavy library.
FORMATS = {
    "netcdf": ("netcdf", ".nc"),
    "geotiff": ("geotiff", ".tif"),
    "geojson": ("geojson", ".geojson"),
    "parquet": ("tables", ".parquet"),
    "csv": ("tables", ".csv"),
}
ONE_GRID_A_FILE = ("netcdf", "geotiff")


def write_export(forecasts: list[ExportedForecast], format_name: str, out: Path) -> dict[Path, list[ExportedForecast]]:
    """Returns each file written, with what it holds."""
    module, suffix = FORMATS[format_name]
    path = file_in(out, suffix)
    files = {path: forecasts}
    if format_name in ONE_GRID_A_FILE and len(forecasts) > 1:
        files = {path.with_stem(f"{path.stem}-{_file_safe(one.fishery)}"): [one] for one in forecasts}
    write = resolve_name(f"warehouse.exports.{module}:write_{format_name}")
    for file, held in files.items():
        with replacing(file) as draft:
            write(held, draft)
    return files


def file_in(out: Path, suffix: str) -> Path:
    return out / f"forecasts{suffix}" if out.is_dir() else out


def _file_safe(name: str) -> str:
    return re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):02X}", name)
