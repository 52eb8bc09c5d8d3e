"""The values of an enum, against the branches and literals of a query."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dbt_covenant.analysis.datasets import announced
from dbt_covenant.analysis.lineage import AnalysedQuery
from dbt_covenant.analysis.scan import Scan
from dbt_covenant.contract.baseline import value_text
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.suggestions import closest
from dbt_covenant.findings import Finding, Value
from dbt_covenant.rules.consumer.waivers import Waivers
from dbt_covenant.rules.consumer.wording import finding, listed, written
from dbt_covenant.rules.registry import declare
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.tables import Origin, Scalar

UNBRANCHED_ENUM = declare(
    "unbranched-enum",
    "error",
    summary="A mapping has no branch for some values of an enum. For a value that is only announced it is a warning, "
    "as is a flag or a filter that will drop or admit a value that a change adds.",
    reason="The value falls to the ELSE, or to NULL, and is counted as something that it is not. Nothing fails.",
    remedy="Add a branch for the value, or let the fallback pass the value on or raise an error. If the fallback is "
    "right for a value that exists, waive it: `-- contracts: allow unbranched-enum(refunded) reason`.",
)
UNKNOWN_ENUM_VALUE = declare(
    "unknown-enum-value",
    "error",
    summary="An enum field is compared with a literal that no value, present or announced, can match.",
    reason="The comparison never holds, so a filter or a branch silently does nothing.",
    remedy="Correct the spelling or the letter case, or remove the comparison.",
)
DEFINITION_UNPINNED = declare(
    "definition-unpinned",
    "error",
    summary="SQL reads a dataset that has a `definition_field`, and does not filter on a current value of it.",
    reason="When the producer adds rows under a new definition, the query would add up the old and the new.",
    remedy="Filter with `=` or `in` on the definition that you mean.",
)


def check(scan: Scan, reading: AnalysedQuery, waivers: Waivers) -> Iterator[Finding]:
    query = reading.query
    for (origin, spot), fates in unbranched(reading).items():
        contract, field = _field(scan, origin)
        for values, is_announced in ((field.enum or (), False), (announced(contract, field), True)):
            key = UNBRANCHED_ENUM.name, query.path, contract.name, field.name
            if missing := tuple(value for value in values if value in fates and not waivers.cover(*key, value)):
                amount = len(missing) if len(missing) > 1 else "an" if is_announced else "a"
                message = f"no branch for {amount}{' announced' * is_announced} value{'s' * (len(missing) > 1)}"
                message += f" of `{contract.name}.{field.name}`"
                message += f": {described_fates(missing, fates)}"
                help = f"Add a branch. The owner, {contract.owner}, can say what each value means."
                help += f"\nIf the fallback is right: -- contracts: allow unbranched-enum({listed(missing)}) <reason>"
                fields: dict[str, Any] = {"field": field.name, "values": missing}
                fields |= {"severity": "warning"} if is_announced else {}
                yield finding(UNBRANCHED_ENUM, scan, query, spot, contract, message, help, **fields)
    unpinned = set()
    for dataset, spot in reading.facts.unpinned.items():
        contract, field = _field(scan, Origin(dataset, scan.catalog.contract(dataset).definition_field or ""))
        if not scan.patterns.names(contract.producer_sql, query.path):
            unpinned.add(Origin(dataset, field.name.lower()))
            message = f"reads {contract.name} without a filter on a current value of `{field.name}`"
            help = f"Keep one definition with `=` or `in`. The current ones: {listed(field.enum or ())}."
            yield finding(DEFINITION_UNPINNED, scan, query, spot, contract, message, help, field=field.name)
    yield from _mismatches(scan, reading, waivers, unpinned)


def unbranched(reading: AnalysedQuery) -> dict[tuple[Origin, Spot], dict[Scalar, str]]:
    """What each value without a branch turns into, by field and mapping."""
    found: dict[tuple[Origin, Spot], dict[Scalar, str]] = {}
    for test in reading.facts.tests:
        if test.unbranched:
            found.setdefault((test.origin, test.spot), {}).update(test.unbranched)
    return found


def described_fates(values: Sequence[Value], fates: Mapping[Scalar, str]) -> str:
    groups: dict[str, list[Value]] = {}
    for value in values:
        groups.setdefault(fates[value], []).append(value)
    return "; ".join(f"{listed(group)} fall{'s' * (len(group) == 1)} to {fate}" for fate, group in groups.items())


def _mismatches(scan: Scan, reading: AnalysedQuery, waivers: Waivers, unpinned: set[Origin]) -> Iterator[Finding]:
    query, seen = reading.query, set()
    for origin, literal, spot in reading.facts.mismatches:
        contract, field = _field(scan, origin)
        # A filter on an old definition is the cause of both findings.
        if origin in unpinned or not isinstance(literal, Value) or (origin, literal, spot.line) in seen:
            continue
        seen.add((origin, literal, spot.line))
        if not waivers.cover(UNKNOWN_ENUM_VALUE.name, query.path, contract.name, field.name, literal):
            values = field.enum or ()
            close = closest(value_text(literal), [value_text(value) for value in values])
            message = f"no value of `{contract.name}.{field.name}` can match {written(literal)}"
            help = f"Did you mean {written(close)}? " if close and close != literal else ""
            help += f"The values are {listed(values[:20])}{', ...' * (len(values) > 20)}."
            fields = {"field": field.name, "values": (literal,)}
            yield finding(UNKNOWN_ENUM_VALUE, scan, query, spot, contract, message, help, **fields)


def _field(scan: Scan, origin: Origin) -> tuple[Contract, Field]:
    contract = scan.catalog.contract(origin.dataset)
    return contract, next(field for field in contract.fields if field.name.lower() == origin.field.lower())
