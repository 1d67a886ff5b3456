"""Dated event tables to a table of patients. Only `build` and what it imports need DuckDB."""
