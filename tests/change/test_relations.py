"""The dbt project ends or moves a dataset, while its contract stays as it is."""

import pytest

from change.repo import PRODUCER

MODEL = "models/stg_payments.sql"
IN_PLACE = {"publish": "in_place", "consumers/ledger.sql": "select amount from main.stg_payments"}
ON_SOURCE = {**IN_PLACE, "from": "source('raw', 'payments')", "consumers/ledger.sql": "select amount from raw.payments"}
ON_SEED = {**IN_PLACE, MODEL: None, "seeds/stg_payments.csv": "payment_id,amount"}


def config(arguments):
    return {MODEL: f"{{{{ config({arguments}) }}}}\n{PRODUCER}"}


def project(settings, section="models"):
    return {"dbt_project.yml": f"{{name: shop, profile: shop, {section}: {{shop: {settings}}}}}"}


def macro(part, body):
    return {"macros/names.sql": f"{{% macro generate_{part}_name(custom, node) %}}{body}{{% endmacro %}}"}


def source(keys):
    return {"models/sources.yml": f"sources: [{{name: raw, tables: [{{{keys}}}]}}]"}


@pytest.mark.parametrize(
    ("base", "edits", "says"),
    [
        (IN_PLACE, {MODEL: None}, "models/stg_payments.sql is deleted"),
        (IN_PLACE, config("enabled=false"), "is disabled"),
        (IN_PLACE, config("enabled=target.name != 'prod'"), "is disabled on target prod"),
        (IN_PLACE, config("materialized='ephemeral'"), "is made ephemeral"),
        (IN_PLACE, config("alias='paid'"), "from main.stg_payments to main.paid"),
        (IN_PLACE, config("database='cold'"), "to cold.main.stg_payments"),
        (IN_PLACE, {"models/m.yml": "models: [{name: stg_payments, config: {schema: fin}}]"}, "main_fin.stg_payments"),
        (IN_PLACE, project("{+schema: fin}"), "the `schema` config of stg_payments"),
        (IN_PLACE, project("{+enabled: false}"), "is disabled"),
        (IN_PLACE, macro("alias", "t_{{ node.name }}"), "by generate_alias_name"),
        (IN_PLACE, macro("schema", "{{ 'gold' if target.name == 'prod' else target.schema }}"), "gold.stg_payments"),
        (IN_PLACE, {"models/m.yml": "models: [{name: stg_payments, versions: [{v: 1}]}]"}, "main.stg_payments_v1"),
        (IN_PLACE, {MODEL: None, "models/paid.sql": PRODUCER, "from": "ref('paid')"}, "to main.paid"),
        (IN_PLACE, {"models/paid.sql": PRODUCER, "from": "ref('paid')"}, "to main.paid"),
        (IN_PLACE, {MODEL: None, "models/paid.sql": PRODUCER, "from": "ref('paid')", "publish": "view"}, "published"),
        (ON_SOURCE, source("name: payments, identifier: paid"), "from raw.payments to raw.paid"),
        (ON_SOURCE, source("name: other"), "source raw.payments in models/sources.yml is deleted"),
        (ON_SEED, {"seeds/stg_payments.csv": None}, "seeds/stg_payments.csv is deleted"),
        (ON_SEED, project("{+schema: fin}", "seeds"), "main_fin.stg_payments"),
        ({}, {MODEL: None}, "is deleted"),
        ({}, config("enabled=target.name != 'prod'"), "is disabled on target prod"),
        ({}, macro("schema", "{{ custom or target.schema }}"), "from main_published.payments to published.payments"),
        ({}, project("{published: {+database: cold}}"), "to cold.main_published.payments"),
    ],
)
def test_ending_or_moving_a_dataset_breaks_it(repo, base, edits, says):
    report = repo.edit(base).commit("01-02").edit(edits).diff("01-03", "--format", "json").json
    (error,) = [each for each in report["findings"] if each["rule"] == "breaking-change"]
    assert says in error["message"]
    assert "hits ledger (books, #books) at consumers/ledger.sql:" in error["message"]
    assert [each["change"] for each in report["changes"] if each["level"] == "breaking"] == ["relation-changed"]


@pytest.mark.parametrize(
    ("base", "edits"),
    [
        (IN_PLACE, config("materialized='table', alias='stg_payments'")),
        (IN_PLACE, config("enabled=target.name != 'dev'")),
        (IN_PLACE, {MODEL: None, "models/finance/stg_payments.sql": PRODUCER}),
        (IN_PLACE, {MODEL: None, "models/paid.sql": config("alias='stg_payments'")[MODEL], "from": "ref('paid')"}),
        (IN_PLACE, macro("schema", "{{ 'scratch' if target.name == 'dev' else target.schema }}")),
        (IN_PLACE, project("{other: {+schema: fin}}")),
        (IN_PLACE, {"schema": "gold"}),
        (IN_PLACE, {"publish": "view", "version": "1.1.0"}),
        ({**IN_PLACE, "status": "draft"}, {MODEL: None}),
        ({**IN_PLACE, MODEL: None}, {"description": "Its model is still to come."}),
        ({}, config("materialized='ephemeral', alias='paid', schema='fin'")),
        ({}, {MODEL: None, "models/paid.sql": PRODUCER, "from": "ref('paid')"}),
        ({}, source("name: payments, identifier: paid")),
    ],
)
def test_what_leaves_the_dataset_where_it_is_passes(repo, base, edits):
    assert repo.edit(base).commit("01-02").edit(edits).verdict("01-03") == ""


def test_a_reader_that_uses_ref_follows_the_move(repo):
    repo.edit({**IN_PLACE, "models/m.sql": "select amount from {{ ref('stg_payments') }}"}).commit("01-02")
    output = repo.edit(config("alias='paid'")).diff("01-03").stdout
    assert ("consumers/ledger.sql" in output, "models/m.sql" in output) == (True, False)


def test_a_name_that_only_dbt_knows_is_said_to_be_unchecked_when_it_is_edited(repo):
    repo.edit({**IN_PLACE, **config("alias=var('unset')")}).commit("01-02")
    assert repo.edit(project("{+tags: [a]}")).verdict("01-03") == ""
    assert repo.edit(config("alias=var('other')")).verdict("01-03") == "not-analysed?"


def test_a_model_may_go_with_its_retired_contract(repo):
    repo.edit({**IN_PLACE, "status": "deprecated", "sunset": "2026-05-01"}).commit("01-02")
    assert repo.edit({MODEL: None, "consumers/ledger.sql": "select 1"}).verdict("05-02") == "breaking-change"
    assert repo.edit({"status": "retired"}).verdict("05-02") == ""


def test_an_exception_covers_a_move(repo):
    exception = {"rule": "breaking-change", "version": "1.0.0", "reason": "Agreed.", "approved_by": "books"}
    repo.edit(IN_PLACE).commit("01-02").edit({**config("alias='paid'"), "exceptions": [exception]})
    assert repo.verdict("01-03") == "breaking-change?"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("select memo from gold.payments", None, "notice-required"),
        ("select 1 from rates", None, "notice-required"),
        ("select memo from published.payments", "select memo from gold.payments", "notice-required"),
        ("select memo from published.payments", "select 1 from rates", ""),
        ("select amount from published.payments", None, ""),
    ],
)
def test_a_consumer_whose_sql_misses_the_contract_counts_as_affected(repo, before, after, verdict):
    repo.edit({"consumers/ledger.sql": before}).commit("01-02")
    repo.edit({"consumers/ledger.sql": after or before, "fields.memo.required": True, "version": "1.1.0"})
    assert repo.verdict("01-03") == verdict
