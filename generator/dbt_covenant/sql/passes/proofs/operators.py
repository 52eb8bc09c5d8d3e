"""The pass itself: from the guarantees of the tables that a plan scans to those of its result."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.markers import TableKey
from dbt_covenant.sql import plan
from dbt_covenant.sql.behaviour import find_multiplying_calls
from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.facts import Locate
from dbt_covenant.sql.guarantees import ColumnFacts, Doubt, Guarantees
from dbt_covenant.sql.makers import Makers
from dbt_covenant.sql.passes.proofs.columns import add_attribute, describe_unknown, describe_untested, find_attribute
from dbt_covenant.sql.passes.proofs.context import Context, OperatorFacts
from dbt_covenant.sql.passes.proofs.filters import apply_condition
from dbt_covenant.sql.passes.proofs.groups import keep_one_row_each, visit_aggregate, visit_window
from dbt_covenant.sql.passes.proofs.joins import visit_join
from dbt_covenant.sql.passes.proofs.rows import OUTSIDE, Rows
from dbt_covenant.sql.passes.proofs.splits import ScannedColumn, find_splits
from dbt_covenant.sql.passes.proofs.stacks import Branch, add_shared_keys, merge_columns
from dbt_covenant.sql.passes.proofs.summaries import open_guarantees, summarise_rows
from dbt_covenant.sql.passes.types import Types
from dbt_covenant.sql.plan import Constant, Operator

FindGuarantees = Callable[[TableKey], Guarantees]
# Operations that only leave rows out.
_CHOOSING = ("sample", "prewhere")


class ProvedPlan(NamedTuple):
    result: Guarantees
    operators: OperatorFacts
    types: Types


def prove_plan(whole: plan.Plan, find_guarantees: FindGuarantees, file: str, locate: Locate) -> ProvedPlan:
    """The plan must have a result."""
    assert whole.result is not None
    types = Types(Makers(whole), lambda key, name: find_guarantees(key).types.get(name))
    proof = ProofPass(types, find_guarantees, file, locate)
    for step in whole.steps:
        proof.visit_step(step)
    last = next(step for step in whole.steps if step.query is whole.result)
    columns = reversed(whole.result.heading.columns)
    typed = {column.name: found for column in columns if (found := types.of_slot(column.slot))}
    result = proof.steps[last.number]
    named = {name: attribute for name, attribute in result.columns.items() if not name.startswith("#")}
    return ProvedPlan(result._replace(columns=named, types=typed), proof.context.operators, types)


class ProofPass:
    def __init__(self, types: Types, find_guarantees: FindGuarantees, file: str, locate: Locate) -> None:
        self.find_guarantees, self.context = find_guarantees, Context(types, file, locate, self.visit)
        # The columns of a step are listed by name, and also by position as `#0`, `#1` and so on.
        self.steps: dict[int, Guarantees] = {}
        self.headings: dict[int, plan.Heading] = {}
        self.scanned: dict[int, ScannedColumn] = {}

    def visit_step(self, step: plan.Step) -> None:
        context, heading = self.context, step.query.heading
        rows = self.visit(step.query)
        attributes = [context.attributes[slot] for slot in heading.slots]
        columns = {f"#{position}": attribute for position, attribute in enumerate(attributes)}
        unlisted = context.make_doubt("unknown", "it comes through a star at {place}", step.query.at)
        if len(heading.unknown) == 1:
            columns |= context.discovered.get(attributes[-1], {})
            is_padded = any(doubt.marker is not None for doubt in rows.facts_of(attributes[-1]).nulls)
            unlisted = unlisted if is_padded else context.unlisted.get(attributes[-1], unlisted)
        columns |= {column.name: context.attributes[column.slot] for column in reversed(heading.columns)}
        columns |= self.name_hidden(heading, rows)
        self.steps[step.number] = summarise_rows(rows, columns, unlisted, context.new_attribute())
        self.headings[step.number] = heading

    def name_hidden(self, heading: plan.Heading, rows: Rows) -> dict[str, int]:
        """Attributes that a pass built on this one keeps beside a step's columns. Their names start with `#`."""
        return {}

    def visit(self, node: Operator) -> Rows:
        context = self.context
        if isinstance(node, plan.TableScan):
            names = [*node.schema.names, *(None for _ in node.schema.unknown)]
            return self._visit_table(self.find_guarantees(node.table), names, node.slots, len(node.schema.names))
        if isinstance(node, plan.StepScan):
            return self._visit_step_scan(node)
        if isinstance(node, plan.QueryBlock):
            return self._visit_query(node)
        if isinstance(node, plan.Join):
            return visit_join(node, context)
        if isinstance(node, plan.Values):
            return self._visit_values(node)
        if isinstance(node, plan.SetOperation):
            return self._visit_set_operation(node)
        rows = self.visit(node.input)
        if isinstance(node, plan.Aggregate):
            return visit_aggregate(node, rows, context)
        if isinstance(node, plan.Window):
            return visit_window(node, rows, context)
        if isinstance(node, plan.Opaque):
            return self._visit_opaque(node, rows)
        if isinstance(node, plan.Projection):
            self._visit_projection(node, rows)
        elif isinstance(node, plan.Filter):
            apply_condition(node.condition, rows, context)
            rows.lose_rows()
        elif isinstance(node, plan.Distinct):
            keys = [find_attribute(key, rows, context) for key in node.keys]
            keep_one_row_each(rows, keys, "DISTINCT", node.at, -1 if node.is_on else node.number, context)
        elif isinstance(node, plan.Limit):
            rows.lose_rows()
            if _is_one_row(node):
                rows.add_dependency([], rows.identity)
        return rows

    def _visit_table(self, table: Guarantees, names: Sequence[str | None], slots: range, listed: int) -> Rows:
        """`names` has the table's name for each slot, if any. The slots past the `listed` ones are unknown columns."""
        context = self.context
        first = context.new_attributes(table.size)
        rows = open_guarantees(table, first)
        for name, slot in zip(names, slots, strict=True):
            if name is not None and name in table.columns:
                context.attributes[slot] = first + table.columns[name]
            else:
                facts = ColumnFacts() if name is None else describe_untested(table.unlisted, name)
                context.attributes[slot] = add_attribute(facts, rows, context)
                if name is not None:
                    context.names[context.attributes[slot]] = name
            if (found := context.types.of_slot(slot)) and found.family == "boolean":
                rows.limit_values(context.attributes[slot], ColumnFacts(results=frozenset({True, False})))
        for name, number in table.columns.items():
            self.scanned[first + number] = ScannedColumn(table, first, name)
        named = {name: first + number for name, number in table.columns.items() if not name.startswith("#")}
        context.names |= {attribute: name for name, attribute in named.items()}
        for owner in (context.attributes[slot] for slot in slots[listed:]):
            context.unlisted[owner] = table.unlisted
            context.discovered[owner] = named if len(slots) == listed + 1 else {}
        return rows

    def _visit_step_scan(self, scan: plan.StepScan) -> Rows:
        if scan.is_recursive:
            doubt = self.context.make_doubt("unknown", f"{scan.name} at {{place}} is recursive", scan.at)
            return self._make_unknown_rows(scan.slots, doubt)
        positions = [f"#{position}" for position in range(len(scan.slots))]
        return self._visit_table(self.steps[scan.step], positions, scan.slots, len(self.headings[scan.step].columns))

    def _visit_query(self, query: plan.QueryBlock) -> Rows:
        context = self.context
        for step in query.steps:
            self.visit_step(step)
        first = context.next_attribute
        rows = self.visit(query.input)
        for slot in query.heading.slots:
            if context.attributes[slot] < first:
                # An enclosing query's column gets an attribute of its own, which an outer join may make NULL.
                context.attributes[slot] = add_attribute(OUTSIDE, rows, context)
        for name, slot, _, _ in query.heading.columns:
            context.names[context.attributes[slot]] = name
        return rows

    def _visit_projection(self, node: plan.Projection, rows: Rows) -> None:
        context = self.context
        if calls := [call for _, expression in node.definitions for call in find_multiplying_calls(expression)]:
            text = f"{context.show(calls[0])} at {{place}} makes several rows of one"
            self._multiply_rows(rows, context.make_doubt("fan-out", text, calls[0].at, "unnest"))
        for slot, expression in node.definitions:
            context.attributes[slot] = find_attribute(expression, rows, context)

    def _multiply_rows(self, rows: Rows, doubt: Doubt) -> None:
        rows.lose_rows()
        rows.facts[part := self.context.new_attribute()] = ColumnFacts()
        rows.identity[part] = doubt

    def _visit_opaque(self, node: plan.Opaque, rows: Rows) -> Rows:
        context = self.context
        if node.name in _CHOOSING:
            rows.lose_rows()
            return rows
        doubt = context.make_doubt(
            "unknown", f"nothing is known of the rows of {node.name} at {{place}}", node.at, node.name
        )
        if node.input == plan.ONE_ROW or node.name == "unpivot":
            text = f"{node.name} at {{place}} makes several rows of one"
            is_spreading = node.name in ("unnest", "explode", "posexplode", "flatten", "unpivot", "inline")
            self._multiply_rows(
                rows, context.make_doubt("fan-out", text, node.at, node.name) if is_spreading else doubt
            )
        else:
            # What it passes on keeps its attribute, of which nothing is known any more.
            rows = self._make_unknown_rows([], doubt, rows.facts)
        for slot, _ in node.definitions:
            context.attributes[slot] = add_attribute(describe_unknown(doubt), rows, context)
        return rows

    def _make_unknown_rows(self, slots: Iterable[int], doubt: Doubt, attributes: Iterable[int] = ()) -> Rows:
        rows = Rows.from_identity(self.context.new_attribute(), doubt)
        rows.facts |= dict.fromkeys(attributes, describe_unknown(doubt))
        for slot in slots:
            self.context.attributes[slot] = add_attribute(describe_unknown(doubt), rows, self.context)
        return rows

    def _visit_values(self, node: plan.Values) -> Rows:
        branches = []
        for row in node.rows:
            rows = Rows(has_row=True)
            branches.append(Branch(rows, [find_attribute(item, rows, self.context) for item in row]))
        if not node.slots:
            return Rows(has_row=True)
        doubt = self.context.make_doubt("rows", "the VALUES at {place} may repeat it", node.at)
        return self._stack(branches, node.slots, doubt)

    def _visit_set_operation(self, node: plan.SetOperation) -> Rows:
        context, slots = self.context, [slot for slot, _ in node.columns]
        branches = []
        for index, query in enumerate(node.branches):
            rows = self.visit(query)
            branches.append(Branch(rows, [find_attribute(inputs[index], rows, context) for _, inputs in node.columns]))
        unknown = [each.slot for query in node.branches for each in query.heading.unknown]
        if node.kind != "union":
            rows = branches[0].rows
            rows.lose_rows()
            context.attributes.update(zip(slots, branches[0].columns, strict=True))
            unknown = [each.slot for each in node.branches[0].heading.unknown]
            if node.kind == "intersect" and node.alignment == "position":
                self._narrow_to_shared_rows(node, branches)
        elif node.alignment == "guess":
            text = "the union at {place} pairs columns by position, and their order is not known"
            return self._make_unknown_rows([*slots, *unknown], context.make_doubt("unknown", text, node.at))
        else:
            doubt = context.make_doubt("rows", "the branches of the union at {place} may share it", node.at)
            rows = self._stack(branches, slots, doubt)
            for slot in unknown:
                context.attributes[slot] = add_attribute(describe_unknown(doubt), rows, context)
        if node.is_distinct:
            keys = [context.attributes[slot] for slot in (*slots, *unknown)]
            keep_one_row_each(rows, keys, node.kind.upper(), node.at, -1, context)
        return rows

    def _narrow_to_shared_rows(self, node: plan.SetOperation, branches: Sequence[Branch]) -> None:
        """Each row of an intersection is one of every branch, so the first gains what is known of the others."""
        first, types = branches[0], self.context.types
        for index, other in enumerate(branches[1:], start=1):
            for (_, inputs), own, attribute in zip(node.columns, first.columns, other.columns, strict=True):
                facts = other.rows.facts_of(attribute)
                if not facts.nulls:
                    first.rows.remove_nulls(own, facts.not_null_assumes)
                if (found := types.of(inputs[0])) and found == types.of(inputs[index]):
                    first.rows.limit_values(own, facts)

    def _stack(self, branches: Sequence[Branch], slots: Sequence[int], doubt: Doubt) -> Rows:
        context = self.context
        rows = Rows.from_identity(context.new_attribute(), doubt)
        rows.has_row = any(branch.rows.has_row for branch in branches)
        for position, slot in enumerate(slots):
            parts = [branch.rows.facts_of(branch.columns[position]) for branch in branches]
            context.attributes[slot] = add_attribute(merge_columns(parts), rows, context)
        columns = [context.attributes[slot] for slot in slots]
        for split in find_splits(branches, self.scanned):
            # It is taken as one more column, which tells the branches apart whether or not it is selected.
            columns.append(add_attribute(ColumnFacts(), rows, context))
            key, others = ([columns[position] for position in each] for each in (split.key, split.shared))
            rows.add_dependency(key, [*others, columns[-1]], assumes=split.assumes)
            pairs = zip(branches, split.attributes, strict=True)
            branches = [Branch(branch.rows, [*branch.columns, attribute]) for branch, attribute in pairs]
        add_shared_keys(rows, columns, branches, are_stacked=True)
        return rows


def _is_one_row(limit: plan.Limit) -> bool:
    clause = limit.clauses[0]
    if not is_call(clause, (exp.Limit, exp.Fetch)):
        return False
    options = [each for each in clause.operands if is_call(each, exp.LimitOptions)]
    counts = [each for each in clause.operands if each not in options]
    is_exact = not any(each.option("percent") or each.option("with_ties") for each in options)
    return is_exact and counts == [Constant("number", "1")]
