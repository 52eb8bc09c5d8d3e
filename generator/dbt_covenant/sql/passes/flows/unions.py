"""The flows of a set operation's columns."""

from collections.abc import Sequence

from dbt_covenant.sql import plan
from dbt_covenant.sql.facts import Multiplicity
from dbt_covenant.sql.flows import LITERAL, Flow
from dbt_covenant.sql.guarantees import ColumnFacts
from dbt_covenant.sql.passes.flows.conditions import find_respelled
from dbt_covenant.sql.passes.flows.expressions import FlowFinder, merge_flows
from dbt_covenant.sql.passes.flows.totals import find_repeat
from dbt_covenant.sql.passes.proofs.columns import add_attribute
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.tables import Origin


def stack_flows(
    node: plan.SetOperation,
    rows: Rows,
    branches: Sequence[Rows],
    multiplicities: dict[int, Multiplicity],
    finder: FlowFinder,
) -> None:
    if node.alignment == "guess":
        return
    context, stacked = finder.context, frozenset(rows.identity)
    # For each branch, the result's attribute for each of its own.
    passed = [
        {find_respelled(inputs[index], branch, context): context.attributes[slot] for slot, inputs in node.columns}
        for index, branch in enumerate(branches)
    ]
    for slot, inputs in node.columns:
        flows = [finder.find(each, branch) for each, branch in zip(inputs, branches, strict=True)]
        finder.check_units(flows, f"the {node.kind.upper()} {'mixes' if node.kind == 'union' else 'compares'}", node.at)
        if node.kind != "union":
            finder.flows[slot] = flows[0]
            continue
        identity = stacked
        for flow, branch, columns in zip(flows, branches, passed, strict=True):
            if not node.is_distinct and flow.origin and flow.identity is not None and identity is stacked:
                identity = _carry_repeat(flow.identity, branch, columns, rows, multiplicities, finder) or stacked
        currency = _stack_currency(flows, branches, passed, rows, finder)
        finder.flows[slot] = merge_flows(flows)._replace(identity=identity, currency=currency)


def _carry_repeat(
    identity: frozenset[int],
    branch: Rows,
    columns: dict[int | None, int],
    rows: Rows,
    multiplicities: dict[int, Multiplicity],
    finder: FlowFinder,
) -> frozenset[int] | None:
    """Where a branch repeats a value, its identity among the stacked rows, in which it is still repeated."""
    if (repeat := find_repeat(branch, identity, multiplicities)) is None:
        return None
    value = add_attribute(ColumnFacts(), rows, finder.context)
    fixed = branch.find_closure(identity)
    rows.add_dependency([value], [result for own, result in columns.items() if own in fixed])
    multiplicities |= dict.fromkeys(rows.identity, repeat)
    return frozenset({value})


def _stack_currency(
    flows: Sequence[Flow],
    branches: Sequence[Rows],
    passed: Sequence[dict[int | None, int]],
    rows: Rows,
    finder: FlowFinder,
) -> tuple[int, Origin] | None:
    """The column that every branch puts its currency in, or else a hidden one if a branch has several."""
    amounts = [each for each in zip(flows, branches, passed, strict=True) if each[0] != LITERAL]
    priced = [(flow.currency, branch, columns) for flow, branch, columns in amounts if flow.currency]
    kept = [(columns[attribute], origin) for (attribute, origin), _, columns in priced if attribute in columns]
    if kept:
        return kept[0] if len({column for column, _ in kept}) == 1 else None
    for (attribute, origin), branch, columns in priced:
        if attribute not in branch.find_closure([]):
            hidden = add_attribute(ColumnFacts(), rows, finder.context)
            for own, result in columns.items():
                if own is not None and attribute in branch.find_closure([own]):
                    rows.add_dependency([result], [hidden])
            return hidden, origin
    return None
