from pathlib import Path

from dbt_covenant.contract.settings import read_settings
from dbt_covenant.findings import Place
from dbt_covenant.rules.reference import render_reference
from dbt_covenant.rules.registry import all_rules, apply_severities


def graded(severities, *rules):
    settings, _ = read_settings("covenant.yml", f"severities: {{{severities}}}".encode())
    return apply_severities([all_rules()[rule].finding(Place("a.yml"), "seen") for rule in rules], settings)


def test_the_page_is_current():
    page = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")
    assert page == render_reference(), "run: python -m dbt_covenant.rules.reference > docs/rules.md"


def test_severities():
    rules = ("unit-missing", "lifecycle", "not-enforced", "unknown-upstream")
    findings = graded("unit-missing: warn, lifecycle: off, not-enforced: error", *rules)
    assert [(finding.rule, finding.severity) for finding in findings] == [
        ("unit-missing", "warning"),
        ("not-enforced", "error"),
        ("unknown-upstream", "warning"),
    ]


def test_invalid_contract_stays_an_error():
    kept, setting = graded("invalid-contract: off", "invalid-contract")
    assert (kept.severity, setting.message) == ("error", "`invalid-contract` is always an error")


def test_an_unknown_rule_is_reported():
    (finding,) = graded("unit_missing: off")
    assert (finding.place, finding.help) == (Place("covenant.yml", 1, 14), "Did you mean `unit-missing`?")
