"""The values that a `dialect` key may have, and their other spellings. Each has a record in `engines/records`."""

import re

DIALECTS = ("duckdb", "postgres", "snowflake", "bigquery", "spark", "databricks", "trino", "redshift", "tsql")

_OTHER_NAMES = {
    "duckdb": "motherduck duck",
    "postgres": "postgresql pg psql pgsql alloydb greenplum timescaledb",
    "bigquery": "bq googlebigquery googlesql",
    "spark": "sparksql apachespark pyspark glue fabricspark",
    "databricks": "databrickssql",
    "trino": "athena presto starburst",
    "redshift": "amazonredshift",
    "tsql": "sqlserver mssql fabric synapse azuresql transactsql",
}
_NAMES = {name: dialect for dialect in DIALECTS for name in (dialect, *_OTHER_NAMES.get(dialect, "").split())}


def dialect_named(text: str) -> str | None:
    """The dialect that a name, or a dbt adapter's type, stands for."""
    return _NAMES.get(re.sub(r"[\s_-]", "", text.lower()).removeprefix("dbt"))
