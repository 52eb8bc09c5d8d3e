"""The FROM clause: tables, subqueries and table functions, and the joins between them."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_covenant.markers import PARAMETER
from dbt_covenant.sql.binding.binder import offset_of, table_key
from dbt_covenant.sql.binding.expressions import bind_expression
from dbt_covenant.sql.binding.pivots import bind_match, bind_pivot
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.plan import (
    ONE_ROW,
    Choice,
    Column,
    Expression,
    Heading,
    Join,
    JoinKind,
    Opaque,
    Operator,
    QueryBlock,
    Ref,
    StepScan,
    TableScan,
    Unbound,
    Word,
)

_TABLES_FROM_TEXT = {"query", "query_table", "identifier", "openquery", "dblink", "external_query"}
# The clauses of a table that choose among its rows: a sample, or a time to travel to.
_ROW_CHOICES = ("sample", "version", "when", "system_time", "changes", "partition")
_JOIN_KINDS: dict[str, JoinKind] = {"LEFT": "left", "RIGHT": "right", "FULL": "full", "SEMI": "semi", "ANTI": "anti"}

# An operator, and the columns that it shows.
Source = tuple[Operator, Heading]


def bind_source(node: exp.Expr, scope: Scope) -> Operator:
    """Put a table in scope, with whatever is joined to it inside brackets."""
    if isinstance(node, exp.Subquery) and not node.alias and _is_bracketed_join(node):
        rows = bind_source(node.this, scope)
    else:
        (rows, heading), names = _bind_table(node, scope)
        scope.add_table(heading, *names)
    for joined in (*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())):
        rows = bind_join(rows, joined, scope)
    return rows


def bind_join(left_rows: Operator, node: exp.Expr, scope: Scope) -> Operator:
    """Join a table to those in scope. `node` is a JOIN, a LATERAL VIEW or just a table."""
    binder, left, join = scope.binder, scope.heading, node if isinstance(node, exp.Join) else exp.Join()
    table, first_right, mark = join.this or node, binder.next_slot, len(binder.slots_read)
    right_rows = bind_source(table, scope)
    is_lateral = any(slot < first_right for slot in binder.slots_read[mark:])
    right = Heading(tuple(scope.columns[len(left.columns) :]), tuple(scope.unknown[len(left.unknown) :]))
    is_outer = table.args.get("cross_apply") is False or table.args.get("outer")
    kind = "left" if is_outer else _JOIN_KINDS.get(join.kind) or _JOIN_KINDS.get(join.side, "inner")

    keys = _bind_shared_keys(join, left, right, scope)
    conditions: list[Expression] = [make_call(exp.EQ, this=one, expression=other) for one, other in keys.values()]
    conditions += [bind_expression(join.args[key], scope) for key in ("on", "match_condition") if join.args.get(key)]
    is_plain = join.method == "NATURAL" and not (left.is_open or right.is_open)
    method = "" if is_plain else join.method.lower()
    name = table_key(table)[1] if isinstance(table, exp.Table) and table.name else table.alias.lower()
    at, number = offset_of(table), binder.new_slot()
    rows: Operator = Join(left_rows, right_rows, kind, tuple(conditions), method, is_lateral, name, at, number)

    if kind in ("semi", "anti"):
        scope.show(*left)
    elif keys:
        merged = {name: Column(name, scope.define(_merge_keys(*pair, kind))) for name, pair in keys.items()}
        columns = [merged.pop(column.name, column) for column in left.columns]
        scope.show(
            [*columns, *merged.values(), *(each for each in right.columns if each.name not in keys)], scope.unknown
        )
    rows = scope.project_pending(rows)
    for pivot in join.args.get("pivots") or ():
        rows, heading = bind_pivot(rows, pivot, scope)
        scope.replace_tables(heading, pivot.alias.lower())
    return rows


def rename_columns(source: Source, names: Sequence[str], scope: Scope, node: exp.Expr) -> Source:
    """A table under a list of column names. Which column gets a name depends on all that stand before it."""
    if not names:
        return source
    (rows, heading), inner, at = source, scope.inner(), offset_of(node)
    is_lenient = isinstance(node, exp.CTE) and scope.semantics.lenient_cte_names
    if heading.is_open or (len(names) >= len(heading.columns) and not is_lenient):
        inner.mentions += inner.refer_to_all(heading, at)
    known = () if heading.is_open else heading.columns
    columns = [Column(name.lower(), old.slot, by_position=True) for name, old in zip(names, known, strict=False)]
    for position in range(len(columns), len(names)):
        any_column = inner.refer_to_all(heading, at) if heading.is_open else []
        nth = make_call(exp.PositionalColumn, this=Word(str(position + 1), at), expressions=any_column)
        columns.append(Column(names[position].lower(), inner.define(nth)))
    renamed = Heading((*columns, *known[len(columns) :]), () if heading.is_open else heading.unknown)
    return inner.close(rows, renamed, at), renamed


def choose_rows(rows: Operator, node: exp.Expr, clauses: Sequence[str], scope: Scope) -> Operator:
    """Note each clause that changes the rows in a way that the plan has no operator for."""
    for key in clauses:
        if clause := node.args.get(key):
            parts = clause if isinstance(clause, list) else [clause]
            text = " ".join(
                each.sql(scope.binder.dialect) if isinstance(each, exp.Expr) else str(each) for each in parts
            )
            rows = Opaque(rows, key, (("filter", Word(text.strip())),), at=offset_of(node))
    return rows


def _is_bracketed_join(node: exp.Subquery) -> bool:
    inner = node.this
    while isinstance(inner, exp.Subquery) and not (inner.args.get("joins") or inner.alias):
        inner = inner.this
    return isinstance(inner, exp.Table | exp.Subquery)


def _bind_table(node: exp.Expr, scope: Scope) -> tuple[Source, list[str]]:
    """A table, and the names that it goes by."""
    names = [node.alias.lower()] if node.alias else []
    if (literal := _find_quoted_name(node)) is not None:
        parts = [exp.Identifier(this=part.strip('"`')).update_positions(literal) for part in literal.name.split(".")]
        node = exp.Table(this=parts[-1], db=next(reversed(parts[:-1]), None), alias=node.args.get("alias"))
    if isinstance(node, exp.Table) and _is_named(node):
        schema, name = table_key(node)
        source, names = _bind_named(node, scope), names or [name, f"{schema}.{name}"]
    elif isinstance(node, exp.MatchRecognize):
        inner = scope.inner(sees_tables=False)
        source = _enclose(bind_match(bind_source(node.this, inner), node, inner), inner, node)
    elif isinstance(node, exp.Subquery) and _is_bracketed_join(node):
        inner = scope.inner()
        source = _enclose((bind_source(node.this, inner), inner.heading), inner, node)
    elif isinstance(node, exp.Subquery | exp.Values) or isinstance(node.this, exp.Subquery):
        sees_left = isinstance(node, exp.Lateral | exp.Values) or scope.semantics.implicit_lateral
        body = node if isinstance(node, exp.Values) else node.this
        query = scope.bind_query(body, scope.inner(sees_left))
        source = query, query.heading
        if not names and isinstance(node, exp.Lateral):
            names, source = [body.alias.lower()], rename_columns(source, body.alias_column_names, scope, body)
    else:
        return _bind_function(node, scope), names or [node.this.name.lower() if isinstance(node.this, exp.Expr) else ""]
    source = choose_rows(source[0], node, _ROW_CHOICES, scope), source[1]
    source = rename_columns(source, node.alias_column_names, scope, node)
    for pivot in node.args.get("pivots") or ():
        inner = scope.inner()
        inner.add_table(source[1], *names)
        source = _enclose(bind_pivot(source[0], pivot, inner), inner, pivot)
        source = rename_columns(source, pivot.alias_column_names, scope, pivot)
        names = [pivot.alias.lower()] if pivot.alias else names
    return source, names


def _enclose(source: Source, scope: Scope, node: exp.Expr) -> tuple[QueryBlock, Heading]:
    return scope.close(*source, offset_of(node)), source[1]


def _is_named(node: exp.Table) -> bool:
    return isinstance(node.this, exp.Identifier) or (isinstance(node.this, exp.Dot) and not node.this.find(exp.Func))


def _find_quoted_name(node: exp.Expr) -> exp.Expr | None:
    """The text in IDENTIFIER('schema.table') and its like."""
    inner = node.this
    if isinstance(inner, exp.Anonymous) and inner.name.lower() in ("identifier", "query_table"):
        inner = next(iter(inner.expressions), None)
    elif isinstance(inner, exp.DynamicIdentifier):
        inner = inner.this
    elif not isinstance(node, exp.TableFromRows):
        return None
    return inner if isinstance(inner, exp.Literal) and inner.is_string else None


def _bind_named(node: exp.Table, scope: Scope) -> Source:
    binder, key, at = scope.binder, table_key(node), offset_of(node)
    binder.bound_tables.add(at)
    if step := (None if node.db else scope.find_cte(key[1])) or binder.created.get(key):
        binder.steps_read.append(step.number)
        slots, heading = binder.new_heading(step.schema)
        return StepScan(step.number, key[1], slots, step.is_recursive, at), heading
    if len(node.parts) > 1 and scope.semantics.arrays_as_tables and scope.find_table(node.parts[0].name.lower()):
        array = bind_expression(exp.Column(this=node.parts[1].copy(), table=node.parts[0].copy()), scope)
        return _make_function("unnest", [array], [], is_open=True, scope=scope, at=at)
    if PARAMETER in key[1]:
        binder.unbound.append(Unbound("the name of a table is a parameter", at))
    schema = binder.find_schema(key)
    slots, heading = binder.new_heading(schema)
    return TableScan(key, schema, slots, at), heading


def _bind_function(node: exp.Expr, scope: Scope) -> Source:
    """A table function, such as UNNEST or FLATTEN, which may read the tables to its left."""
    call = node.this if isinstance(node.this, exp.Expr) else None
    arguments = (
        node.expressions if isinstance(node, exp.Unnest) else [call] if call else node.args.get("rows_from") or []
    )
    name = "identifier" if isinstance(call, exp.DynamicIdentifier) else node.name.lower()
    if isinstance(call, exp.Anonymous):
        name = call.name.lower()
    if name in _TABLES_FROM_TEXT:
        scope.binder.unbound.append(Unbound(f"{name}() takes its table from text", offset_of(node)))
    names = [name.lower() for name in node.alias_column_names]
    if isinstance(position := node.args.get("offset"), exp.Identifier):
        names.append(position.name.lower())
    if isinstance(call, exp.Explode):
        names = names or [*scope.semantics.flatten_columns]
    bound = [bind_expression(argument, scope) for argument in arguments]
    is_open = not names or scope.semantics.unnest_shows_members
    return _make_function(name or (call or node).key, bound, names, is_open, scope, offset_of(node))


def _make_function(
    name: str, arguments: list[Expression], names: list[str], is_open: bool, scope: Scope, at: int
) -> Source:
    inner = scope.inner()
    results = [inner.refer(inner.define(argument), argument.at) for argument in arguments]

    def part(member: str) -> Expression:
        return make_call(exp.Dot, this=make_call(exp.Unnest, expressions=results), expression=Word(member, at))

    columns = tuple(Column(each, inner.define(part(f"column_{n}"))) for n, each in enumerate(names, 1))
    heading = Heading(columns, (inner.define_unknown(part("*")),) if is_open else ())
    return Opaque(ONE_ROW, name, (), inner.take_pending(), at), heading


def _bind_shared_keys(
    node: exp.Join, left: Heading, right: Heading, scope: Scope
) -> dict[str, tuple[Expression, Expression]]:
    """The columns that USING or NATURAL pairs."""
    places = {each.name.lower(): offset_of(each) for each in node.args.get("using") or ()}
    if node.method == "NATURAL":
        at = offset_of(node)
        places = {column.name: at for column in left.columns if right.column(column.name)}
        for one, other in ((left, right), (right, left)):
            scope.mentions += [Ref(column.slot, at, "maybe") for column in one.columns if other.is_open]
    return {
        name: (scope.refer_by_name(left, name, at), scope.refer_by_name(right, name, at)) for name, at in places.items()
    }


def _merge_keys(left: Expression, right: Expression, kind: JoinKind) -> Expression:
    if kind == "full":
        return make_call(exp.Coalesce, this=left, expressions=[right])
    return Choice((left, right), are_equal=True, at=left.at) if kind == "inner" else right if kind == "right" else left
