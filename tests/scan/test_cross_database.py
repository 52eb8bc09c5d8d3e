"""dbt's cross-database macros, as each engine spells them."""

import datetime as dt
import re

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from dbt_covenant.contract.dialects import DIALECTS
from dbt_covenant.project.jinja.cross_database import cross_database_macros
from dbt_covenant.project.jinja.utilities import series_macros

# The arguments of each macro that takes any. The columns among them are `a` and `b`.
ARGUMENTS = {
    **dict.fromkeys("any_value bool_or cast_bool_to_text hash length".split(), ("a",)),
    **dict.fromkeys("array_append array_concat equals position right".split(), ("a", "b")),
    **dict.fromkeys(("array_construct", "concat"), (["a", "b"],)),
    **dict.fromkeys(("cast", "safe_cast"), ("a", "date")),
    "date_trunc": ("month", "a"),
    "dateadd": ("day", "a", "b"),
    "datediff": ("a", "b", "day"),
    "last_day": ("a", "month"),
    "listagg": ("a", "','", "order by b", 3),
    "replace": ("a", "b", "''"),
    "split_part": ("a", "b", 1),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_macro_parses_and_reads_just_its_columns(dialect):
    macros = cross_database_macros(dialect)
    for name, arguments in ARGUMENTS.items():
        tree = sqlglot.parse_one(f"select {macros[name](*arguments)}", dialect)
        columns = set(re.findall(r"\b[ab]\b", str(arguments)))
        assert {column.name for column in tree.find_all(exp.Column)} == columns, name


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dateadd_is_the_engines_own_addition(dialect):
    tree = sqlglot.parse_one(cross_database_macros(dialect)["dateadd"]("day", "n", "ts"), dialect).unnest()
    assert isinstance(tree, exp.Add | exp.DateAdd | exp.DatetimeAdd | exp.TsOrDsAdd | exp.TimestampAdd)


@pytest.mark.parametrize(("dialect", "differs"), [("bigquery", True), ("snowflake", True), ("postgres", False)])
def test_safe_cast_differs_from_cast_where_the_engine_has_one(dialect, differs):
    macros = cross_database_macros(dialect)
    assert (macros["cast"]("a", "date") != macros["safe_cast"]("a", "date")) == differs


def test_duckdb_gives_the_values_that_dbt_documents():
    dbt, day = cross_database_macros("duckdb"), "date '2024-02-10'"
    expected = {
        dbt["dateadd"]("day", "1 + 1", day): dt.datetime(2024, 2, 12),
        dbt["datediff"](day, dbt["date"](2024, 3, 1), "day"): 20,
        dbt["last_day"](day, "month"): dt.date(2024, 2, 29),
        dbt["safe_cast"]("'x'", dbt["type_int"]()): None,
    }
    assert {sql: duckdb.sql(f"select {sql}").fetchall()[0][0] for sql in expected} == expected
    spine = series_macros(dbt["dateadd"], lambda: None)["date_spine"]("day", day, "date '2025-01-01'")
    assert duckdb.sql(f"select min(date_day) from ({spine})").fetchall() == [(dt.datetime(2024, 2, 10),)]
