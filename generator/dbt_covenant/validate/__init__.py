"""Judging data files by a contract, in DuckDB."""
