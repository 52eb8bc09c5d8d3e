"""The engines' records are the one place that knows how engines differ."""

import ast
from pathlib import Path

import pytest
import sqlglot

import dbt_covenant
from dbt_covenant.contract.dialects import DIALECTS
from dbt_covenant.contract.types import DataType, parse_type
from dbt_covenant.engines.engine import Unsupported
from dbt_covenant.engines.macro_tables import render_macro_tables
from dbt_covenant.engines.records import ENGINES, RECORDS, engine_named
from dbt_covenant.project.vendor import package_files
from dbt_covenant.validate.package import Package

SOURCE = Path(dbt_covenant.__file__).parent
AWKWARD = "it's a \\ \n \r -- ${x} {0}"


def find_name_comparisons(source):
    """The lines that compare something with a dialect's name, be it in place or in a constant of the module."""
    tree = ast.parse(source)

    def is_name(node):
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            return any(map(is_name, node.elts))
        if isinstance(node, ast.Call):
            return getattr(node.func, "id", "") in ("set", "frozenset") and any(map(is_name, node.args))
        return getattr(node, "id", None) in constants or (isinstance(node, ast.Constant) and node.value in DIALECTS)

    constants = set()
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and is_name(node.value):
            constants |= {getattr(target, "id", "") for target in getattr(node, "targets", None) or [node.target]}
    return [
        node.lineno
        for node in ast.walk(tree)
        if (isinstance(node, ast.Compare) and any(map(is_name, [node.left, *node.comparators])))
        or (isinstance(node, ast.MatchValue) and is_name(node.value))
    ]


def test_no_code_outside_the_records_compares_a_dialect_with_a_name():
    found = [
        f"{path.relative_to(SOURCE)}:{line}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] != "engines"
        for line in find_name_comparisons(path.read_text(encoding="utf-8"))
    ]
    assert found == [], "Give the engines' records a named capability, and ask for that."


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("dialect == 'duckdb'", [1]),
        ("'tsql' != engine.name", [1]),
        ("dialect not in ('spark', 'databricks')", [1]),
        ("LATERAL = frozenset(['trino'])\nrun.dialect in LATERAL", [2]),
        ("match dialect:\n    case 'snowflake' | 'oracle': pass", [2]),
        ("dialect = given or 'duckdb'\nother == engine.name", []),
        ("ENGINES['duckdb'] is engine", []),
    ],
)
def test_comparisons_are_found_however_they_are_written(source, lines):
    assert find_name_comparisons(source) == lines


def test_each_dialect_has_a_record_that_sqlglot_knows():
    assert sorted(RECORDS) == sorted(DIALECTS)
    assert set(RECORDS) - set(ENGINES) == {"tsql"}
    for dialect in DIALECTS:
        record = engine_named(dialect)
        name = f"an {record.quote}odd{record.quote} name"
        assert sqlglot.parse_one(f"select {record.quote_name(name)}", read=dialect).named_selects == [name]


def test_the_macros_tables_are_current():
    assert package_files()["macros/engines/records.sql"] == render_macro_tables(), "Run `make macros`."


@pytest.mark.parametrize("dialect", ENGINES)
def test_the_macros_write_a_literal_as_python_does(dialect):
    assert Package(list, {}, dialect).literal(AWKWARD) == ENGINES[dialect].text(AWKWARD)


@pytest.mark.parametrize("dialect", ENGINES)
@pytest.mark.parametrize("kind", ["boolean", "string", "binary", "date", "time", "timestamp", "timestamptz"])
def test_the_macros_read_back_the_types_that_python_writes(dialect, kind):
    if (dialect, kind) in {("spark", "time"), ("databricks", "time")}:
        with pytest.raises(Unsupported):
            ENGINES[dialect].type(DataType(kind))
    else:
        assert Package(list, {}, dialect).read_type(ENGINES[dialect].type(DataType(kind)))["kind"] == kind


@pytest.mark.parametrize(
    ("dialect", "type", "expected"),
    [
        ("trino", "struct<a int>", "json_format(cast(x as json))"),
        ("trino", "binary", "to_hex(x)"),
        ("trino", "int", "cast(x as varchar)"),
        ("redshift", "boolean", "case when x then 'true' when not x then 'false' end"),
        ("bigquery", "array<int>", "to_json_string(x)"),
        ("duckdb", "array<int>", "cast(x as varchar)"),
    ],
)
def test_a_value_that_does_not_cast_to_text_is_converted(dialect, type, expected):
    assert Package(list, {}, dialect).as_text("x", ENGINES[dialect].type(parse_type(type))) == expected


def test_an_adapter_without_a_record_gets_standard_sql_and_the_same_keys():
    other, duckdb = Package(list, {}, "exasol"), Package(list, {}, "duckdb")
    assert other.literal("it's \\") == "'it''s \\'"
    assert other.engine_record().keys() == duckdb.engine_record().keys()


def test_sparks_comments_keep_backslashes_and_are_not_expanded():
    node = {"description": "a\\b ${x} it's", "columns": {"c": {"description": "${y}"}}}
    Package(list, {}, "spark").spark__fit_comments(node)
    assert (node["description"], node["columns"]["c"]["description"]) == ("a\\\\b $\\u007Bx} it's", "$\\u007By}")
