"""Datasets that may have moved, where only dbt can tell."""

from collections.abc import Iterator

from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import Finding
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.consumer.coverage import NOT_ANALYSED
from dbt_covenant.rules.registry import Rule


@EACH_PAIR.extend(NOT_ANALYSED)
def check_unknown_relations(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    if unknown := pair.unknown_relation:
        name = pair.contract.name
        yield rule.finding(
            pair.contract.at("from"),
            f"not analysed: what sets the {unknown.part} of {name} is edited, and only dbt can work it out",
            f"Check that {name} keeps its name: compare `dbt ls --output json` on both branches.",
            contract=name,
        )
