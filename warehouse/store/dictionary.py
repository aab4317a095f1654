"""Puts the texts in comments/ on a snapshot."""

import tomllib
from pathlib import Path

from warehouse.store.database import Database, literal, quoted

COMMENTS = Path(__file__).with_name("comments")
RELATIONS = """
    SELECT schema_name, table_name, 'TABLE', comment FROM duckdb_tables() WHERE database_name = current_database()
    UNION ALL
    SELECT schema_name, view_name, 'VIEW', comment FROM duckdb_views()
    WHERE database_name = current_database() AND NOT internal
"""
COLUMNS = """
    SELECT schema_name, table_name, column_name, data_type, comment FROM duckdb_columns()
    WHERE database_name = current_database() AND NOT internal
    ORDER BY schema_name DESC, table_name, column_index
"""


def comment_on_everything(db: Database) -> None:
    dictionary = tomllib.loads("\n".join(path.read_text(encoding="utf-8") for path in sorted(COMMENTS.glob("*.toml"))))

    def entry(schema: str, table: str) -> dict[str, str]:
        return dictionary["tables"].get(table, dictionary["feature_tables"] if schema == "features" else {})

    statements = []
    for schema, table, kind, _ in db.execute(RELATIONS).fetchall():
        about = entry(schema, table).get("about", "").format(model=table)
        statements.append(f"COMMENT ON {kind} {schema}.{quoted(table)} IS {literal(about)}")
    for schema, table, column, _, comment in db.execute(COLUMNS).fetchall():
        own = entry(schema, table)
        about = own.get(column) or dictionary["columns"].get(column) or own.get("other_columns", "")
        if about != comment:
            statements.append(f"COMMENT ON COLUMN {schema}.{quoted(table)}.{quoted(column)} IS {literal(about)}")
    db.execute(";".join(statements))
