"""The stamp is a published column that no field declares."""

import pytest

from change.repo import CONTRACT, edited

READER = "select payment_id, made_by from published.payments\n"
AUDIT = {
    "contract": "audit",
    "version": "1.0.0",
    "owner": "books",
    "from": "ref('stg_audit')",
    "grain": ["payment_id"],
    "fields": [
        {"name": "payment_id", "type": "bigint"},
        {"name": "made_by", "type": "string", "required": True, "meaning": "The version of the payment."},
    ],
}


@pytest.fixture(params=["gated", "view"])
def stamped(repo, request):
    repo.write("contracts/payments.yml", edited(CONTRACT, {"publish": request.param, "stamp": "made_by"}))
    files = {"contracts/audit.yml": AUDIT, "models/stg_audit.sql": "select * from {{ ref('payments') }}"}
    return repo.edit({"consumers/ledger.sql": READER, **files}).commit("01-02")


def run(repo, *arguments):
    return repo.contracts(*arguments, "--format", "json").json


def test_consumers_may_read_it_and_must_declare_it(stamped):
    def scan():
        findings = run(stamped, "scan", "--no-dbt")["findings"]
        return [(each["rule"], each["field"]) for each in findings if each["file"] == "consumers/ledger.sql"]

    assert scan() == []
    stamped.edit({"consumers.ledger.reads": ["payment_id"]})
    assert scan() == [("undeclared-read", "made_by")]
    stamped.edit({"stamp": None})
    assert scan() == [("undeclared-column", "made_by")]


def test_impact_follows_it_by_name_and_through_a_star(stamped):
    output = stamped.contracts("impact", "payments.made_by").output
    assert "consumers/ledger.sql" in output
    assert "stg_audit" in output


def test_prove_knows_that_it_is_there_and_not_which_values_it_has(stamped):
    stamped.write("contracts/audit.yml", edited(AUDIT, {"fields.made_by.enum": ["1.0.0"]}))
    proofs = run(stamped, "prove", "audit")["proofs"]
    verdicts = {each["rule"]: each["verdict"] for each in proofs if each["field"] == "made_by"}
    assert verdicts == {"type": "proved", "required": "proved", "enum": "unproved"}


def test_a_new_version_changes_no_derivation(stamped):
    stamped.edit({"version": "1.1.0", "fields.memo.max_length": 9})
    assert stamped.verdict("01-03") == ""
    stamped.edit({"models/stg_audit.sql": "select payment_id, made_by from {{ ref('payments') }}"})
    assert stamped.verdict("01-03") == ""


@pytest.mark.parametrize("stamp", [None, "accepted_under"])
def test_removing_or_renaming_it_breaks_its_readers(stamped, stamp):
    findings = stamped.edit({"stamp": stamp}).diff("01-03", "--format", "json").json["findings"]
    [found] = [each for each in findings if each["rule"] == "breaking-change"]
    assert (found["field"], found["consumers"]) == ("made_by", ["ledger"])
    assert "consumers/ledger.sql:1" in found["message"]


def test_the_json_schema_has_it_and_does_not_require_it(stamped):
    schema = stamped.contracts("export", "payments", "--to", "jsonschema").json
    assert schema["properties"]["made_by"]["type"] == "string"
    assert "made_by" not in schema["required"]
