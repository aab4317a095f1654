"""The commands that turn the published file into pictures and files. They need no project file."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from flows.periods import days_of


def report(
    context: typer.Context, out: Annotated[Path | None, typer.Option(help="Default: report.html in the home.")] = None
) -> None:
    """Write the forecasts as one HTML file that opens with no network."""
    from warehouse.report.page import write_report
    from warehouse.store.reading import published

    home = context.obj.home
    path = out.expanduser() if out else home.report
    if path.is_dir():
        path /= home.report.name
    with published(home) as db:
        write_report(db, path)
    print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB)")


def export(
    context: typer.Context,
    output: Annotated[Literal["netcdf", "geotiff", "geojson", "parquet", "csv"], typer.Option("--format")],
    out: Annotated[Path, typer.Option(help="A file or folder. NetCDF and GeoTIFF get one file per fishery.")],
    fishery: Annotated[list[str] | None, typer.Option(help="May be repeated. Default: all.")] = None,
    issue: Annotated[str | None, typer.Option(help="A month or a date. Default: each fishery's newest.")] = None,
) -> None:
    """Write the served forecasts for other programs."""
    from warehouse.exports.formats import write_export
    from warehouse.exports.selection import chosen_forecasts
    from warehouse.store.reading import published

    day = None if issue is None else days_of(issue, "--issue")[0]
    with published(context.obj.home) as db:
        forecasts = chosen_forecasts(db, fishery or [], day)
    for path, held in write_export(forecasts, output, out.expanduser()).items():
        print(f"Wrote {path}: {'; '.join(str(forecast) for forecast in held)}")
