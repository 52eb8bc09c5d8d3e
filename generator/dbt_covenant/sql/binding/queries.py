"""Queries of every form, with their CTEs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from sqlglot import exp

from dbt_covenant.sql.binding import stars
from dbt_covenant.sql.binding.binder import NamedStep, offset_of
from dbt_covenant.sql.binding.expressions import bind_expression
from dbt_covenant.sql.binding.pivots import bind_pivot
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.binding.select import bind_modifiers, bind_select
from dbt_covenant.sql.binding.sources import bind_source, rename_columns
from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.plan import (
    NULL,
    Column,
    Expression,
    Heading,
    Opaque,
    QueryBlock,
    Ref,
    SetOperation,
    Step,
    Unlisted,
    Values,
)

_SET_KINDS: dict[type[exp.Expr], Literal["intersect", "except"]] = {exp.Intersect: "intersect", exp.Except: "except"}


def bind_query(node: exp.Expr, outer: Scope) -> QueryBlock:
    return bind_with_ctes(node, outer, lambda scope: _bind_body(node, scope))


def bind_with_ctes(node: exp.Expr, outer: Scope, bind_body: Callable[[Scope], QueryBlock]) -> QueryBlock:
    """Bind a statement in a scope of its own, in which its CTEs are known."""
    if not (clause := node.args.get("with_")):
        return bind_body(outer.inner())
    ctes = _Ctes(clause, outer.inner())
    log = outer.binder.steps_read
    mark = len(log)
    query = bind_body(ctes.scope.inner())
    kept, read = [], set(log[mark:])
    for step, reads, is_query in reversed(ctes.bound):
        if step.number in read or not (is_query and outer.semantics.skips_unused_ctes):
            kept.append(step)
            read.update(reads)
    log[mark:] = read
    return replace(query, steps=(*reversed(kept), *query.steps))


class _Ctes:
    """Binds a WITH clause. A chain of any length takes no recursion, as each CTE is bound before its readers."""

    def __init__(self, clause: exp.With, scope: Scope) -> None:
        self.scope, self.is_recursive = scope, bool(clause.args.get("recursive"))
        # Each step, the steps that it reads, and whether it only reads.
        self.bound: list[tuple[Step, list[int], bool]] = []
        self.waiting = {index: cte for index, cte in enumerate(clause.expressions) if cte.this}
        for index in [*self.waiting]:
            self._bind(index)

    def _bind(self, index: int) -> None:
        if (cte := self.waiting.pop(index, None)) is None:
            return
        name, body = cte.alias.lower(), cte.this.unnest()
        if self.is_recursive:
            # With RECURSIVE a CTE may read later ones.
            named = _find_bare_names(body)
            for later in [number for number, each in self.waiting.items() if each.alias.lower() in named]:
                self._bind(later)
        may_recur = self.is_recursive or self.scope.semantics.recursive_without_keyword
        is_recursive = may_recur and isinstance(body, exp.Union) and name in _find_bare_names(body.expression)
        if is_recursive:
            # Inside its own body, the name stands for the rows that the recursion starts from.
            self._add_step(cte, body.this, is_recursive)
        self._add_step(cte, cte.this, is_recursive)

    def _add_step(self, cte: exp.CTE, body: exp.Expr, is_recursive: bool) -> None:
        binder, scope = self.scope.binder, self.scope
        mark = len(binder.steps_read)
        query = scope.bind_query(body, scope)
        renamed, heading = rename_columns((query, query.heading), cte.alias_column_names, scope, cte)
        step = binder.new_step(renamed if isinstance(renamed, QueryBlock) else query)
        self.bound.append((step, binder.steps_read[mark:], isinstance(body, exp.Query)))
        del binder.steps_read[mark:]
        scope.ctes[cte.alias.lower()] = NamedStep(step.number, heading.schema, is_recursive)


def _find_bare_names(node: exp.Expr) -> set[str]:
    return {table.name.lower() for table in node.find_all(exp.Table) if not table.db}


def _bind_body(node: exp.Expr, scope: Scope) -> QueryBlock:
    if isinstance(node, exp.Select):
        return bind_select(node, scope)
    if isinstance(node, exp.SetOperation):
        query = _bind_set_operation(node, scope)
    elif isinstance(node, exp.Values):
        query = _bind_values(node, scope)
    elif isinstance(node, exp.Subquery):
        query = scope.bind_query(node.this, scope)
    else:
        rows = bind_source(node.this if isinstance(node, exp.Pivot | exp.Summarize) and node.this else node, scope)
        if isinstance(node, exp.Pivot):
            rows, heading = bind_pivot(rows, node, scope)
        else:
            heading = stars.expand_star(exp.Star(), scope, bind_expression)
            rows = Opaque(rows, "summarize") if isinstance(node, exp.Summarize) else rows
        query = scope.close(rows, heading, offset_of(node))
    return bind_modifiers(query, node, scope.inner(sees_tables=False))


def _bind_set_operation(node: exp.SetOperation, scope: Scope) -> QueryBlock:
    def form_of(operation: exp.Expr) -> tuple[object, ...]:
        return type(operation), bool(operation.args.get("distinct")), bool(operation.args.get("by_name"))

    # A long union is a tree as deep as it is long.
    first, later = node.this, [node.expression]
    while form_of(first) == form_of(node) and not any(first.args.get(key) for key in ("with_", "limit", "order")):
        later.append(first.expression)
        first = first.this
    branches = tuple(scope.bind_query(branch, scope) for branch in (first, *reversed(later)))
    headings, by_name = [branch.heading for branch in branches], bool(node.args.get("by_name"))
    is_even = len({len(each.columns) for each in headings}) == 1 and not any(each.is_open for each in headings)
    if is_even and not by_name:
        names = [column.name for column in headings[0].columns]
        groups = [tuple(Ref(each.columns[index].slot) for each in headings) for index in range(len(names))]
        inputs: Sequence[tuple[Expression, ...]] = groups
    else:
        leading = headings if by_name or headings[0].is_open else headings[:1]
        names = [*dict.fromkeys(column.name for each in leading for column in each.columns)]
        inputs = [tuple(_find_in_branch(name, each, by_name) for each in headings) for name in names]
    slots, at = scope.binder.new_slots(len(names)), offset_of(node)
    rows = SetOperation(
        _SET_KINDS.get(type(node), "union"),
        bool(node.args.get("distinct")),
        branches,
        tuple(zip(slots, inputs, strict=True)),
        "name" if by_name else "position" if is_even else "guess",
        at,
    )
    unknown = dict.fromkeys(part for each in (headings if by_name else headings[:1]) for part in each.unknown)
    return scope.close(rows, Heading(tuple(map(Column, names, slots)), tuple(unknown)), at)


def _find_in_branch(name: str, heading: Heading, by_name: bool) -> Expression:
    if column := heading.column(name):
        return Ref(column.slot)
    return NULL if by_name and not heading.is_open else Unlisted(name, tuple(each.slot for each in heading.unknown))


def _bind_values(node: exp.Values, scope: Scope) -> QueryBlock:
    written = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    width = max(map(len, written), default=0)
    rows = tuple((*(bind_expression(item, scope) for item in row), *[NULL] * (width - len(row))) for row in written)
    slots, at = scope.binder.new_slots(width), offset_of(node)
    heading = Heading(tuple(Column(f"col{index}", slot) for index, slot in enumerate(slots)))
    named = node.find_ancestor(exp.CTE, exp.Subquery)
    if node.parent and not node.alias_column_names and not (named and named.alias_column_names):
        # Each engine has its own names for these columns.
        any_column = make_call(exp.Star, expressions=scope.refer_to_all(heading, at))
        heading = heading._replace(unknown=(scope.define_unknown(any_column),))
    return scope.close(Values(rows, slots, at), heading, at)
