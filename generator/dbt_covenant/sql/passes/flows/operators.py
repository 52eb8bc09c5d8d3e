"""The pass itself. It follows each amount through the proof pass, whose dependencies say which rows can repeat it."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.facts import FlowFault, Locate, Multiplicity
from dbt_covenant.sql.flows import UNKNOWN_FLOW, UNKNOWN_FLOW_TABLE, FindFlowTable, Flow, FlowTable
from dbt_covenant.sql.guarantees import Doubt
from dbt_covenant.sql.makers import Makers
from dbt_covenant.sql.passes.flows.conditions import (
    find_respelled,
    grant_conditions,
    grant_natural_key,
    keep_unmatched,
    list_attributes,
)
from dbt_covenant.sql.passes.flows.expressions import FlowFinder
from dbt_covenant.sql.passes.flows.joined import JoinedDatasets
from dbt_covenant.sql.passes.flows.totals import Group, list_deliveries
from dbt_covenant.sql.passes.flows.unions import stack_flows
from dbt_covenant.sql.passes.proofs.columns import find_attribute
from dbt_covenant.sql.passes.proofs.operators import ProofPass
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.types import Types
from dbt_covenant.sql.plan import Call, Expression, Operator
from dbt_covenant.sql.traversal import expressions_of


def follow_flows(
    whole: plan.Plan, find_table: FindFlowTable, file: str, locate: Locate
) -> tuple[list[FlowFault], FlowTable]:
    """What a plan does wrong with amounts, each pair of datasets that it joins, and the table of its last query."""
    flows, result = _FlowPass(whole, find_table, file, locate), UNKNOWN_FLOW_TABLE
    for step in whole.steps:
        flows.visit_step(step)
        if step.query is whole.result:
            result = flows.tables[step.number]._replace(datasets=flows.joined.list_datasets(step.query))
    return [*dict.fromkeys([*flows.finder.faults, *flows.joined.list_joins(locate)])], result


class _FlowPass(ProofPass):
    def __init__(self, whole: plan.Plan, find_table: FindFlowTable, file: str, locate: Locate) -> None:
        super().__init__(Types(Makers(whole), lambda *_: None), lambda key: find_table(key).guarantees, file, locate)
        self.context.finder.is_thorough = False
        self.find_table, self.finder = find_table, FlowFinder(self.context)
        self.joined = JoinedDatasets(whole, find_table)
        self.multiplicities: dict[int, Multiplicity] = {}
        # By the number of the step.
        self.tables: dict[int, FlowTable] = {}
        # By the `id` of an operator: its rows, as they were before the operator above changed them.
        self._rows: dict[int, Rows] = {}

    def name_hidden(self, heading: plan.Heading, rows: Rows) -> dict[str, int]:
        flows = (self._find_visible(column.slot, rows) for column in heading.columns)
        hidden = {*rows.identity, *(attribute for flow in flows for attribute in flow.attributes)}
        return {f"#hidden {attribute}": attribute for attribute in sorted(hidden)}

    def visit_step(self, step: plan.Step) -> None:
        super().visit_step(step)
        guarantees, rows = self.steps[step.number], self._rows[id(step.query)]

        def renumber(attribute: int) -> int:
            return guarantees.columns[f"#hidden {attribute}"]

        flows = {}
        for position, column in reversed([*enumerate(step.query.heading.columns)]):
            flows[f"#{position}"] = flows[column.name] = self._find_visible(column.slot, rows).renumber(renumber)
        known = {renumber(each): self.multiplicities[each] for each in rows.identity if each in self.multiplicities}
        self.tables[step.number] = FlowTable(guarantees, flows, known)

    def visit(self, node: Operator) -> Rows:
        first = self.context.next_attribute
        rows = super().visit(node)
        if isinstance(node, plan.TableScan):
            self._open_table(self.find_table(node.table), node.schema.names, node.slots, first)
            # The columns that nobody promised are part of the payload, and so the same in each delivery.
            unknown = [self.context.attributes[slot] for slot in node.slots[len(node.schema.names) :]]
            rows.add_dependency(rows.identity.keys() - list_deliveries(rows, self.multiplicities), unknown)
        elif isinstance(node, plan.StepScan) and not node.is_recursive:
            self._open_table(self.tables[node.step], [f"#{n}" for n in range(len(node.slots))], node.slots, first)
        elif isinstance(node, plan.Projection):
            self._follow_projection(node, rows)
        elif isinstance(node, plan.Aggregate):
            self._follow_aggregate(node, rows)
        elif isinstance(node, plan.Window):
            self._follow_window(node, rows)
        elif isinstance(node, plan.Sort):
            for key in node.keys:
                self.finder.find(key, rows)
        elif isinstance(node, plan.Distinct):
            self._note_grouping(self._rows[id(node.input)], rows)
        elif isinstance(node, plan.SetOperation):
            stack_flows(node, rows, [self._rows[id(each)] for each in node.branches], self.multiplicities, self.finder)
        elif isinstance(node, plan.Filter | plan.Join):
            self._follow_conditions(node, rows)
        self._rows[id(node)] = rows.copy()
        return rows

    def _find_visible(self, slot: int, rows: Rows) -> Flow:
        """An operator that is not followed leaves a value nothing but its unit."""
        flow = self.finder.flows.get(slot, UNKNOWN_FLOW)
        return flow if all(each in rows.facts for each in flow.attributes) else Flow(flow.origin, unit=flow.unit)

    def _open_table(self, table: FlowTable, names: Sequence[str], slots: range, first: int) -> None:
        for name, slot in zip(names, slots, strict=False):
            self.finder.flows[slot] = table.flows.get(name, UNKNOWN_FLOW).renumber(first.__add__)
        self.multiplicities |= {first + number: each for number, each in table.multiplicities.items()}

    def _follow_projection(self, node: plan.Projection, rows: Rows) -> None:
        for slot, expression in node.definitions:
            self.finder.flows[slot] = self.finder.find(expression, rows)
            if isinstance(expression, Call) and (column := find_respelled(expression, rows, self.context)) is not None:
                rows.add_dependency([self.context.attributes[slot]], [column])

    def _follow_conditions(self, node: plan.Filter | plan.Join, rows: Rows) -> None:
        is_paired = isinstance(node, plan.Filter) or node.kind not in ("semi", "anti")
        for condition in expressions_of(node):
            self.finder.find(condition, rows)
        grant_conditions(expressions_of(node) if is_paired else (), rows, self.context)
        if isinstance(node, plan.Filter):
            keep_unmatched(node.condition, rows, self.context)
            return
        for operand in (node.left, node.right) if is_paired else ():
            grant_natural_key(node.conditions, self._rows[id(operand)], rows, self.context)
        left, right = (self._rows[id(side)].identity for side in (node.left, node.right))
        # The proof pass has put the join's own doubt in place of those that tell an unknown table from a dataset.
        rows.identity |= {attribute: doubt for attribute, doubt in right.items() if attribute in rows.identity}
        place = f"{self.context.file}:{self.context.locate(node.at).line}"
        for side, other in ((left, right), (right, left)) if is_paired else ():
            for attribute in (side.keys() & self.multiplicities.keys()) - rows.find_closure(other).keys():
                found = self.multiplicities[attribute]
                self.multiplicities[attribute] = found._replace(join=found.join or place)

    def _follow_aggregate(self, node: plan.Aggregate, rows: Rows) -> None:
        below = self._rows[id(node.input)]
        group = self._make_group(node.keys, below)
        for slot, call in node.definitions:
            flow = group.check_call(call, min(self.joined.list_datasets(node.input), default=None))
            if flow.identity is None or not node.keys:
                flow = flow._replace(identity=frozenset(rows.identity))
            elif flow.identity:
                rows.add_dependency(flow.identity, [self.context.attributes[slot]])
            self.finder.flows[slot] = flow
        if node.keys and not node.sets:
            self._note_grouping(below, rows)

    def _follow_window(self, node: plan.Window, rows: Rows) -> None:
        context = self.context
        for slot, call in node.definitions:
            if not is_call(call, exp.Window):
                continue
            keys = call.operands_in("partition_by")
            flow = self._make_group(keys, rows).check_call(call, None)
            self.finder.flows[slot] = flow._replace(identity=None)
            if is_call(call.operand("this"), (exp.Rank, exp.DenseRank)) and (order := call.operand("order")):
                partition = [find_attribute(key, rows, context) for key in keys]
                rows.add_dependency([*partition, context.attributes[slot]], list_attributes(order, rows, context))

    def _make_group(self, keys: Iterable[Expression], rows: Rows) -> Group:
        found = [find(key, rows, self.context) for key in keys for find in (find_attribute, find_respelled)]
        return Group(rows, [each for each in found if each is not None], self.multiplicities, self.finder)

    def _note_grouping(self, below: Rows, rows: Rows) -> None:
        """Where a table's key is unknown, some keys of a grouping may follow from the others."""
        known = [self.multiplicities[each] for each in below.identity if each in self.multiplicities]
        if known and len(known) == len(below.identity):
            join = next((each.join for each in known if each.join), "")
            groups: dict[int, Doubt] = {a: doubt for a, doubt in rows.identity.items() if a not in below.identity}
            self.multiplicities |= {a: Multiplicity(known[0].dataset, doubt.text, join) for a, doubt in groups.items()}
