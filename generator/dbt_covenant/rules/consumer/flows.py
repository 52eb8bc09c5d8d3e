"""What a query does with a dataset's amounts, and what it joins the dataset to."""

from collections.abc import Iterator

from dbt_covenant.analysis.lineage import AnalysedQuery
from dbt_covenant.analysis.scan import Scan
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.findings import Finding
from dbt_covenant.rules.consumer import EACH_QUERY, ScanContext
from dbt_covenant.rules.consumer.wording import report_in_sql
from dbt_covenant.rules.registry import Rule
from dbt_covenant.sql.facts import DatasetJoin, DoubleCount, MixedCurrency, UnitMismatch
from dbt_covenant.sql.tables import Origin
from dbt_covenant.wording import escape_line


@EACH_QUERY.rule(
    "double-count",
    "warning",
    summary="SQL sums, averages or counts a value from rows that a join repeats, or from rows that are delivered "
    "`at least once` and not de-duplicated by their `idempotency_key`.",
    reason="The query runs, and the total is too high by a factor that depends on the data.",
    remedy="Aggregate the other side to one row for each key before the join, test for it with EXISTS, or keep one "
    "row for each idempotency key first.",
)
def check_repeats(rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext) -> Iterator[Finding]:
    by_cause: dict[object, list[DoubleCount]] = {}
    for fault in sorted(each for each in analysed.faults if isinstance(each, DoubleCount)):
        contract, field = _find_field(scan, fault.origin)
        # Each is waived by itself, so that the waiver of one field does not hide another with the same cause.
        if not context.waivers.cover(rule.name, analysed.query.path, contract.name, field.name if field else None):
            by_cause.setdefault((fault.origin.dataset, fault.cause), []).append(fault)
    for faults in by_cause.values():
        spot, call, origin, cause = faults[0]
        contract, field = _find_field(scan, origin)
        counted = f"`{contract.name}.{field.name}`" if field else f"rows of {contract.name}"
        joined = f"the join at {cause.join} repeats it, as " if cause.join and not cause.is_redelivery else ""
        message = f"{call} can count {counted} more than once: {joined}{cause.text}"
        if others := [*dict.fromkeys(each.call for each in faults if each.call != call)]:
            message += f"\nso can {', '.join(others[:3])}" + (f" and {len(others) - 3} more" if len(others) > 3 else "")
        help = "Aggregate to one row for each join key before the join, or test for a match with EXISTS."
        if cause.is_redelivery:
            help = "Keep one row for each key first, with DISTINCT or `row_number() = 1`."
        help += f" The owner, {scan.catalog.contract(cause.dataset).owner}, can say what one row is."
        help += _offer_waiver(rule, field.name if field else contract.name)
        yield report_in_sql(rule, scan, analysed, spot, contract, message, help, field=field.name if field else None)


@EACH_QUERY.rule(
    "unit-mismatch",
    "warning",
    summary="SQL adds, compares, coalesces or unions values whose fields have different units.",
    reason="Cents and dollars are both numbers, so the warehouse gives a result, and it is wrong.",
    remedy="Convert one side first. A value that is multiplied or divided by anything has no known unit.",
)
def check_mixed_units(rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext) -> Iterator[Finding]:
    for spot, action, *origins in sorted(each for each in analysed.faults if isinstance(each, UnitMismatch)):
        sides = [(contract, field) for contract, field in (_find_field(scan, each) for each in origins) if field]
        if any(context.waivers.cover(rule.name, analysed.query.path, c.name, field.name) for c, field in sides):
            continue
        one, other = (f"`{c.name}.{field.name}` is in {escape_line(field.unit or '')}" for c, field in sides)
        contract, field = sides[0]
        help = f"Convert one side first. The owner, {contract.owner}, can say how." + _offer_waiver(rule, field.name)
        message = f"{action} different units: {one}, and {other}"
        yield report_in_sql(rule, scan, analysed, spot, contract, message, help, field=field.name)


@EACH_QUERY.rule(
    "mixed-currency",
    "warning",
    summary="SQL sums or averages a field that has a `currency_field`, over rows that can have different currencies.",
    reason="A sum of yen and euros is a number that means nothing.",
    remedy="Group or partition by the currency, filter to one currency, or multiply by a rate first.",
)
def check_currencies(rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext) -> Iterator[Finding]:
    for spot, call, origin in sorted(each for each in analysed.faults if isinstance(each, MixedCurrency)):
        contract, field = _find_field(scan, origin)
        assert field is not None
        message = f"{call} can add up different currencies: `{contract.name}.{field.name}` is in the currency that "
        message += f"`{field.currency_field}` names, and nothing holds that to one value"
        help = f"Group or partition by `{field.currency_field}`, filter to one currency, or convert first. "
        help += f"The owner is {contract.owner}." + _offer_waiver(rule, field.name)
        yield report_in_sql(rule, scan, analysed, spot, contract, message, help, field=field.name)


@EACH_QUERY.rule(
    "forbidden-join",
    "error",
    summary="SQL joins a dataset to a contract in its `never_join`, directly or through other models.",
    reason="The owner has ruled the combination out, for example because it would tell who an anonymous row is about.",
    remedy="Remove the join, or ask the owner to take the contract off the list.",
)
def check_joins(rule: Rule, scan: Scan, analysed: AnalysedQuery, context: ScanContext) -> Iterator[Finding]:
    seen = set()
    for spot, *datasets in sorted(each for each in analysed.faults if isinstance(each, DatasetJoin)):
        one, other = map(scan.catalog.contract, datasets)
        contract, banned = (one, other) if other.name in one.never_join else (other, one)
        if banned.name not in contract.never_join or (pair := frozenset({one.name, other.name})) in seen:
            continue
        seen.add(pair)
        if not context.waivers.cover(rule.name, analysed.query.path, banned.name, None):
            message = f"joins {contract.name} to {banned.name}, which the `never_join` of {contract.name} forbids"
            help = f"Remove the join, or ask the owner, {contract.owner}, whether it may be made."
            yield report_in_sql(rule, scan, analysed, spot, contract, message, help)


def _offer_waiver(rule: Rule, name: str) -> str:
    return f"\nIf it is meant: -- contracts: allow {rule.name}({name}) <reason>"


def _find_field(scan: Scan, origin: Origin) -> tuple[Contract, Field | None]:
    contract = scan.catalog.contract(origin.dataset)
    return contract, contract.field(origin.field)
