"""From plans to the canonical form. Each use of a CTE or of a model gets items of its own."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.markers import TableKey
from dbt_covenant.sql import plan
from dbt_covenant.sql.behaviour import find_multiplying_calls
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.calls import conjuncts, is_call, make_call
from dbt_covenant.sql.guarantees import ColumnType, Guarantees
from dbt_covenant.sql.passes.canonical.columns import Columns, Getter, Relation, TermBuilder, Visit
from dbt_covenant.sql.passes.canonical.form import HOOK, Condition, Form, Item, ItemKind, Terms, Written
from dbt_covenant.sql.passes.canonical.joins import visit_join
from dbt_covenant.sql.passes.canonical.respell import ONE, negate_term, respell_call
from dbt_covenant.sql.passes.canonical.simplify import add_condition
from dbt_covenant.sql.passes.canonical.stacks import visit_set_operation, visit_values
from dbt_covenant.sql.passes.canonical.stored import is_never_null
from dbt_covenant.sql.passes.proofs.context import Grouping
from dbt_covenant.sql.passes.proofs.operators import ProvedPlan
from dbt_covenant.sql.plan import Expression, Operator, Subquery, Word

MAX_ITEMS = 4000


class TooManyItems(Exception):
    """The form would have more than `MAX_ITEMS` items."""


class TableSource(NamedTuple):
    """What a table stands for: the builds of a model that is to be written out, or else just a stored table."""

    name: str
    builds: Sequence[Build] = ()
    # How dbt keeps the rows of earlier builds, if it does.
    history: str = ""
    # The columns by which a build finds the earlier rows that it replaces.
    unique_key: Sequence[str] = ()
    # The text of each hook that writes to its rows.
    hooks: Sequence[str] = ()
    # Of a stored table, if its tests may be relied on.
    guarantees: Guarantees | None = None
    find_types: Callable[[], Mapping[str, ColumnType]] = dict


class FormBuilder:
    def __init__(
        self,
        find_source: Callable[[TableKey], TableSource],
        find_proof: Callable[[Build], ProvedPlan | None],
        known_columns: set[tuple[str, str]],
        semantics: Semantics,
    ) -> None:
        """`known_columns` has the stored columns that some query has read for certain, and is added to."""
        self.find_source, self.find_proof = find_source, find_proof
        self.terms = Terms(semantics)
        self.builder = TermBuilder(self.terms, known_columns, self._make_subquery)
        self._count = 0

    def build_form(self, source: TableSource, names: Sequence[str]) -> Form:
        """The name `*` stands for all the columns that are not known."""
        rows, find_column = self._open_source(source, None, 0)
        return Form(rows, self.terms, {name: find_column(name) for name in names})

    def make_item(self, kind: ItemKind, name: str = "", written: Written | None = None, label: str = "") -> Item:
        self._count += 1
        if self._count > MAX_ITEMS:
            raise TooManyItems
        return Item(kind, name, written, label=label or name)

    def wrap(
        self, rows: Item, kind: ItemKind, name: str, written: Written | None, label: str = ""
    ) -> tuple[Item, Item]:
        """New rows, whose one item holds the old ones."""
        item, outer = self.make_item(kind, name, written, label), Item("rows")
        item.adopt(rows)
        outer.add(item)
        return outer, item

    def _open_source(self, source: TableSource, written: Written | None, depth: int) -> tuple[Item, Getter]:
        if not source.builds:
            rows, table = self.wrap(Item("rows"), "table", source.name, written, source.name.rpartition(".")[2])
            table.guarantees, table.find_types = source.guarantees, source.find_types
            return rows, partial(self.terms.make, "column", table)
        rows, find_column = self._open_builds(source, depth)
        for hook in source.hooks:
            rows, find_column = self._apply_hook(hook, source.builds[0], rows, find_column)
        return rows, find_column

    def _apply_hook(self, hook: str, build: Build, rows: Item, find_column: Getter) -> tuple[Item, Getter]:
        """Its SQL is not bound. It may read each column that it names, and an UPDATE may set any before an `=`."""
        rows, item = self.wrap(rows, "opaque", HOOK + hook, Written(build, 0), hook)
        text = hook.lower()
        named = {*re.findall(r"\w+", text)}.intersection(build.result.heading.schema.names)
        item.arguments = [find_column(name) for name in sorted(named)]
        assigned = re.findall(r"""(?:\bset|,)\s*[\w."`]*?(\w+)["`]?\s*=""", text) if "update" in text else []
        find_assigned = self.builder.make_function_of(find_column, item)
        return rows, lambda name: find_assigned(name) if name in assigned else find_column(name)

    def _open_builds(self, source: TableSource, depth: int) -> tuple[Item, Getter]:
        opened = [self._open_build(build, depth) for build in source.builds]
        if len(opened) == 1 and not source.history:
            return opened[0]
        rows, union = self.wrap(Item("rows"), "union", source.history, Written(source.builds[0], 0), source.history)
        for index, (branch, _) in enumerate(opened):
            union.add(self.wrap(branch, "branch", f"build {index}", Written(source.builds[index], 0))[1])
        find_column = cache(lambda name: self.builder.pick(union, [find(name) for _, find in opened]))
        union.arguments = [find_column(name) for name in source.unique_key]
        return rows, find_column

    def _open_build(self, build: Build, depth: int) -> tuple[Item, Getter]:
        visit = Visit(build, self.find_proof(build), {step.number: (step, {}) for step in build.plan.steps}, depth)
        relation, heading = self.visit(build.result, visit, {}), build.result.heading
        slots = {column.name: column.slot for column in reversed(heading.columns)}
        owners = [relation.columns[each.slot] for each in heading.unknown]
        return (
            relation.rows,
            lambda name: (
                relation.columns[slots[name]]("*") if name in slots else self.builder.find_unlisted(name, owners)
            ),
        )

    def visit(self, node: Operator, visit: Visit, outer: Columns) -> Relation:
        """`outer` has the columns of the enclosing queries."""
        if isinstance(node, plan.TableScan):
            rows, find = self._open_source(self.find_source(node.table), Written(visit.build, node.at), visit.depth)
            getters: list[Getter] = [
                *(partial(_get_named, find, name) for name in node.schema.names),
                *(find for _ in node.schema.unknown),
            ]
            return Relation(rows, outer | dict(zip(node.slots, getters, strict=True)))
        if isinstance(node, plan.StepScan):
            return self._visit_step_scan(node, visit, outer)
        if isinstance(node, plan.QueryBlock):
            return self._visit_query(node, visit, outer)
        if isinstance(node, plan.Join):
            return visit_join(self, node, visit, outer)
        if isinstance(node, plan.Values):
            return visit_values(self, node, visit, outer)
        if isinstance(node, plan.SetOperation):
            return visit_set_operation(self, node, visit, outer)
        relation = self.visit(node.input, visit, outer)
        rows, columns, order = relation

        def make_terms(expressions: Sequence[Expression]) -> list[Expression]:
            return [self.builder.make_term(each, columns, visit) for each in expressions]

        if isinstance(node, plan.Filter):
            self.add_conditions(rows, [node.condition], columns, visit)
            return relation
        if isinstance(node, plan.Sort):
            return relation._replace(order=partial(make_terms, node.keys))
        if isinstance(node, plan.Projection):
            columns |= {slot: self.builder.define(each, columns, visit) for slot, each in node.definitions}
            if calls := [call for _, each in node.definitions for call in find_multiplying_calls(each)]:
                rows, item = self.wrap(rows, "opaque", "unnest", Written(visit.build, calls[0].at, (*calls,)))
                item.arguments = make_terms(calls)
            return Relation(rows, columns, order)
        if isinstance(node, plan.Window):
            rows, item = self.wrap(rows, "window", "", Written(visit.build, node.definitions[0].expression.at))
            columns |= {slot: self.builder.define(each, columns, visit, item) for slot, each in node.definitions}
            return Relation(rows, columns)
        if isinstance(node, plan.Aggregate) or (isinstance(node, plan.Distinct) and not node.is_on):
            return self._visit_grouping(node, relation, visit)
        if isinstance(node, plan.Opaque):
            return self._visit_opaque(node, relation, visit)
        if isinstance(node, plan.Distinct):
            return self._keep_first_rows(relation, make_terms(node.keys), Written(visit.build, node.at, node.keys))
        rows, item = self.wrap(rows, "opaque", "limit", Written(visit.build, node.at, node.clauses))
        item.arguments = [*make_terms(node.clauses), Word("order by"), *order()]
        return Relation(rows, columns, order)

    def _visit_query(self, query: plan.QueryBlock, visit: Visit, outer: Columns) -> Relation:
        visit.steps.update({step.number: (step, outer) for step in query.steps})
        names = sorted({each.name for each in query.mentions if isinstance(each, plan.Unlisted)})
        visit = visit._replace(
            excluded={slot: names for slot, _ in query.heading.unknown if names},
            shadowed={
                each.text.lower(): outer[each.slot]
                for each in query.mentions
                if isinstance(each, plan.Ref) and each.how == "maybe" and each.slot in outer
            },
        )
        relation = self.visit(query.input, visit, outer)
        columns = _apply_exclusions(relation.columns, visit)
        return relation._replace(columns=outer | {slot: columns[slot] for slot in query.heading.slots})

    def _keep_first_rows(self, relation: Relation, keys: list[Expression], written: Written) -> Relation:
        """DISTINCT ON is a filter on a row number."""
        rows, window = self.wrap(relation.rows, "window", "", written)
        order = make_call(exp.Order, expressions=relation.order())
        call = make_call(exp.Window, this=plan.Call(exp.RowNumber), partition_by=keys, order=order)
        number = self.terms.make("over", window, "", [respell_call(call)])
        shown = make_call(exp.Distinct, on=make_call(exp.Tuple, expressions=[*written.expressions]))
        is_first = respell_call(make_call(exp.EQ, this=number, expression=ONE))
        self.add_term(rows, is_first, written._replace(expressions=(shown,)))
        return relation._replace(rows=rows)

    def _visit_step_scan(self, scan: plan.StepScan, visit: Visit, outer: Columns) -> Relation:
        step, seen = visit.steps[scan.step]
        rows, columns, order = self.visit(step.query, visit._replace(steps={**visit.steps}), seen)
        getters = [columns[slot] for slot in step.query.heading.slots]
        if scan.is_recursive:
            rows, item = self.wrap(rows, "opaque", "recursive", Written(visit.build, scan.at), f"recursive {scan.name}")
            # Any column may decide when the recursion ends, and each round takes them by position.
            item.arguments = [getter("*") for getter in getters]
            getters = [partial(self._get_numbered, item, position) for position in range(len(getters))]
        return Relation(rows, outer | dict(zip(scan.slots, getters, strict=True)), order)

    def _get_numbered(self, item: Item, position: int, name: str) -> Expression:
        return self.terms.make("over", item, f"{position} {name}")

    def add_conditions(self, rows: Item, conditions: Sequence[Expression], columns: Columns, visit: Visit) -> None:
        for part in (part for condition in conditions for part in conjuncts(condition)):
            written = Written(visit.build, part.at, (part,))
            term = self._read_membership(part, columns, visit, written)
            self.add_term(rows, term or self.builder.make_term(part, columns, visit), written)

    def _read_membership(self, part: Expression, columns: Columns, visit: Visit, written: Written) -> Expression | None:
        """As a whole condition, IN is the same as EXISTS. NOT IN is its opposite only where nothing is NULL."""
        test = part.operands[0] if is_call(part, exp.Not) else part
        if not is_call(test, exp.In) or not isinstance(query := test.operand("query"), Subquery):
            return None
        if len(query.query.heading.slots) != 1:
            return None
        item, outputs = self._open_subquery(query, columns, visit)
        tested, listed = self.builder.make_term(test.operands[0], columns, visit), outputs()[0]
        if test is not part and not (is_never_null(tested, self.terms) and is_never_null(listed, self.terms)):
            return None
        self.add_term(item, respell_call(make_call(exp.EQ, this=tested, expression=listed)), written)
        exists = self.terms.make("query", item, "exists")
        return exists if test is part else negate_term(exists)

    def add_term(self, rows: Item, term: Expression, written: Written) -> None:
        add_condition(rows, Condition(term, written), self.terms, windows=None)

    def _open_subquery(
        self, subquery: Subquery, columns: Columns, visit: Visit
    ) -> tuple[Item, Callable[[], list[Expression]]]:
        inner = visit._replace(depth=visit.depth + 1)
        relation = self.visit(
            subquery.query, inner, {slot: columns[slot] for slot in subquery.correlated if slot in columns}
        )
        item = self.make_item("query", f"depth {inner.depth}", Written(visit.build, subquery.at), "subquery")
        item.adopt(relation.rows)
        return item, lambda: [
            *(relation.columns[slot]("*") for slot in subquery.query.heading.slots),
            *relation.order(),
        ]

    def _make_subquery(self, subquery: Subquery, columns: Columns, visit: Visit) -> Expression:
        item, outputs = self._open_subquery(subquery, columns, visit)
        return (
            self.terms.make("query", item, "exists")
            if subquery.is_exists
            else self.terms.make("query", item, "", outputs())
        )

    def _visit_grouping(self, node: plan.Aggregate | plan.Distinct, relation: Relation, visit: Visit) -> Relation:
        below = _apply_exclusions(relation.columns, visit)
        sets = node.sets if isinstance(node, plan.Aggregate) else ()
        label = "GROUP BY" if isinstance(node, plan.Aggregate) else "DISTINCT"
        written = Written(visit.build, node.at, sets or node.keys)
        name = "grouping sets" if sets else "" if node.keys else "total"
        rows, item = self.wrap(relation.rows, "opaque" if name else "group", name, written, label if node.keys else "")
        item.arguments = [self.builder.make_term(each, below, visit) for each in sets or node.keys]
        if visit.proof and (grouping := visit.proof.operators.groupings.get(node.number)):
            item.determines = partial(_determines, grouping)
        columns = (
            {slot: self.builder.make_function_of(getter, item) for slot, getter in below.items()} if sets else {**below}
        )
        if isinstance(node, plan.Aggregate):
            columns |= {slot: self.builder.define(each, below, visit, item) for slot, each in node.definitions}
        return Relation(rows, columns)

    def _visit_opaque(self, node: plan.Opaque, relation: Relation, visit: Visit) -> Relation:
        arguments, columns = [argument for _, argument in node.arguments], relation.columns
        rows, item = self.wrap(relation.rows, "opaque", node.name, Written(visit.build, node.at, (*arguments,)))
        columns |= {slot: self.builder.define(each, columns, visit, item) for slot, each in node.definitions}
        item.arguments = [self.builder.make_term(each, columns, visit) for each in arguments]
        if node.name != "pivot":
            # What a table function or an UNPIVOT makes also decides how many rows there are.
            item.arguments += [columns[slot]("*") for slot, each in node.definitions if not is_call(each, exp.Dot)]
        return Relation(rows, columns)


def _get_named(find: Getter, name: str, _: str) -> Expression:
    return find(name)


def _apply_exclusions(columns: Columns, visit: Visit) -> Columns:
    excluded = ((slot, names) for slot, names in visit.excluded.items() if slot in columns)
    return columns | {slot: partial(_get_without, columns[slot], names) for slot, names in excluded}


def _get_without(find: Getter, excluded: Sequence[str], name: str) -> Expression:
    """The unknown columns as a whole are other ones after an EXCLUDE."""
    return make_call(exp.Tuple, expressions=[find(name), *map(Word, excluded)]) if name == "*" else find(name)


def _determines(grouping: Grouping, given: Iterable[int], wanted: int | None) -> bool:
    rows, keys = grouping
    attributes = [keys[position] for position in given]
    return rows.prove_key(attributes) is not None if wanted is None else keys[wanted] in rows.find_closure(attributes)
