"""What an analytics engineer would write is proved where it holds, and DuckDB confirms each label."""

from pathlib import Path

import pytest
import yaml

from proofs.prover import Promise, find_broken, is_proved, prove_models
from proofs.random_sql import make_databases

CASES = yaml.safe_load(Path(__file__).with_name("cases.yml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def databases():
    return make_databases(2, [(0,), *[(12,)] * 5, *[(0, 3, 8)] * 3])


def read_case(text):
    claim, sql = text.split(": ", 1)
    rule, subject = claim.split(" ", 1)
    names, _, values = subject.partition(" = ")
    return Promise(rule, tuple(names.split(", ")), tuple(yaml.safe_load(values) or ())), sql


@pytest.mark.parametrize("name", CASES["holds"])
def test_promise_that_holds_is_proved(name, databases):
    promise, sql = read_case(CASES["holds"][name])
    assert not find_broken([promise], sql, databases)
    assert is_proved(promise, prove_models({name: sql}))


@pytest.mark.parametrize("name", CASES["breaks"])
def test_promise_with_a_counterexample_is_not_proved(name, databases):
    promise, sql = read_case(CASES["breaks"][name])
    assert any(find_broken([promise], sql, [database]) for database in databases)
    assert not is_proved(promise, prove_models({name: sql}))
    assert not is_proved(promise, prove_models({name: sql}, are_tables_open=True))
