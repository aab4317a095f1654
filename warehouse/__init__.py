"""Configuration, sources, the DuckDB store, feature tables and outputs."""
