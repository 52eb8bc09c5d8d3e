"""`min_length` and `max_length`, in all that derives from their declaration. dbt runs them in cases/rows.yml."""

import jsonschema
import pytest
import sqlglot
import yaml

from dbt_covenant.checks.build import build_checks
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.formats.odcs.export import odcs_texts
from dbt_covenant.formats.reader import read_contracts
from dbt_covenant.formats.row_schema import row_schema
from dbt_covenant.render.docs.fields import column_description
from scratch import Scratch

HEADER = "contract: t\nversion: 1\nowner: a\nfrom: ref('raw')\nfields:\n"


def read(keys):
    [contract], faults = read_contracts("t.yml", f"{HEADER}  x: {{type: string, {keys}}}".encode())
    assert faults == []
    return contract


def check_names(contract):
    return [check.name for check in build_checks(contract, ENGINES["duckdb"], {})]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("type: int, min_length: 0", "`min_length` needs a string, and the type is int"),
        ("type: array<string>, max_length: 2", "Put it under `members`."),
        ("type: string, max_length: -1", "write a count of zero or more"),
        ("type: string, max_length: 2.5", "write a whole number"),
        ("type: string, min_length: 3, max_length: 2", "`min_length` is 3, which is above the `max_length` of 2"),
        ("type: string, min_length: 2, default: é", "is shorter than the `min_length` of 2"),
        ("type: string, max_length: 2, default: abc", "is longer than the `max_length` of 2"),
        ("type: int, max_length: 2, default: 100", "`max_length` needs a string"),
        ("type: string, maxLength: 2", "Did you mean `max_length`?"),
    ],
)
def test_a_length_that_makes_no_sense_is_one_fault(keys, said):
    contracts, [fault] = read_contracts("t.yml", f"{HEADER}  x: {{{keys}}}".encode())
    assert (contracts, fault.place.line) == ([], 6)
    assert said in f"{fault.message} {fault.help}"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("min_length: 1", "at least 1 character long"),
        ("max_length: 0", "at most 0 characters long"),
        ("min_length: 1, max_length: 3", "between 1 and 3 characters long"),
        ("min_length: 2, max_length: 2", "exactly 2 characters long"),
    ],
)
def test_the_promise_and_the_docs_say_the_length(keys, words):
    contract = read(keys)
    [check] = build_checks(contract, ENGINES["duckdb"], {})
    assert (check.name, check.scope, check.promised) == ("t_v1_x_length", "row", f"x is {words}")
    assert column_description(contract.fields[0]) == f"Values: {words}."


@pytest.mark.parametrize("dialect", ENGINES)
def test_each_engine_measures_the_value_as_text(dialect):
    [check] = build_checks(read("min_length: 2, max_length: 2, default: éé"), ENGINES[dialect], {})
    lengths = list(sqlglot.parse_one(check.violation, read=dialect).find_all(sqlglot.exp.Length))
    assert [length.this.to.is_type(*sqlglot.exp.DataType.TEXT_TYPES) for length in lengths] == [True, True]


def test_validate_counts_characters_and_points_at_the_key(tmp_path):
    scratch = Scratch(tmp_path, dbt=False)
    scratch.write("contracts/t.yml", f"{HEADER}  x:\n    type: string\n    max_length: 2\n")
    scratch.write("t.csv", "x\n日本\nabc\n🙂🙂\n")
    report = scratch.contracts("validate", "t", "t.csv", "--format", "json").json
    assert [(each["line"], each["rule"], each["value"]) for each in report["violations"]] == [(3, "length", "abc")]
    assert "contracts/t.yml:8" in report["findings"][0]["help"]


def test_the_json_schema_holds_the_same_lengths():
    schema = jsonschema.Draft202012Validator(row_schema(read("min_length: 2, max_length: 3")))
    assert [schema.is_valid({"x": x}) for x in ("a", "ab", "日本語", "abcd", None)] == [False, True, True, False, True]


def test_odcs_gets_its_own_options_and_gives_the_keys_back():
    contract = read("min_length: 2, max_length: 3")
    [(_, text)] = odcs_texts([contract])
    [written] = yaml.safe_load(text)["schema"][0]["properties"]
    assert written["logicalTypeOptions"] == {"minLength": 2, "maxLength": 3}
    [back], _ = read_contracts("t.yml", text.encode())
    assert (back, check_names(back)) == (contract, ["t_v1_x_length"])


def test_the_odcs_options_alone_keep_the_names_of_their_tests():
    document = yaml.safe_load(odcs_texts([read("min_length: 2, max_length: 3")])[0][1])
    del document["schema"][0]["properties"][0]["customProperties"]
    [contract], _ = read_contracts("t.yml", yaml.safe_dump(document).encode())
    assert check_names(contract) == ["t_v1_rule_x_max_length", "t_v1_rule_x_min_length"]
