"""Edits that people make: a refactoring is silent, and its near miss is reported in the user's own words."""

from pathlib import Path

import pytest
import yaml

from canonical.estate import differs_in_duckdb, find_changes, list_columns, list_findings

CASES = yaml.safe_load(Path(__file__).with_name("edits.yml").read_text())


def list_edits(label):
    return [
        pytest.param(case["before"], edit, id=f"{name}-{number}")
        for name, case in CASES.items()
        for number, edit in enumerate(case.get(label, ()))
    ]


def judge_edit(*sides):
    """Whether DuckDB finds a difference, and what we find."""
    before, after = (side if isinstance(side, dict) else {"final": side} for side in sides)
    fields = list_columns(before, "final")
    change = find_changes(before, after, {"final": fields})["final"]
    return differs_in_duckdb(before, after, "final", fields), list_findings(change)


@pytest.mark.parametrize(("before", "after"), list_edits("same"))
def test_refactoring_is_silent(before, after):
    assert judge_edit(before, after) == (False, [])


@pytest.mark.parametrize(("before", "edit"), list_edits("other"))
def test_other_results_are_reported(before, edit):
    after, rule, words = edit
    differs, findings = judge_edit(before, after)
    assert differs
    assert any(name == rule and words in clauses for name, clauses in findings), findings
