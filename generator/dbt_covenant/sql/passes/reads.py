"""Which fields a plan reads, in which clauses, and which fields each of its columns is computed from.

A star passes a column on without reading it. The read happens where something names the column, or needs them all.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlglot import exp

from dbt_covenant.markers import TableKey
from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import CONDITIONALS, conditional_parts
from dbt_covenant.sql.plan import Call, Choice, Expression, Heading, Operator, Ref, Subquery, Unlisted
from dbt_covenant.sql.schema import How, Use
from dbt_covenant.sql.tables import NO_SOURCES, Dataset, FindTable, Origin, Sources

_CERTAINTY = {"maybe": 0, "star": 1, "named": 2}


@dataclass
class Reads:
    """Each number beside a finding is the offset of its first place."""

    tables: dict[TableKey, int] = field(default_factory=dict)
    scans: dict[Dataset, int] = field(default_factory=dict)
    stars: dict[Dataset, int] = field(default_factory=dict)
    fields: dict[Origin, tuple[int, How]] = field(default_factory=dict)
    uses: dict[tuple[Origin, Use], int] = field(default_factory=dict)
    # By slot: the fields behind each column, and the dataset whose unpromised columns a slot stands for.
    sources: dict[int, Sources] = field(default_factory=dict)
    datasets: dict[int, Dataset] = field(default_factory=dict)

    def sources_of(self, expression: Expression) -> Sources:
        if isinstance(expression, Ref):
            return self.sources.get(expression.slot, NO_SOURCES)
        if isinstance(expression, Choice) and expression.are_equal:
            return next(filter(None, map(self.sources_of, expression.operands)), NO_SOURCES)
        if isinstance(expression, Call | Choice):
            return NO_SOURCES.union(*map(self.sources_of, expression.operands))
        if isinstance(expression, Unlisted):
            return NO_SOURCES.union(*(self.sources[owner] for owner in expression.owners))
        if isinstance(expression, Subquery) and not expression.is_exists:
            return NO_SOURCES.union(*(self.sources[slot] for slot in expression.query.heading.slots))
        return NO_SOURCES


def find_reads(whole: plan.Plan, find_table: FindTable) -> Reads:
    reads = _ReadPass(find_table)
    for step in whole.steps:
        reads.visit_step(step)
    return reads.found


class _ReadPass:
    def __init__(self, find_table: FindTable) -> None:
        self.find_table, self.found = find_table, Reads()
        self.sources = self.found.sources
        # By slot: the fields that a column passes on unread, and the first star that passed it on.
        self.unread: dict[int, tuple[Origin, ...]] = {}
        self.first_star: dict[int, int] = {}
        self.headings: dict[int, Heading] = {}
        # A computed column is visited when it is first used. So a filter's read of a field is its first place.
        self.waiting: dict[int, Expression] = {}

    def visit_step(self, step: plan.Step) -> None:
        self._visit_query(step.query)
        self.headings[step.number] = step.query.heading
        if step.is_output:
            self._read_heading(step.query.heading, step.query.at, "output")
            for column in step.query.heading.columns:
                if column.slot in self.first_star:
                    self.found.stars.setdefault(self.unread[column.slot][-1].dataset, self.first_star[column.slot])

    def _visit_query(self, query: plan.QueryBlock) -> None:
        for step in query.steps:
            self.visit_step(step)
        computed: list[int] = []
        keys: list[tuple[Expression, Use]] = []
        self._visit(query.input, computed, keys)
        for slot in sorted(computed):
            self._compute(slot)
        self._read_all(query.mentions, "mention")
        for key, use in keys:
            self._read(key, use)
        before: tuple[Origin, ...] = ()
        for _, slot, star, by_position in query.heading.columns:
            if by_position and (before := (*before, *self.unread.get(slot, ()))):
                self.unread[slot] = before
            if star is not None and slot in self.unread:
                self.first_star.setdefault(slot, star)

    def _visit(self, node: Operator, computed: list[int], keys: list[tuple[Expression, Use]]) -> None:
        """Collects the query's computed columns, and its keys, which are read after its select list."""
        if isinstance(node, plan.TableScan):
            self._visit_scan(node)
        elif isinstance(node, plan.StepScan):
            for slot, original in zip(node.slots, self.headings[node.step].slots, strict=True):
                self._copy_slot(original, slot)
        elif isinstance(node, plan.QueryBlock):
            self._visit_query(node)
        elif isinstance(node, plan.Join):
            self._visit(node.left, computed, keys)
            self._visit(node.right, computed, keys)
            self._read_all(node.conditions, "join")
        elif isinstance(node, plan.Values):
            for slot, items in zip(node.slots, zip(*node.rows, strict=True), strict=True):
                self.sources[slot] = self._read_all(items, "mention")
        elif isinstance(node, plan.SetOperation):
            self._visit_set_operation(node)
        else:
            self._visit(node.input, computed, keys)
            if isinstance(node, plan.Projection | plan.Aggregate | plan.Window | plan.Opaque):
                self.waiting.update(node.definitions)
                computed += [slot for slot, _ in node.definitions]
            if isinstance(node, plan.Filter):
                self._read(node.condition, "filter")
            elif isinstance(node, plan.Aggregate | plan.Distinct | plan.Sort):
                keys += [(key, "order" if isinstance(node, plan.Sort) else "group") for key in node.keys]
            elif isinstance(node, plan.Limit):
                keys += [(clause, "mention") for clause in node.clauses]
            elif isinstance(node, plan.Opaque):
                for use, argument in node.arguments:
                    self._read(argument, use)

    def _visit_scan(self, scan: plan.TableScan) -> None:
        found, table = self.found, self.find_table(scan.table)
        found.tables.setdefault(scan.table, scan.at)
        for slot, column in zip(scan.slots, table.columns, strict=False):
            self.sources[slot] = column.sources
            if table.dataset:
                self.unread[slot] = (Origin(table.dataset, column.name),)
        for slot, part in zip(scan.slots[len(table.columns) :], table.unknown, strict=True):
            self.sources[slot] = part.sources
            if part.dataset:
                found.datasets[slot] = part.dataset
        if table.dataset:
            found.scans[table.dataset] = min(scan.at, found.scans.get(table.dataset, scan.at))

    def _copy_slot(self, original: int, slot: int) -> None:
        self.sources[slot] = self.sources[original]
        if original in self.unread:
            self.unread[slot] = self.unread[original]
            if original in self.first_star:
                self.first_star[slot] = self.first_star[original]
        elif original in self.found.datasets:
            self.found.datasets[slot] = self.found.datasets[original]

    def _visit_set_operation(self, node: plan.SetOperation) -> None:
        for branch in node.branches:
            self._visit_query(branch)
        is_alike = len({len(branch.heading.columns) for branch in node.branches}) == 1
        for slot, inputs in node.columns:
            given = inputs if node.kind == "union" else inputs[:1]
            slots = [each.slot if isinstance(each, Ref) else -1 for each in given]
            unread = [self.unread.get(each, ()) for each in slots]
            is_alike = is_alike and len(set(unread)) == 1
            self.sources[slot] = NO_SOURCES.union(*map(self.found.sources_of, given))
            if any(unread):
                self.unread[slot] = tuple(dict.fromkeys(origin for each in unread for origin in each))
            if stars := [self.first_star[each] for each in slots if each in self.first_star]:
                self.first_star[slot] = stars[0]
        is_plain = node.kind == "union" and not node.is_distinct
        # The same star in every branch loses a dropped column in all of them at once, and the union still fits.
        if not is_plain or not (is_alike or node.alignment == "name"):
            for branch in node.branches:
                self._read_heading(branch.heading, node.at, "mention" if is_plain else "group")

    def _compute(self, slot: int) -> None:
        if slot in self.waiting:
            self.sources[slot] = self._read(self.waiting.pop(slot), "mention")

    def _read_heading(self, heading: Heading, at: int, use: Use) -> None:
        for column in heading.columns:
            self._read_slot(column.slot, at, "star", use)

    def _read_all(self, expressions: Iterable[Expression], use: Use) -> Sources:
        return NO_SOURCES.union(*[self._read(each, use) for each in expressions])

    def _read(self, expression: Expression, use: Use) -> Sources:
        if isinstance(expression, Ref):
            return self._read_slot(expression.slot, expression.at, expression.how, use)
        if isinstance(expression, Call):
            return self._read_call(expression, use)
        if isinstance(expression, Choice):
            sources = [self._read(operand, use) for operand in expression.operands]
            return next(filter(None, sources), NO_SOURCES) if expression.are_equal else NO_SOURCES.union(*sources)
        if isinstance(expression, Unlisted):
            return self._read_unlisted(expression, use)
        if isinstance(expression, Subquery):
            self._visit_query(expression.query)
            if not expression.is_exists:
                self._read_heading(expression.query.heading, expression.at, use)
        return self.found.sources_of(expression)

    def _read_call(self, call: Call, use: Use) -> Sources:
        if call.kind in CONDITIONALS and call.operands:
            subject, arms, fallback = conditional_parts(call)
            parts: list[tuple[Expression | None, Use]] = [(subject, "branch")]
            for test, result in arms:
                parts += [(test, "branch"), (result, use)]
            parts.append((fallback, use))
            return NO_SOURCES.union(*[self._read(part, clause) for part, clause in parts if part is not None])
        return self._read_all(call.operands, "filter" if call.kind is exp.Where else use)

    def _read_slot(self, slot: int, at: int, how: How, use: Use) -> Sources:
        self._compute(slot)
        if how == "star":
            at = self.first_star.get(slot, at)
        for origin in self.unread.get(slot, ()):
            self._note_read(origin, at, how)
        return NO_SOURCES if how == "maybe" else self._note_uses(self.sources[slot], at, use)

    def _read_unlisted(self, name: Unlisted, use: Use) -> Sources:
        """If every table that could have it is a dataset, it is a column that they do not promise."""
        for owner in name.owners:
            self._compute(owner)
        datasets = [self.found.datasets[owner] for owner in name.owners if owner in self.found.datasets]
        for dataset in datasets if name.how == "maybe" or len(datasets) == len(name.owners) else ():
            self._note_read(Origin(dataset, name.name), name.at, name.how)
        return self._note_uses(self.found.sources_of(name), name.at, use)

    def _note_read(self, origin: Origin, at: int, how: How) -> None:
        earlier = self.found.fields.get(origin)
        if earlier is None or _CERTAINTY[how] > _CERTAINTY[earlier[1]]:
            self.found.fields[origin] = at, how

    def _note_uses(self, sources: Sources, at: int, use: Use) -> Sources:
        for origin in sources:
            self.found.uses.setdefault((origin, use), at)
        return sources
