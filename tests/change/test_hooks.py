"""A hook that writes to a model's own rows is a part of how they are made. Any other hook is not."""

import pytest

from change.repo import PRODUCER

MODEL = "models/stg_payments.sql"
DELETE = "delete from {{ this }} where method = 'cash'"
PURGE = "{% macro purge(table) %}delete from {{ table }} where age > {{ var('days') }}{% endmacro %}"


def hooked(hook, key="post_hook", materialized="table", sql=PRODUCER):
    return {MODEL: f"{{{{ config(materialized='{materialized}', {key}={hook!r}) }}}}\n{sql}"}


def in_project(days):
    models = {"+materialized": "table", "+post-hook": [{"sql": "{{ purge(this) }}"}]}
    return {"dbt_project.yml": {"name": "shop", "profile": "shop", "vars": {"days": days}, "models": models}}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (hooked([]), hooked(DELETE), "rows-changed?"),
        (hooked(DELETE), hooked(DELETE.replace("cash", "card")), "rows-changed?"),
        (hooked(DELETE), hooked([DELETE.replace(" ", "  "), "grant select on {{ this }} to bi"]), ""),
        (hooked(DELETE), hooked(DELETE, sql=PRODUCER.replace("method", "lower(method) as method")), "rows-changed?"),
        (hooked([]), hooked("delete from {{ target.schema }}.stg_payments"), "rows-changed?"),
        (hooked([]), hooked("update {{ this }} set amount = 0 where amount < 0"), "derivation-changed rows-changed?"),
        (hooked([]), hooked("insert into {{ this.schema }}.log select count(*) from {{ this }}"), ""),
        (hooked([]), hooked("insert into {{ this }}_copy select * from {{ this }}"), ""),
        (hooked([]), hooked(DELETE, "pre_hook"), ""),
        (hooked([], materialized="incremental"), hooked(DELETE, "pre_hook", "incremental"), "rows-changed?"),
        ({**in_project(30), "macros/m.sql": PURGE}, in_project(7), "rows-changed?"),
        ({**in_project(30), "macros/m.sql": PURGE}, {"macros/m.sql": PURGE.replace(">", "<")}, "rows-changed?"),
    ],
)  # fmt: skip
def test_an_edit_to_a_hook(repo, before, after, expected):
    assert repo.edit(before).commit("01-02").edit(after).verdict("02-01") == expected


@pytest.mark.parametrize(
    ("hook", "verdict"), [("update {{ this }} set payment_id = null", "unproved"), ("analyze {{ this }}", "proved")]
)
def test_a_hook_that_writes_rows_leaves_them_unproved(repo, hook, verdict):
    repo.edit(hooked(hook, sql=f"{PRODUCER} where id is not null"))
    proofs = repo.contracts("prove", "--format", "json").json["proofs"]
    assert [each["verdict"] for each in proofs if each["rule"] == "required"] == [verdict]


def test_a_new_hook_loses_the_proofs_and_is_shown(repo):
    sql = f"{PRODUCER} where id is not null"
    output = repo.edit(hooked([], sql=sql)).commit("01-02").edit(hooked(DELETE, sql=sql)).diff("02-01").output
    assert f"`payment_id` can no longer be proved: a post-hook of {MODEL} writes to its rows" in output
    assert f"added:    post-hook {DELETE}" in output
