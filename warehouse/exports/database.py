"""A DuckDB file that is safe to send out. It is built afresh from what is named here, so it holds nothing else."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from warehouse.errors import Refusal
from warehouse.exports.files import replacing
from warehouse.exports.selection import ExportedForecast
from warehouse.home import Home
from warehouse.store.database import Database, frame, literal, registered
from warehouse.store.dictionary import comment_on_everything
from warehouse.store.drafts import log_of
from warehouse.store.publish import DERIVED, OLDEST_READER

COLUMNS_BY_TABLE = {
    "fisheries": "fishery, species, unit, south, north, west, east, cell_degrees, period, label, is_simulated",
    "sea_distances": "*",
    "skill": "*",
    "latest_skill": "*",
    "reliability": "*",
}
MACROS = ("40_trips.sql", "45_plan_trip.sql")
STAND_INS = """
    CREATE VIEW forecasts AS
    SELECT * EXCLUDE (times_fished, fished_share, is_rarely_fished, is_out_of_season) FROM latest_forecasts;
    CREATE MACRO vessel_edge(of_fishery, of_vessel) AS
    CASE WHEN of_vessel IS NULL THEN 1 ELSE error('an export knows no vessels; ask for the average one') END;
    COMMENT ON MACRO vessel_edge IS 'Always 1, since an export knows no vessels.';
"""
OWN_TABLES = {*COLUMNS_BY_TABLE, "ports", "latest_forecasts"}


def write_database(source: Database, forecasts: list[ExportedForecast], path: Path) -> None:
    _refuse_to_replace_a_stranger(path)
    names = [forecast.fishery for forecast in forecasts]
    tables = {
        table: frame(source, f"SELECT {columns} FROM {table} WHERE fishery IN (SELECT unnest(?))", [names])
        for table, columns in COLUMNS_BY_TABLE.items()
    }
    tables["ports"] = frame(source, "FROM ports")
    rows = pl.concat(forecast.rows for forecast in forecasts).sort("fishery", "lead", "rank", nulls_last=True)
    tables["latest_forecasts"] = rows.with_columns(pl.col("is_central") & ~pl.col("is_out_of_season"))
    # Not beside its place, where DuckDB might take a `?` in the path for a URL's.
    with TemporaryDirectory(prefix="fishcast-") as folder, replacing(path, is_database=True) as draft:
        _build(tables, built := Path(folder, "export.duckdb"))
        shutil.copyfile(built, draft)


def _build(tables: dict[str, pl.DataFrame], path: Path) -> None:
    with duckdb.connect() as db:
        db.execute(f"ATTACH {literal(path)} AS export (STORAGE_VERSION {literal(OLDEST_READER)}); USE export")
        for table, rows in tables.items():
            with registered(db, "new_rows", rows):
                db.execute(f"CREATE TABLE {table} AS FROM new_rows")
        db.execute(STAND_INS + "".join((DERIVED / name).read_text(encoding="utf-8") for name in MACROS))
        comment_on_everything(db)
        db.execute("COMMENT ON VIEW forecasts IS 'An export has the newest issue alone.'; CHECKPOINT export")


def _refuse_to_replace_a_stranger(path: Path) -> None:
    final = path.resolve()
    home = Home(final.parent)
    is_a_homes = final == home.warehouse or (final == home.published and home.warehouse.exists())
    if is_a_homes or log_of(final).exists() or (final.is_file() and final.stat().st_size and not _is_an_export(final)):
        raise Refusal(
            f"{path} is taken by something other than an export, and is never overwritten; choose another name"
        )


def _is_an_export(path: Path) -> bool:
    try:
        with duckdb.connect(path, read_only=True) as db:
            tables = frame(db, "SELECT table_name FROM duckdb_tables()")["table_name"]
    except duckdb.Error:
        return False
    return set(tables) == OWN_TABLES
