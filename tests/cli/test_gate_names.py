"""Which gate `contracts gate` takes a name to mean. dbt is not started for a name that will not do."""

import datetime as dt

import pytest

from dbt_covenant.warehouse.gates import GateChange, Gates
from dbt_covenant.workspace.gate import parse_age


def write(scratch, name, major=1, **keys):
    contract = {"contract": name, "version": f"{major}.0.0", "owner": "checkout", "from": "source('raw', 'rows')"}
    scratch.write(
        f"contracts/{name}_v{major}.yml", contract | {"fields": {"id": {"type": "int"}}, "publish": "gated"} | keys
    )


@pytest.fixture
def gates(scratch):
    write(scratch, "orders")
    write(scratch, "orders", 2)
    write(scratch, "refunds", status="retired")
    write(scratch, "refunds", 2)
    write(scratch, "rates", publish="view")
    write(scratch, "users", publish="view")
    write(scratch, "users", 2)
    return scratch


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("rollback", "The gates are orders_v1, orders_v2, refunds_v2, users_v2."),
        ("resume", "say which gate is meant"),
        ("rollback orders", "as in `contracts gate rollback orders_v1`. The gates are orders_v1, orders_v2."),
        ("rollback users", "as in `contracts gate rollback users_v2`"),
        ("rollback users_v1", "users 1.0.0 has no gate, because it has `publish: view`"),
        ("status rates", "rates 1.0.0 has no gate"),
        ("prune refunds_v1", "refunds 1.0.0 has no gate, because it is not built"),
        ("status ordres", "there is no contract `ordres`. Did you mean `orders`?"),
        ("prune --older-than 3m", "could be months or minutes"),
        ("prune --older-than -1d", "write a duration with its unit"),
    ],
)
def test_a_command_that_would_have_to_guess_is_refused(gates, arguments, error):
    run = gates.contracts("gate", *arguments.split())
    assert run.code == 2
    assert error in run.stderr


@pytest.mark.parametrize(
    ("name", "candidate", "resumed"),
    [("orders@2", "orders_v2__candidate", "orders_v2"), ("Refunds", "refunds_v2__candidate", "refunds")],
)
def test_a_major_or_the_name_of_the_only_live_one_will_do(gates, monkeypatch, name, candidate, resumed):
    monkeypatch.setattr(Gates, "roll_back", lambda self, candidate: GateChange(True, candidate))
    said = gates.contracts("gate", "rollback", name).ok().stdout
    assert candidate in said
    assert f"`contracts gate resume {resumed}`" in said


@pytest.mark.parametrize("command", ["rollback", "prune"])
def test_an_unreadable_contract_may_be_another_gate(scratch, command):
    write(scratch, "orders")
    scratch.write("contracts/refunds.yml", "contract: [")
    run = scratch.contracts("gate", command)
    assert run.code == 2
    assert "some contracts could not be read" in run.stderr


@pytest.mark.parametrize(("text", "hours"), [("90d", 2160), ("0d", 0), ("2", 48), ("12h", 12)])
def test_ages(text, hours):
    assert parse_age(text) == dt.timedelta(hours=hours)
