"""The commands that turn the published file into pictures and files. They need no project file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from flows.runtime.dates import days_of
from warehouse.errors import Refusal

if TYPE_CHECKING:
    from warehouse.store.database import Database

FormatName = Literal["netcdf", "geotiff", "geojson", "parquet", "csv", "gpx", "duckdb"]
TOP = 10


def report(
    context: typer.Context,
    out: Annotated[Path | None, typer.Option(help="Default: report.html in the home.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Show withheld cells too. Needs --out.")] = False,
) -> None:
    """Write the forecasts as one HTML file that opens with no network."""
    from warehouse.report.page import write_report
    from warehouse.store.reading import published

    home = context.obj.home
    path = out.expanduser() if out else home.report
    if path.is_dir():
        path /= home.report.name
    if private and path.resolve() == home.report:
        raise Refusal(f"{home.report} is the one that is passed on; name another file with --out")
    with published(home) as db:
        write_report(db, path, private)
    print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB)")


def export(
    context: typer.Context,
    output: Annotated[FormatName, typer.Option("--format")],
    out: Annotated[Path, typer.Option(help="A file or folder. NetCDF and GeoTIFF get one file per fishery.")],
    fishery: Annotated[list[str] | None, typer.Option(help="May be repeated. Default: all.")] = None,
    issue: Annotated[str | None, typer.Option(help="A month or a date. Default: each fishery's newest.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help=f"GPX: grounds per fishery or query. Default: {TOP}.")] = None,
    lead: Annotated[int | None, typer.Option(min=1, help="GPX: the lead. Default: the first.")] = None,
    grounds: Annotated[str | None, typer.Option(help="GPX: a query for the grounds, like FROM plan_trip(...).")] = None,
) -> None:
    """Write the served forecasts for other programs."""
    from warehouse.exports.formats import file_in, write_export
    from warehouse.exports.selection import chosen_forecasts
    from warehouse.store.reading import published

    if output != "gpx" and (top or lead or grounds is not None):
        raise Refusal("--top, --lead and --grounds are for --format gpx")
    if output in ("gpx", "duckdb") and issue:
        raise Refusal(f"--format {output} needs ranks, which only the newest issue has; leave out --issue")
    if grounds is not None and (fishery or lead):
        raise Refusal("the query in --grounds chooses the fisheries and the time; leave out --fishery and --lead")
    day, out = None if issue is None else days_of(issue, "--issue")[0], out.expanduser()
    with published(context.obj.home) as db:
        if output == "gpx":
            _export_gpx(db, file_in(out, ".gpx"), fishery or [], lead, grounds, top or TOP)
            return
        forecasts = chosen_forecasts(db, fishery or [], day)
        if output == "duckdb":
            from warehouse.exports.database import write_database

            write_database(db, forecasts, path := file_in(out, ".duckdb"))
            files = {path: forecasts}
        else:
            files = write_export(forecasts, output, out)
    for path, held in files.items():
        print(f"Wrote {path}: {'; '.join(str(forecast) for forecast in held)}")
    for forecast in forecasts:
        if cells := forecast.withheld_cells:
            print(f"{forecast.fishery}: figures that rest on fewer than three vessels are withheld, in {cells:,} cells")


def _export_gpx(db: Database, path: Path, names: list[str], lead: int | None, query: str | None, top: int) -> None:
    from warehouse.exports.gpx import write_gpx
    from warehouse.exports.selection import chosen_forecasts
    from warehouse.exports.waypoints import queried_grounds, top_grounds
    from warehouse.store.database import scalar

    is_simulated = bool(scalar(db, "SELECT bool_or(is_simulated) FROM fisheries"))
    if query is None:
        waypoints = top_grounds(db, chosen_forecasts(db, names, None), lead, top)
    else:
        waypoints = queried_grounds(db, query, top)
    write_gpx(waypoints, path, is_simulated)
    print(f"Wrote {path}: {len(waypoints)} waypoints" + " (SIMULATED data)" * is_simulated)
