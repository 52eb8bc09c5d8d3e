"""A published view that takes the name of a table."""

import pytest

from change.repo import PRODUCER, Repo

TABLE = "materialized='table', schema='published'"


@pytest.mark.parametrize(
    ("dialect", "config", "had_contract", "warns"),
    [
        ("postgres", TABLE, True, True),
        ("postgres", TABLE, False, True),
        ("postgres", "materialized='table', schema='marts'", True, False),
        ("postgres", "schema='published'", True, False),
        ("duckdb", TABLE, True, False),
    ],
)
def test_gating_a_table_under_its_own_name_is_said_where_views_hold_their_tables(
    tmp_path, dialect, config, had_contract, warns
):
    repo = Repo(tmp_path).start()
    contract = repo.read("contracts/payments.yml")
    repo.edit({"from": "ref('payments')", "covenant.yml": {"dialect": dialect}})
    repo.edit({"models/payments.sql": f"{{{{ config({config}) }}}} {PRODUCER}"})
    if not had_contract:
        repo.edit({"contracts/payments.yml": None})
    repo.commit("01-02")
    repo.write("contracts/payments.yml", contract)
    repo.edit({"publish": "gated", "version": "1.1.0", "models/payments.sql": None})
    assert ("table-replaced?" in repo.verdict("01-03").split()) == warns
