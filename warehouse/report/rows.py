from typing import Any

from duckdb import DuckDBPyConnection

Row = dict[str, Any]


def rows(db: DuckDBPyConnection, query: str, *parameters: Any) -> list[Row]:
    """Plain dictionaries, since importing a data frame library would take longer than the whole report."""
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
