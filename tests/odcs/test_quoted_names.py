"""Row rules on columns whose names need quotes."""

import json

import pytest

from dbt_covenant.checks.rows import rule_checks
from dbt_covenant.engines.records import ENGINES
from scratch import Scratch


def with_query(odcs, name, query):
    rule = {"type": "sql", "name": "signed", "mustBe": 0, "query": f"SELECT COUNT(*) FROM {query}"}
    return odcs(f"name: {json.dumps(name)}, logicalType: integer, quality: [{json.dumps(rule)}]")


@pytest.mark.parametrize("name", ["Net Qty", "order", "select", "it's", "a\\1", "t.x"])
@pytest.mark.parametrize(
    "query",
    [
        "${object} WHERE ${property} < 0",
        '"${object}" WHERE "${property}" < 0',
        "`{object}` WHERE `{property}` < 0 -- it's wrong",
        "[${table}] WHERE [${column}] < 0",
        '"t" WHERE "${object}"."${property}" < 0',
    ],
)
def test_each_engine_gets_its_own_quotes(odcs, read, name, query):
    contract = read(with_query(odcs, name, query))
    for engine in ENGINES.values():
        if engine.name != "bigquery" or "\\" not in name:
            [check] = rule_checks(contract, engine)
            assert check.violation.lower() == f"not (not ({engine.quote_name(name)} < 0))".lower(), engine.name
            assert check.fields == (name,)


def test_a_placeholder_in_a_text_stays_text(odcs, read):
    [rule] = read(with_query(odcs, "Net Qty", "t where '${property}' = `${property}`")).rules
    assert rule.assert_ == "not ('Net Qty' = `Net Qty`)"


def test_a_quoted_keyword_is_a_name_and_a_bare_one_a_clause(odcs, read):
    assert read(with_query(odcs, "order", 't where "order" < 0')).rules
    assert not read(with_query(odcs, "order", "t where ${property} < 0 order by 1")).rules


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "snowflake", "bigquery", "spark"])
def test_validate_judges_the_column(tmp_path, odcs, dialect):
    folder = Scratch(tmp_path, dbt=False)
    folder.write("contracts/t.yml", with_query(odcs, "Net Qty", '"${object}" where "${property}" < 0'))
    folder.write("t.csv", "Net Qty\n3\n-1\n")
    found = folder.contracts("validate", "t", "t.csv", "--dialect", dialect, "--format", "json").json
    assert [(each["row"], each["rule"]) for each in found["violations"]] == [(2, "rule")]


def test_an_option_on_such_a_column_is_enforced(odcs, read):
    contract = read(odcs("name: Net Qty, logicalType: integer, logicalTypeOptions: {multipleOf: 5}"))
    [check] = rule_checks(contract, ENGINES["duckdb"])
    assert '"Net Qty"' in check.violation
