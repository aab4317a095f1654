"""The DuckDB files: schema, locking and publishing."""
