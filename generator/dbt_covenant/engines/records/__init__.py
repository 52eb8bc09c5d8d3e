"""One record for each engine. Other code asks a record what its engine can do, and never compares its name."""

from dbt_covenant.engines.engine import Engine, SqlDialect
from dbt_covenant.engines.records.bigquery import BIGQUERY
from dbt_covenant.engines.records.databricks import DATABRICKS
from dbt_covenant.engines.records.duckdb import DUCKDB
from dbt_covenant.engines.records.postgres import POSTGRES
from dbt_covenant.engines.records.redshift import REDSHIFT
from dbt_covenant.engines.records.snowflake import SNOWFLAKE
from dbt_covenant.engines.records.spark import SPARK
from dbt_covenant.engines.records.trino import TRINO
from dbt_covenant.engines.records.tsql import TSQL

RECORDS = {
    record.name: record for record in (DUCKDB, POSTGRES, SPARK, DATABRICKS, REDSHIFT, SNOWFLAKE, BIGQUERY, TRINO, TSQL)
}
# The engines that dbt files can be generated for.
ENGINES = {name: record for name, record in RECORDS.items() if isinstance(record, Engine)}


def engine_named(dialect: str) -> SqlDialect:
    """The record of a dialect, by the name that `contract.dialects.dialect_named` gives it."""
    return RECORDS[dialect]
