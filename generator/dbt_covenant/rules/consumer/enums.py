"""The values of an enum, against the branches and literals of a query."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dbt_covenant.analysis.datasets import announced_values
from dbt_covenant.analysis.lineage import AnalysedQuery
from dbt_covenant.analysis.listed_files import is_in_producer_sql
from dbt_covenant.analysis.scan import Scan
from dbt_covenant.contract.baseline import value_text
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.suggestions import closest
from dbt_covenant.findings import Finding, Value
from dbt_covenant.rules.consumer import EACH_QUERY, ScanContext
from dbt_covenant.rules.consumer.wording import format_value, list_values, report_in_sql
from dbt_covenant.rules.registry import Rule
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.outcomes import Scalar
from dbt_covenant.sql.tables import Origin


@EACH_QUERY.rule(
    "unbranched-enum",
    "error",
    summary="A mapping has no branch for some values of an enum. For a value that is only announced it is a warning, "
    "as is a flag or a filter that will drop or admit a value that a change adds.",
    reason="The value falls to the ELSE, or to NULL, and is counted as something that it is not. Nothing fails.",
    remedy="Add a branch for the value, or let the fallback pass the value on or raise an error. If the fallback is "
    "right for a value that exists, waive it: `-- contracts: allow unbranched-enum(refunded) reason`.",
    is_waived_by_value=True,
)
def check_branches(rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext) -> Iterator[Finding]:
    query, waivers = analysed.query, context.waivers
    for (origin, spot), fallbacks in find_unbranched_values(analysed).items():
        contract, field = _find_field(scan, origin)
        for values, is_announced in ((field.enum or (), False), (announced_values(contract, field), True)):
            key = rule.name, query.path, contract.name, field.name
            if missing := tuple(value for value in values if value in fallbacks and not waivers.cover(*key, value)):
                message = f"no branch for {_count_values(len(missing), is_announced)}"
                message += f" of `{contract.name}.{field.name}`"
                message += f": {describe_fallbacks(missing, fallbacks)}"
                help = f"Add a branch. The owner, {contract.owner}, can say what each value means."
                help += (
                    f"\nIf the fallback is right: -- contracts: allow unbranched-enum({list_values(missing)}) <reason>"
                )
                fields: dict[str, Any] = {"field": field.name, "values": missing}
                fields |= {"severity": "warning"} if is_announced else {}
                yield report_in_sql(rule, scan, analysed, spot, contract, message, help, **fields)


UNBRANCHED_ENUM = check_branches.rule


@EACH_QUERY.rule(
    "definition-unpinned",
    "error",
    summary="SQL reads a dataset that has a `definition_field`, and does not filter on a current value of it.",
    reason="When the producer adds rows under a new definition, the query would add up the old and the new.",
    remedy="Filter with `=` or `in` on the definition that you mean.",
)
def check_definition_filters(
    rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext
) -> Iterator[Finding]:
    for origin, spot in _find_unpinned_definitions(scan, analysed).items():
        contract, field = _find_field(scan, origin)
        message = f"reads {contract.name} without a filter on a current value of `{field.name}`"
        help = f"Keep one definition with `=` or `in`. The current ones: {list_values(field.enum or ())}."
        yield report_in_sql(rule, scan, analysed, spot, contract, message, help, field=field.name)


@EACH_QUERY.rule(
    "unknown-enum-value",
    "error",
    summary="An enum field is compared with a literal that no value, present or announced, can match.",
    reason="The comparison never holds, so a filter or a branch silently does nothing.",
    remedy="Correct the spelling or the letter case, or remove the comparison.",
    is_waived_by_value=True,
)
def check_literals(rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext) -> Iterator[Finding]:
    query, waivers, seen = analysed.query, context.waivers, set()
    unpinned = _find_unpinned_definitions(scan, analysed)
    for origin, literal, spot in analysed.facts.mismatches:
        contract, field = _find_field(scan, origin)
        # A filter on an old definition is already reported as `definition-unpinned`.
        if origin in unpinned or not isinstance(literal, Value) or (origin, literal, spot.line) in seen:
            continue
        seen.add((origin, literal, spot.line))
        if not waivers.cover(rule.name, query.path, contract.name, field.name, literal):
            values = field.enum or ()
            close = closest(value_text(literal), [value_text(value) for value in values])
            message = f"no value of `{contract.name}.{field.name}` can match {format_value(literal)}"
            help = f"Did you mean {format_value(close)}? " if close and close != literal else ""
            help += f"The values are {list_values(values[:20])}{', ...' if len(values) > 20 else ''}."
            fields = {"field": field.name, "values": (literal,)}
            yield report_in_sql(rule, scan, analysed, spot, contract, message, help, **fields)


def find_unbranched_values(analysed: AnalysedQuery) -> dict[tuple[Origin, Spot], dict[Scalar, str]]:
    """For each field and mapping, the fallback that each value without a branch gets."""
    found: dict[tuple[Origin, Spot], dict[Scalar, str]] = {}
    for test in analysed.facts.tests:
        if test.unbranched:
            found.setdefault((test.origin, test.spot), {}).update(test.unbranched)
    return found


def describe_fallbacks(values: Sequence[Value], fallbacks: Mapping[Scalar, str]) -> str:
    groups: dict[str, list[Value]] = {}
    for value in values:
        groups.setdefault(fallbacks[value], []).append(value)
    phrases = (
        f"{list_values(group)} {'falls' if len(group) == 1 else 'fall'} to {fallback}"
        for fallback, group in groups.items()
    )
    return "; ".join(phrases)


def _count_values(count: int, is_announced: bool) -> str:
    if count == 1:
        return "an announced value" if is_announced else "a value"
    return f"{count} announced values" if is_announced else f"{count} values"


def _find_unpinned_definitions(scan: Scan, analysed: AnalysedQuery) -> dict[Origin, Spot]:
    """The definition field of each dataset that a consumer reads without a filter on it."""
    found = {}
    for dataset, spot in analysed.facts.unpinned.items():
        contract = scan.catalog.contract(dataset)
        if not is_in_producer_sql(scan, analysed, contract):
            found[Origin(dataset, (contract.definition_field or "").lower())] = spot
    return found


def _find_field(scan: Scan, origin: Origin) -> tuple[Contract, Field]:
    contract = scan.catalog.contract(origin.dataset)
    return contract, next(field for field in contract.fields if field.name.lower() == origin.field.lower())
