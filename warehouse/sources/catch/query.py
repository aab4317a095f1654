"""Runs a source's `query` over its files, in a database of its own that can reach nothing else."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Timer

import duckdb
import polars as pl
import pyarrow.parquet

from warehouse.errors import Refusal
from warehouse.sources.catch.files import MOST_BYTES, MOST_ROWS, limit
from warehouse.sources.catch.sheet import Sheet, numbered
from warehouse.store.database import quoted

MOST_SECONDS = 600
SETTINGS = {
    "threads": "1",  # so that rows come in the same order each time
    "memory_limit": "1GB",
    "max_temp_directory_size": "20GB",
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
}
LOCK = "SET enable_external_access = false; SET python_enable_replacements = false; SET lock_configuration = true"
# A row that several files have counts as often as the one file that has it most.
WITHOUT_REPEATS = """
    SELECT * EXCLUDE (_file, _nth)
    FROM (SELECT DISTINCT ON (COLUMNS(* EXCLUDE (_file))) *
          FROM (SELECT *, row_number() OVER (PARTITION BY {columns}, _file) AS _nth FROM _given))
"""


def names_in(query: str) -> list[str]:
    """The words that may be columns, by which a header is told from the titles above it."""
    return [one or other for one, other in re.findall(r"""'[^']*'|"([^"]+)"|([^\W\d]\w*)""", query) if one or other]


def queried(path: str, tables: Mapping[str, Sequence[Sheet]], query: str, scratch: Path) -> Sheet:
    result = scratch / "result.parquet"
    with duckdb.connect(config={**SETTINGS, "temp_directory": str(scratch / "spill")}) as db:
        for table, sheets in tables.items():
            _load(db, table, sheets)
        db.execute(LOCK)
        (timer := Timer(MOST_SECONDS, db.interrupt)).start()
        try:
            if [statement.type for statement in db.extract_statements(query)] != [duckdb.StatementType.SELECT]:
                raise Refusal(f"{path}: `query` must be one SELECT.")
            batches, count = db.sql(query).to_arrow_reader(100_000), 0
            with pyarrow.parquet.ParquetWriter(result, batches.schema) as out:
                for batch in batches:
                    out.write(batch)
                    limit(path, "the query's result", count := count + len(batch), MOST_ROWS, "rows")
                    limit(path, "the query's result", result.stat().st_size, MOST_BYTES, "bytes")
        except (duckdb.Error, OSError, pyarrow.ArrowException) as error:
            cause = f"it took over {MOST_SECONDS} seconds" if timer.finished.is_set() else _without_values(error)
            raise Refusal(f"{path}: `query` failed: {cause}") from error
        finally:
            timer.cancel()
    names = batches.schema.names
    if twice := [name for name in names if names.count(name) > 1]:
        raise Refusal(f"{path}: `query` gives two columns named `{twice[0]}`. Drop one, or use SELECT * REPLACE.")
    is_point = all(sheet.point_is_decimal for sheets in tables.values() for sheet in sheets)
    return Sheet(path, " (query)", names, numbered(pl.scan_parquet(result, glob=False)), is_point)


def _load(db: duckdb.DuckDBPyConnection, table: str, sheets: Sequence[Sheet]) -> None:
    frames, spellings = [], dict[str, str]()
    for number, sheet in enumerate(sheets):
        sheet.refuse(sheet.rows.filter("overflows").head(1).collect(), "the row has more fields than the header.")
        titles = [title for place in range(len(sheet.header)) if (title := sheet.title(str(place)))]
        columns = {spellings.setdefault(title.lower(), title): sheet.need(title) for title in titles}
        rows = sheet.rows.select(**columns).cast(pl.String).select(pl.all().str.strip_chars().replace("", None))
        frames.append(rows.filter(pl.any_horizontal(pl.all().is_not_null())).with_columns(_file=number))
    every = pl.concat(frames, how="diagonal")
    batches = (batch for block in every.collect_batches() for batch in block.to_arrow().to_batches())
    db.register("_given", pyarrow.RecordBatchReader.from_batches(every.clear().collect().to_arrow().schema, batches))
    columns_sql = ", ".join(map(quoted, spellings.values()))
    rows_sql = (
        WITHOUT_REPEATS.format(columns=columns_sql) if len(sheets) > 1 else "SELECT * EXCLUDE (_file) FROM _given"
    )
    db.execute(f"CREATE TABLE {quoted(table)} AS {rows_sql}")
    db.unregister("_given")


def _without_values(error: Exception) -> str:
    """What goes wrong while rows are read is reported with their values, and messages are published."""
    text = str(error).partition("\n\n")[0].replace("\n", " ")
    if isinstance(error, duckdb.PermissionException):
        return "it may read only the source's own files."
    if isinstance(error, duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException):
        return text
    column = re.search(r"source column [^\n]*", str(error))
    kind = text.partition(":")[0]
    return f"{kind}{f' in {column[0]}' if column else ''}. Columns are text; TRY_CAST gives NULL for a bad value."
