"""Small verbs over a DuckDB connection."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

Database = duckdb.DuckDBPyConnection


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    """For the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def sql_beside(module_file: str, name: str) -> str:
    return Path(module_file).with_name(name).read_text(encoding="utf-8")


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        # After a full disk the rollback fails too, and would hide the cause.
        with suppress(duckdb.Error):
            db.rollback()
        raise
    db.commit()


@contextmanager
def registered(db: Database, name: str, rows: pl.DataFrame) -> Iterator[None]:
    db.register(name, rows.to_arrow())
    yield
    db.unregister(name)


def insert(db: Database, table: str, rows: pl.DataFrame | Sequence[Mapping[str, Any]], **constants: Any) -> None:
    if len(rows):
        given = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
        with registered(db, "new_rows", given.with_columns(**{key: pl.lit(value) for key, value in constants.items()})):
            db.execute(f"INSERT INTO {table} BY NAME FROM new_rows")


def frame(db: Database, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> pl.DataFrame:
    return db.sql(query, params=parameters).pl()


def select(db: Database, table: str, **equal: Any) -> pl.DataFrame:
    return frame(db, f"FROM {table} WHERE {_conditions(equal)}", equal)


def delete(db: Database, table: str, **equal: Any) -> None:
    db.execute(f"DELETE FROM {table} WHERE {_conditions(equal)}", equal)


def replace(db: Database, table: str, rows: pl.DataFrame | Sequence[Mapping[str, Any]], **key: Any) -> None:
    """Make `rows` the only ones with that key."""
    delete(db, table, **key)
    insert(db, table, rows, **key)


def scalar(db: Database, query: str, parameters: Sequence[Any] = ()) -> Any:
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def _conditions(equal: Mapping[str, Any]) -> str:
    return " AND ".join(f"{column} = ${column}" for column in equal) or "true"
