"""Read the users' event tables into an SQL engine: DuckDB or PostgreSQL."""
