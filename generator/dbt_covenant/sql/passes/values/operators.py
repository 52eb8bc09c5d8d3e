"""The pass itself: each operator's effect on the values that reach it."""

from collections.abc import Callable, Iterable, Sequence

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import CONDITIONALS, conjuncts, is_call
from dbt_covenant.sql.facts import Locate
from dbt_covenant.sql.outcomes import ANY_OUTCOME, Outcomes
from dbt_covenant.sql.passes.values.evaluator import Evaluator
from dbt_covenant.sql.passes.values.expressions import evaluate
from dbt_covenant.sql.passes.values.unions import stack_rows
from dbt_covenant.sql.plan import Expression, Operator, Ref
from dbt_covenant.sql.tables import Dataset, FindTable, Sources, Variable
from dbt_covenant.sql.traversal import walk_expression


class ValuePass:
    def __init__(
        self, whole: plan.Plan, find_table: FindTable, sources_of: Callable[[Expression], Sources], locate: Locate
    ) -> None:
        self.plan, self.find_table = whole, find_table
        self.evaluator = Evaluator(whole.dialect, evaluate, self._visit_query, sources_of, locate)
        self.variables, self.known = self.evaluator.variables, self.evaluator.known
        self._headings: dict[int, plan.Heading] = {}
        # Each scan of a dataset that has a definition field, with that field's variable.
        self._definitions: list[tuple[int, Dataset, int]] = []

    def run(self) -> None:
        self._visit_steps(self.plan.steps)

    def find_unpinned(self) -> dict[Dataset, int]:
        """The first scan of each dataset that no filter holds to a current value of its definition field."""
        scans = sorted(self._definitions, reverse=True)
        return {dataset: at for at, dataset, number in scans if not self.variables.is_pinned(number)}

    def export(self, slots: Sequence[int]) -> tuple[list[Outcomes], tuple[Variable, ...]]:
        """The outcomes of some columns, with their variables numbered from zero."""
        numbers: dict[int, int] = {}
        exported = [_renumber(self.known.get(slot, ANY_OUTCOME), numbers, lambda _: len(numbers)) for slot in slots]
        variables = self.variables
        return exported, tuple(variables.all[old]._replace(excluded=variables.excluded[old]) for old in numbers)

    def _visit_steps(self, steps: Iterable[plan.Step]) -> None:
        for step in steps:
            self._visit_query(step.query)
            self._headings[step.number] = step.query.heading

    def _visit_query(self, query: plan.QueryBlock) -> None:
        self._visit_steps(query.steps)
        with self.variables.supposing():
            self._settle(self._visit(query.input, len(self.variables.all)))

    def _settle(self, slots: Iterable[int]) -> None:
        """Evaluate the computed columns that nothing has used so far."""
        for slot in sorted(self.evaluator.waiting.keys() & slots):
            self.evaluator.evaluate_slot(slot)

    def _visit(self, node: Operator, first_owned: int) -> list[int]:
        """Gives the slots that the operator shows. `first_owned` is the first variable of the query that it is in."""
        if isinstance(node, plan.TableScan):
            return self._visit_scan(node)
        if isinstance(node, plan.StepScan):
            return self._visit_step_scan(node)
        if isinstance(node, plan.QueryBlock):
            self._visit_query(node)
            return node.heading.slots
        if isinstance(node, plan.Join):
            return self._visit_join(node)
        if isinstance(node, plan.Values | plan.SetOperation):
            return self._visit_stack(node)
        evaluator, slots = self.evaluator, self._visit(node.input, first_owned)
        if isinstance(node, plan.Projection | plan.Aggregate | plan.Window | plan.Opaque):
            slots += [slot for slot, _ in node.definitions]
            evaluator.definitions.update(node.definitions)
            (evaluator.aggregates if isinstance(node, plan.Aggregate) else evaluator.waiting).update(node.definitions)
        if isinstance(node, plan.Filter):
            self._narrow([node.condition], lambda: range(first_owned, len(self.variables.all)))
        elif isinstance(node, plan.Window):
            # A window function still sees the rows that QUALIFY removes.
            self._settle(slot for slot, _ in node.definitions)
        elif isinstance(node, plan.Aggregate) and node.sets:
            self._allow_null(key.slot for key in node.keys if isinstance(key, Ref))
        elif isinstance(node, plan.Sort | plan.Distinct):
            evaluator.visit(node.keys)
        elif isinstance(node, plan.Limit):
            evaluator.visit(node.clauses)
        elif isinstance(node, plan.Opaque):
            self._visit_opaque(node)
        return slots

    def _visit_scan(self, scan: plan.TableScan) -> list[int]:
        table = self.find_table(scan.table)
        numbers = {old: self.variables.add(each, each.excluded) for old, each in enumerate(table.variables)}
        for slot, column in zip(scan.slots, table.columns, strict=False):
            if column.outcomes != ANY_OUTCOME:
                self.known[slot] = outcomes = _renumber(column.outcomes, numbers, numbers.__getitem__)
                if column.name == table.definition_field and table.dataset and outcomes.cases:
                    self._definitions.append((scan.at, table.dataset, next(iter(outcomes.cases))))
        return [*scan.slots]

    def _visit_step_scan(self, scan: plan.StepScan) -> list[int]:
        variables, numbers = self.variables, dict[int, int]()

        def copy_variable(old: int) -> int:
            return variables.add(variables.all[old], variables.excluded[old], [old])

        for slot, original in zip(scan.slots, self._headings[scan.step].slots, strict=True):
            outcomes = self.known.get(original, ANY_OUTCOME)
            # Each round of a recursion may give a column other values. Only a field passed on as it is keeps its own.
            is_passed_on = outcomes.cases and all(cases.is_direct for cases in outcomes.cases.values())
            if outcomes is not ANY_OUTCOME and (is_passed_on or not scan.is_recursive):
                self.known[slot] = _renumber(outcomes, numbers, copy_variable)
        return [*scan.slots]

    def _visit_join(self, join: plan.Join) -> list[int]:
        made = self.variables.all
        start = len(made)
        self._settle(left := self._visit(join.left, start))
        middle = len(made)
        self._settle(right := self._visit(join.right, middle))
        keeps_left, keeps_right = join.kind in ("left", "full", "anti"), join.kind in ("right", "full")
        # A condition removes no row from a side that the join keeps whole.
        owned = range(middle if keeps_left else start, middle if keeps_right else len(made))
        with self.variables.supposing():
            self._narrow(join.conditions, lambda: owned)
        if join.kind in ("semi", "anti"):
            return left
        self._allow_null([*(left if keeps_right else ()), *(right if keeps_left else ())])
        return left + right

    def _visit_stack(self, node: plan.Values | plan.SetOperation) -> list[int]:
        if isinstance(node, plan.Values):
            slots, rows = [*node.slots], node.rows
        else:
            for branch in node.branches:
                self._visit_query(branch)
            slots, rows = [slot for slot, _ in node.columns], tuple(zip(*(row for _, row in node.columns), strict=True))
            rows = rows if node.kind == "union" else rows[:1]
        branches = [[self.evaluator.evaluate(item) for item in row] for row in rows]
        stacked = branches[0] if len(branches) == 1 else stack_rows(branches, self.variables)
        self.known.update(zip(slots, stacked, strict=True))
        return slots

    def _visit_opaque(self, node: plan.Opaque) -> None:
        for use, argument in node.arguments:
            (self.evaluator.evaluate_filter if use in ("branch", "join") else self.evaluator.evaluate)(argument)
        self._settle(slot for slot, _ in node.definitions)

    def _narrow(self, conditions: Iterable[Expression], find_owned: Callable[[], range]) -> None:
        """Apply a filter. Its plain parts go first, since they decide which values reach a CASE in the others."""
        parts = [part for condition in conditions for part in conjuncts(condition)]
        for part in sorted(parts, key=self._may_branch) if len(parts) > 1 else parts:
            outcomes = self.evaluator.evaluate_filter(part)
            self.variables.filter(outcomes, find_owned())

    def _may_branch(self, condition: Expression) -> bool:
        waiting, aggregates = self.evaluator.waiting, self.evaluator.aggregates
        return any(
            is_call(part, CONDITIONALS) or (isinstance(part, Ref) and (part.slot in waiting or part.slot in aggregates))
            for part in walk_expression(condition)
        )

    def _allow_null(self, slots: Iterable[int]) -> None:
        for slot in slots:
            if (outcomes := self.evaluator.evaluate_slot(slot)) is not ANY_OUTCOME:
                self.known[slot] = self.variables.allow_null(outcomes)


def _renumber(outcomes: Outcomes, numbers: dict[int, int], new_number: Callable[[int], int]) -> Outcomes:
    """`numbers` holds the new number of each variable, and gets one from `new_number` for each that it lacks."""
    if not outcomes.cases:
        return outcomes
    for old in outcomes.cases:
        if old not in numbers:
            numbers[old] = new_number(old)
    return Outcomes({numbers[old]: cases for old, cases in outcomes.cases.items()})
