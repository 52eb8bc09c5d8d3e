from dataclasses import replace

from dbt_covenant.engines.records.spark import SPARK

DATABRICKS = replace(SPARK, name="databricks")
