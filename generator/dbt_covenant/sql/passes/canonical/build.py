"""From plans to the canonical form. Each use of a CTE or of a model gets items of its own."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.markers import TableKey
from dbt_covenant.sql import plan
from dbt_covenant.sql.behaviour import find_multiplying_calls
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.calls import conjuncts, is_call, make_call
from dbt_covenant.sql.passes.canonical.columns import Columns, Getter, TermBuilder, Visit
from dbt_covenant.sql.passes.canonical.form import Condition, Form, Item, ItemKind, Terms, Written
from dbt_covenant.sql.passes.canonical.respell import negate_term, respell_call
from dbt_covenant.sql.passes.canonical.simplify import add_condition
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


class Relation(NamedTuple):
    rows: Item
    columns: Columns
    # It matters only to a LIMIT, or to a function that makes a list of the rows.
    order: Callable[[], list[Expression]] = list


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

    def _new_item(self, kind: ItemKind, name: str = "", written: Written | None = None, label: str = "") -> Item:
        self._count += 1
        if self._count > MAX_ITEMS:
            raise TooManyItems
        return Item(kind, name, written, label=label or name)

    def _wrap(
        self, rows: Item, kind: ItemKind, name: str, written: Written | None, label: str = ""
    ) -> tuple[Item, Item]:
        """New rows, whose one item holds the old ones."""
        item, outer = self._new_item(kind, name, written, label), Item("rows")
        item.adopt(rows)
        outer.add(item)
        return outer, item

    def _open_source(self, source: TableSource, written: Written | None, depth: int) -> tuple[Item, Getter]:
        if not source.builds:
            rows, table = self._wrap(Item("rows"), "table", source.name, written, source.name.rpartition(".")[2])
            return rows, partial(self.terms.make, "column", table)
        opened = [self._open_build(build, depth) for build in source.builds]
        if len(opened) == 1 and not source.history:
            return opened[0]
        rows, union = self._wrap(Item("rows"), "union", source.history, Written(source.builds[0], 0), source.history)
        for index, (branch, _) in enumerate(opened):
            union.add(self._wrap(branch, "branch", f"build {index}", Written(source.builds[index], 0))[1])
        find_column = cache(lambda name: self.builder.pick(union, [find(name) for _, find in opened]))
        union.arguments = [find_column(name) for name in source.unique_key]
        return rows, find_column

    def _open_build(self, build: Build, depth: int) -> tuple[Item, Getter]:
        visit = Visit(build, self.find_proof(build), {step.number: (step, {}) for step in build.plan.steps}, depth)
        relation, heading = self._visit(build.result, visit, {}), build.result.heading
        slots = {column.name: column.slot for column in reversed(heading.columns)}
        owners = [relation.columns[each.slot] for each in heading.unknown]
        return (
            relation.rows,
            lambda name: (
                relation.columns[slots[name]]("*") if name in slots else self.builder.find_unlisted(name, owners)
            ),
        )

    def _visit(self, node: Operator, visit: Visit, outer: Columns) -> Relation:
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
            visit.steps.update({step.number: (step, outer) for step in node.steps})
            relation = self._visit(node.input, visit, outer)
            return relation._replace(columns=outer | {slot: relation.columns[slot] for slot in node.heading.slots})
        if isinstance(node, plan.Join):
            return self._visit_join(node, visit, outer)
        if isinstance(node, plan.Values | plan.SetOperation):
            return self._visit_stack(node, visit, outer)
        relation = self._visit(node.input, visit, outer)
        rows, columns, order = relation

        def make_terms(expressions: Sequence[Expression]) -> list[Expression]:
            return [self.builder.make_term(each, columns, visit) for each in expressions]

        if isinstance(node, plan.Filter):
            self._add_conditions(rows, [node.condition], columns, visit)
            return relation
        if isinstance(node, plan.Sort):
            return relation._replace(order=partial(make_terms, node.keys))
        if isinstance(node, plan.Projection):
            columns |= {slot: self.builder.define(each, columns, visit) for slot, each in node.definitions}
            if calls := [call for _, each in node.definitions for call in find_multiplying_calls(each)]:
                rows, item = self._wrap(rows, "opaque", "unnest", Written(visit.build, calls[0].at, (*calls,)))
                item.arguments = make_terms(calls)
            return Relation(rows, columns, order)
        if isinstance(node, plan.Window):
            rows, item = self._wrap(rows, "window", "", Written(visit.build, node.definitions[0].expression.at))
            columns |= {slot: self.builder.define(each, columns, visit, item) for slot, each in node.definitions}
            return Relation(rows, columns)
        if isinstance(node, plan.Aggregate) or (isinstance(node, plan.Distinct) and not node.is_on):
            return self._visit_grouping(node, relation, visit)
        if isinstance(node, plan.Opaque):
            return self._visit_opaque(node, relation, visit)
        name, parts = ("limit", node.clauses) if isinstance(node, plan.Limit) else ("distinct on", node.keys)
        rows, item = self._wrap(rows, "opaque", name, Written(visit.build, node.at, parts))
        item.arguments = [*make_terms(parts), Word("order by"), *order()]
        return Relation(rows, columns, order)

    def _visit_step_scan(self, scan: plan.StepScan, visit: Visit, outer: Columns) -> Relation:
        step, seen = visit.steps[scan.step]
        rows, columns, order = self._visit(step.query, visit._replace(steps={**visit.steps}), seen)
        getters = [columns[slot] for slot in step.query.heading.slots]
        if scan.is_recursive:
            rows, item = self._wrap(
                rows, "opaque", "recursive", Written(visit.build, scan.at), f"recursive {scan.name}"
            )
            # Any column may decide when the recursion ends, and each round takes them by position.
            item.arguments = [getter("*") for getter in getters]
            getters = [partial(self._get_numbered, item, position) for position in range(len(getters))]
        return Relation(rows, outer | dict(zip(scan.slots, getters, strict=True)), order)

    def _get_numbered(self, item: Item, position: int, name: str) -> Expression:
        return self.terms.make("over", item, f"{position} {name}")

    def _add_conditions(self, rows: Item, conditions: Sequence[Expression], columns: Columns, visit: Visit) -> None:
        for part in (part for condition in conditions for part in conjuncts(condition)):
            written, query = (
                Written(visit.build, part.at, (part,)),
                part.operand("query") if is_call(part, exp.In) else None,
            )
            if isinstance(query, Subquery) and isinstance(part, plan.Call) and len(query.query.heading.slots) == 1:
                # As a whole condition, IN is the same as EXISTS.
                item, outputs = self._open_subquery(query, columns, visit)
                tested = self.builder.make_term(part.operands[0], columns, visit)
                self._add_term(item, respell_call(make_call(exp.EQ, this=tested, expression=outputs()[0])), written)
                term: Expression = self.terms.make("query", item, "exists")
            else:
                term = self.builder.make_term(part, columns, visit)
            self._add_term(rows, term, written)

    def _add_term(self, rows: Item, term: Expression, written: Written) -> None:
        add_condition(rows, Condition(term, written), self.terms, windows=None)

    def _open_subquery(
        self, subquery: Subquery, columns: Columns, visit: Visit
    ) -> tuple[Item, Callable[[], list[Expression]]]:
        inner = visit._replace(depth=visit.depth + 1)
        relation = self._visit(
            subquery.query, inner, {slot: columns[slot] for slot in subquery.correlated if slot in columns}
        )
        item = self._new_item("query", f"depth {inner.depth}", Written(visit.build, subquery.at), "subquery")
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

    def _visit_join(self, join: plan.Join, visit: Visit, outer: Columns) -> Relation:
        is_test, written = join.kind in ("semi", "anti"), Written(visit.build, join.at)
        left = self._visit(join.left, visit, outer)
        seen = left.columns if join.is_lateral else outer
        right = self._visit(join.right, visit._replace(depth=visit.depth + is_test), {**seen})
        columns, label = right.columns | left.columns, join.name or "a subquery"
        own = [
            {slot: columns[slot] for slot in side.columns.keys() - known.keys()}
            for side, known in ((left, outer), (right, seen))
        ]
        facts = visit.proof.operators.joins.get(join.number) if visit.proof else None
        is_certain = bool(facts and facts.is_lookup and facts.always_matches)
        if join.kind == "full" or join.method:
            rows, item = self._wrap(Item("rows"), "opaque", f"{join.method} {join.kind} join".strip(), written)
            for index, side in enumerate((left, right)):
                item.add(branch := self._wrap(side.rows, "branch", f"side {index}" if join.method else "", written)[1])
                own[index] = self.builder.pad(own[index], branch)
            item.arguments = [self.builder.make_term(each, columns, visit) for each in join.conditions]
            item.written = written._replace(expressions=join.conditions)
            return Relation(rows, outer | own[0] | own[1])
        if is_test:
            item = self._new_item("query", f"depth {visit.depth + 1}", written, label)
            item.adopt(right.rows)
            self._add_conditions(item, join.conditions, columns, visit._replace(depth=visit.depth + 1))
            term = self.terms.make("query", item, "exists")
            self._add_term(
                left.rows,
                term if join.kind == "semi" else negate_term(term),
                written._replace(expressions=join.conditions),
            )
            return Relation(left.rows, left.columns)
        if join.kind == "inner" and not is_certain:
            left.rows.adopt(right.rows)
            self._add_conditions(left.rows, join.conditions, columns, visit)
            return Relation(left.rows, columns)
        index, (kept, optional) = (0, (right, left)) if join.kind == "right" else (1, (left, right))
        item = self._wrap(optional.rows, "optional", "", written, label)[1]
        item.is_lookup, item.is_certain = bool(facts and facts.is_lookup and index), is_certain
        kept.rows.add(item)
        self._add_conditions(item, join.conditions, columns, visit)
        return Relation(kept.rows, columns | (own[index] if is_certain else self.builder.pad(own[index], item)))

    def _visit_grouping(self, node: plan.Aggregate | plan.Distinct, relation: Relation, visit: Visit) -> Relation:
        below, sets = relation.columns, node.sets if isinstance(node, plan.Aggregate) else ()
        label = "GROUP BY" if isinstance(node, plan.Aggregate) else "DISTINCT"
        written = Written(visit.build, node.at, sets or node.keys)
        name = "grouping sets" if sets else "" if node.keys else "total"
        rows, item = self._wrap(relation.rows, "opaque" if name else "group", name, written, label if node.keys else "")
        item.arguments = [self.builder.make_term(each, below, visit) for each in sets or node.keys]
        if visit.proof and (grouping := visit.proof.operators.groupings.get(node.number)):
            item.determines = partial(_determines, grouping)
        columns = {slot: self.builder.wrap(getter, item) for slot, getter in below.items()} if sets else {**below}
        if isinstance(node, plan.Aggregate):
            columns |= {slot: self.builder.define(each, below, visit, item) for slot, each in node.definitions}
        return Relation(rows, columns)

    def _visit_opaque(self, node: plan.Opaque, relation: Relation, visit: Visit) -> Relation:
        arguments, columns = [argument for _, argument in node.arguments], relation.columns
        rows, item = self._wrap(relation.rows, "opaque", node.name, Written(visit.build, node.at, (*arguments,)))
        columns |= {slot: self.builder.define(each, columns, visit, item) for slot, each in node.definitions}
        item.arguments = [self.builder.make_term(each, columns, visit) for each in arguments]
        if node.name != "pivot":
            # What a table function or an UNPIVOT makes also decides how many rows there are.
            item.arguments += [columns[slot]("*") for slot, each in node.definitions if not is_call(each, exp.Dot)]
        return Relation(rows, columns)

    def _visit_stack(self, node: plan.Values | plan.SetOperation, visit: Visit, outer: Columns) -> Relation:
        written, builder = Written(visit.build, node.at), self.builder
        if isinstance(node, plan.Values):
            slots, name = [*node.slots], ""
            branches = [
                (Item("rows"), written, [builder.define(each, outer, visit) for each in row]) for row in node.rows
            ]
            if len(branches) == 1:
                return Relation(branches[0][0], outer | dict(zip(slots, branches[0][2], strict=True)))
        else:
            unknown = [each.slot for query in node.branches for each in query.heading.unknown]
            slots, name, branches = (
                [*(slot for slot, _ in node.columns), *unknown],
                "" if node.kind == "union" else node.kind,
                [],
            )
            for index, query in enumerate(node.branches):
                rows, columns, _ = self._visit(query, visit, outer)
                getters = [builder.define(inputs[index], columns, visit) for _, inputs in node.columns]
                rest = partial(builder.find_unlisted, owners=[columns[each.slot] for each in query.heading.unknown])
                branches.append((rows, Written(visit.build, query.at), [*getters, *(rest for _ in unknown)]))
        is_guess = isinstance(node, plan.SetOperation) and node.alignment == "guess"
        rows, union = self._wrap(Item("rows"), "opaque" if name else "union", name, written)
        options = [
            builder.add_branch(union, *branch, name=f"side {min(index, 1)}" if name == "except" else "")
            for index, branch in enumerate(branches)
        ]
        picks = [cache(partial(_pick_column, builder, union, options, position)) for position in range(len(slots))]
        if name or is_guess:
            # These compare whole rows, or pair columns in a way that is not known.
            union.arguments = [pick("*") for pick in picks]
        if isinstance(node, plan.SetOperation) and node.is_distinct:
            label = f"DISTINCT {', '.join(name or '?' for name in node.branches[0].heading.schema.names) or '*'}"
            rows, group = self._wrap(rows, "group", "", written, label)
            group.arguments = [pick("*") for pick in picks]
        return Relation(rows, outer | dict(zip(slots, picks, strict=True)))


def _get_named(find: Getter, name: str, _: str) -> Expression:
    return find(name)


def _pick_column(
    builder: TermBuilder,
    union: Item,
    options: Sequence[Callable[[int, str], list[Expression]]],
    position: int,
    name: str,
) -> Expression:
    return builder.pick(union, [term for option in options for term in option(position, name)])


def _determines(grouping: Grouping, given: Iterable[int], wanted: int | None) -> bool:
    rows, keys = grouping
    attributes = [keys[position] for position in given]
    return rows.prove_key(attributes) is not None if wanted is None else keys[wanted] in rows.find_closure(attributes)
