"""Contracts that cannot be read on the base."""

from collections.abc import Iterator

from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import Finding, Place
from dbt_covenant.rules.change import WHOLE_CHANGE
from dbt_covenant.rules.registry import Rule


@WHOLE_CHANGE.rule(
    "base-unreadable",
    "warning",
    summary="A contract on the base cannot be read. Its last version that could be read is compared instead.",
    reason="The change that repairs a contract must be able to pass, and must not be a way around the gate.",
    remedy="Nothing, once the repair is merged.",
)
def check_base_readable(rule: Rule, review: Review) -> Iterator[Finding]:
    for fault, commit in review.unreadable:
        instead = f"its version of commit {commit[:7]} was compared" if commit else "its changes were not judged"
        message = (
            f"this file cannot be read on {review.base_name}, so {instead}: line {fault.place.line}: {fault.message}"
        )
        yield rule.finding(Place(fault.place.file), message, contract=fault.contract)
