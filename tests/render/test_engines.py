"""What each engine is given, and what is refused for it."""

import pytest
import sqlglot

from dbt_covenant.contract.types import parse_type
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.infer.types import find_contract_type
from dbt_covenant.project.project import load_project
from dbt_covenant.render.files import publications
from dbt_covenant.render.models import model_files
from dbt_covenant.validate.package import Package


def planned(scratch, dialect, fields, **keys):
    contract = {"contract": "a", "version": 1, "owner": "sales", "from": "ref('stg_a')", "fields": fields}
    scratch.write("contracts/a.yml", contract | keys)
    project = load_project(scratch.root, dialect)
    assert project.findings == []
    return publications(project)


@pytest.mark.parametrize(
    ("dialect", "pattern", "refused", "near_miss"),
    [
        ("duckdb", "^(?!test)", "lookaround, such as `(?!`", r"^\(?!test\)"),
        ("spark", r"(a)\1", r"a back-reference, such as `\1`", r"(a)\\1"),
        ("bigquery", "(a)?(?(1)b)", "a conditional or a comment, such as `(?(`", "(a)?[(?(]"),
        ("postgres", "a(?i:b)", "a flag other than (?i) at the start, such as `(?i:`", "(?i)a(?:b)"),
        ("postgres", "a{1,256}", "a count above 255, such as `{1,256}`", r"a{1,255}\{256}"),
        ("duckdb", "a{1001}", "a count above 1000, such as `{1001}`", "a{1000}"),
        ("snowflake", "(?i)a", "a flag, such as `(?i)`", "(?:a)"),
    ],
)
def test_a_pattern_that_the_engine_cannot_have_is_refused_by_name(scratch, dialect, pattern, refused, near_miss):
    built, [finding] = planned(scratch, dialect, {"x": {"type": "array<string>", "members": [{"pattern": pattern}]}})
    assert (built, finding.message) == ([], f"a.x cannot be published: patterns on {dialect} cannot have {refused}")
    assert planned(scratch, dialect, {"x": {"type": "string", "pattern": near_miss}})[1] == []


def test_a_type_that_the_engine_lacks_is_refused(scratch):
    built, [finding] = planned(scratch, "postgres", {"x": {"type": "struct<a int>"}})
    assert (built, finding.message) == ([], "a.x cannot be published: postgres has no `struct` type")


def test_posix_gets_plain_groups_repeats_and_classes():
    assert ENGINES["snowflake"].pattern(r"\A(?:[\d\s]+?)(?P<end>x)\Z") == "'^([0-9[:space:]]+)(x)$'"


def test_trino_gets_what_it_can_read(scratch):
    fields = {"SeenAt": {"type": "timestamp", "min": "2026-01-01T01:00:00"}}
    [check] = planned(scratch, "trino", fields)[0][0].checks
    assert check.arguments["violation"] == "seenat < cast('2026-01-01 01:00:00' as timestamp(6))"
    assert ENGINES["trino"].pattern("[[:digit:]]") == "'[0-9]'"
    fits = Package(list, {}, "trino").type_fits
    assert [fits(f"timestamp({digits})", "timestamp(6)") for digits in (3, 6, 9)] == [True, True, False]


def test_infer_knows_the_size_of_bigquerys_bare_numeric():
    found = [
        find_contract_type(seen, ENGINES["bigquery"], Package(list, {}, "bigquery"))
        for seen in ("NUMERIC", "BIGNUMERIC")
    ]
    assert found == [parse_type("decimal(38,9)"), None]


def test_snowflake_keeps_the_quotes_of_an_upstream_name(scratch):
    fields = {"a": {"type": "int", "from": '"Total"'}, "b": {"type": "int", "from": "Total"}}
    [publication], _ = planned(scratch, "snowflake", fields)
    assert 'cast("Total" as int) as a,\n    cast(Total as int) as b\n' in model_files(publication)["a_v1"]


def test_a_name_that_postgres_would_cut_short_is_refused(scratch):
    [finding] = planned(scratch, "postgres", {"é" * 32: {"type": "int"}})[1]
    assert finding.message.endswith("postgres has no names of more than 63 bytes")
    fields = {"x" * 63: {"type": "int"}}
    assert planned(scratch, "postgres", fields, model="m" * 49, publish="gated")[1] == []
    [finding] = planned(scratch, "postgres", fields, model="m" * 50, publish="gated")[1]
    assert finding.message.endswith("_v1__candidate is longer than postgres allows a name to be")


@pytest.mark.parametrize("dialect", ENGINES)
def test_each_engines_conditions_parse_and_keep_their_literals(scratch, dialect):
    awkward = "it's a \\ \n --"
    fields = {
        "order": {"type": "string", "enum": [awkward], "pattern": r"^\.'"},
        "owner's share": {"type": "double", "min": 0},
    }
    [publication], _ = planned(scratch, dialect, fields)
    trees = [sqlglot.parse_one(check.arguments["violation"], read=dialect) for check in publication.checks]
    assert {column.name for tree in trees for column in tree.find_all(sqlglot.exp.Column)} == set(fields)
    assert {awkward, r"^\.'"} <= {literal.name for tree in trees for literal in tree.find_all(sqlglot.exp.Literal)}
