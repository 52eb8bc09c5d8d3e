"""INSERT, UPDATE, DELETE and MERGE. What a statement writes is an output, as what a query gives is."""

from sqlglot import exp

from dbt_covenant.sql.binding import stars
from dbt_covenant.sql.binding.binder import offset_of
from dbt_covenant.sql.binding.expressions import bind_expression
from dbt_covenant.sql.binding.queries import bind_query, bind_with_ctes
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.binding.sources import bind_join, bind_source
from dbt_covenant.sql.plan import ONE_ROW, Column, Filter, Heading, Opaque, Operator, Projection, QueryBlock, Word

WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


def bind_query_or_write(node: exp.Expr, scope: Scope) -> QueryBlock:
    """PostgreSQL allows a write wherever a CTE stands."""
    if not isinstance(node, WRITES):
        return bind_query(node, scope)
    return bind_with_ctes(node, scope, lambda inner: bind_outputs(bind_write(node, inner), inner))


def bind_outputs(queries: list[tuple[QueryBlock, bool]], scope: Scope) -> QueryBlock:
    """One query whose steps are some others, each with whether it is an output. Its own columns are unknown."""
    steps = tuple(scope.binder.new_step(query, is_output) for query, is_output in queries)
    inner = scope.inner()
    heading = Heading(unknown=(inner.define_unknown(Word("*")),))
    return QueryBlock(Projection(ONE_ROW, inner.take_pending()), heading, steps)


def bind_write(node: exp.Expr, scope: Scope) -> list[tuple[QueryBlock, bool]]:
    """A query for the rows that a statement works on, and then an output for each thing that it does with them."""
    args = node.args
    if isinstance(node, exp.Insert):
        source = node.expression or args.get("source")
        return [(bind_query(source, scope), True)] if isinstance(source, exp.Expr) else []
    sources = [args["from_"].this] if args.get("from_") else args.get("using") or []
    rows: Operator = ONE_ROW
    for source in sources if isinstance(sources, list) else [sources]:
        rows = bind_source(source, scope) if rows is ONE_ROW else bind_join(rows, source, scope)
    incoming, target = scope.heading, node.this
    # T-SQL names the target by an alias from its FROM clause.
    if isinstance(target, exp.Table) and (target.db or target.alias or not scope.find_table(target.name.lower())):
        rows = bind_join(rows, target, scope)
        # A bare name that no table is known to have is taken to be the target's.
        own = scope.unknown[len(incoming.unknown) :]
        own = [each._replace(kind="generated") if each.kind == "unlisted" else each for each in own]
        scope.show(scope.columns, [*incoming.unknown, *own])
    if args.get("where"):
        rows = Filter(rows, bind_expression(args["where"].this, scope))
    names = [
        exp.Column(this=each.copy()) if isinstance(each, exp.Identifier) else each
        for each in args.get("using_cond") or ()
    ]
    if matches := [bind_expression(each, scope) for each in filter(None, [args.get("on"), *names])]:
        rows = Opaque(rows, "merge", tuple(("join", each) for each in matches))
    if isinstance(node, exp.Merge):
        actions = [_bind_merge_action(when, incoming, scope) for when in (args.get("whens") or exp.Whens()).expressions]
    else:
        actions = [_bind_assignments(node.expressions, None, scope)]
    if returning := args.get("returning"):
        actions.append(_bind_assignments(returning.expressions, None, scope))
    return [(scope.close(rows, Heading(), offset_of(node)), False), *((action, True) for action in actions)]


def _bind_merge_action(when: exp.When, incoming: Heading, scope: Scope) -> QueryBlock:
    action, condition = when.args.get("then"), when.args.get("condition")
    if not isinstance(action, exp.Insert | exp.Update):
        return _bind_assignments([], condition, scope)
    given = action.expression if isinstance(action, exp.Insert) else action.args.get("expressions")
    if not given or isinstance(given, exp.Star) or given == [exp.Star()]:
        return QueryBlock(_bind_assignments([], condition, scope).input, incoming, at=offset_of(when))
    return _bind_assignments(given if isinstance(given, list) else given.expressions, condition, scope)


def _bind_assignments(assignments: list[exp.Expr], condition: exp.Expr | None, scope: Scope) -> QueryBlock:
    """A query without tables of its own, so that its condition holds for this action alone."""
    rows = Filter(ONE_ROW, bind_expression(condition, scope)) if condition else ONE_ROW
    columns: list[Column] = []
    for each in assignments:
        if stars.is_star(each):
            columns += stars.expand_star(each, scope, bind_expression).columns
        else:
            is_assignment = isinstance(each, exp.EQ) and isinstance(each.parent, exp.Update)
            columns.append(Column("", scope.define(bind_expression(each.expression if is_assignment else each, scope))))
    at = offset_of(assignments[0]) if assignments else 0
    return QueryBlock(scope.project_pending(rows), Heading(tuple(columns)), at=at)
