"""PIVOT and UNPIVOT, in the standard form and in DuckDB's, and MATCH_RECOGNIZE. Each reshapes the tables in scope."""

from sqlglot import exp

from dbt_covenant.sql.binding import stars
from dbt_covenant.sql.binding.binder import offset_of
from dbt_covenant.sql.binding.expressions import bind_expression
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.plan import Choice, Column, Constant, Expression, Heading, Opaque, Operator, Word
from dbt_covenant.sql.schema import Use

_Arguments = list[tuple[Use, Expression]]


def bind_pivot(rows: Operator, node: exp.Pivot, scope: Scope) -> tuple[Operator, Heading]:
    name = "unpivot" if node.args.get("unpivot") else "pivot"
    arguments, heading = _bind_unpivot(node, scope) if name == "unpivot" else _bind_pivot(node, scope)
    return Opaque(rows, name, tuple(arguments), scope.take_pending(), offset_of(node)), heading


def bind_match(rows: Operator, node: exp.MatchRecognize, scope: Scope) -> tuple[Operator, Heading]:
    args, before = node.args, scope.heading
    # A variable of the pattern stands for some of the rows.
    for column in node.find_all(exp.Column):
        scope.tables.setdefault(column.table.lower(), before)
    keys, arguments = _bind_keys(args.get("partition_by") or [], scope)
    arguments += [
        ("order", bind_expression(key, scope)) for key in (args["order"].expressions if args.get("order") else ())
    ]
    arguments += [("filter", bind_expression(each, scope)) for each in args.get("define") or ()]
    arguments += [("mention", Word(node.text(key))) for key in ("pattern", "rows", "after")]
    measures = [each.this for each in args.get("measures") or ()]
    calls = [make_call(exp.MatchRecognizeMeasure, this=bind_expression(each.unalias(), scope)) for each in measures]
    made = [Column(each.alias.lower(), scope.define(call)) for each, call in zip(measures, calls, strict=True)]
    keeps_rows = node.text("rows").upper().startswith("ALL")
    heading = Heading((*before.columns, *made), before.unknown) if keeps_rows else Heading((*keys, *made))
    return Opaque(rows, "match_recognize", tuple(arguments), scope.take_pending(), offset_of(node)), heading


def _bind_keys(keys: list[exp.Expr], scope: Scope) -> tuple[list[Column], _Arguments]:
    columns = [Column(key.alias_or_name.lower(), scope.define(bind_expression(key.unalias(), scope))) for key in keys]
    pairs = zip(columns, keys, strict=True)
    return columns, [("group", scope.refer(column.slot, offset_of(key))) for column, key in pairs]


def _bind_pivot(node: exp.Pivot, scope: Scope) -> tuple[_Arguments, Heading]:
    is_standard = node.this is None
    keys = node.args.get("fields") or [] if is_standard else node.expressions
    measures = node.expressions if is_standard else node.args.get("using") or []
    tests = [_bind_pivot_test(key, scope) for key in keys]
    values = [bind_expression(measure, scope) for measure in measures]
    if group := node.args.get("group"):
        kept, arguments = _bind_keys(group.expressions, scope)
    else:
        # Every other column is a key of the groups, whether or not anything selects it.
        used = {column.name.lower() for part in (*keys, *measures) for column in part.find_all(exp.Column)}
        kept = [column for column in scope.columns if column.name not in used]
        arguments = [("group", ref) for ref in scope.refer_to_all(Heading(tuple(kept)), offset_of(node))]
    made = scope.define_unknown(make_call(exp.Anonymous, this="pivot", expressions=[*values, *tests]))
    return [*(("branch", test) for test in tests), *arguments], Heading(tuple(kept), (made,))


def _bind_pivot_test(key: exp.Expr, scope: Scope) -> Expression:
    if not isinstance(key, exp.In) or key.args.get("field") or key.find(exp.PivotAny):
        return bind_expression(key.this if isinstance(key, exp.In) else key, scope)
    test = key.copy()
    for item in test.expressions:
        named = item.this if isinstance(item, exp.Alias) else item
        if isinstance(named, exp.Column):
            # T-SQL and DuckDB write the values as names.
            named = exp.Literal.string(named.name).update_positions(named.this)
        item.replace(named)
    return bind_expression(test, scope)


def _bind_unpivot(node: exp.Pivot, scope: Scope) -> tuple[_Arguments, Heading]:
    if node.this is None and (fields := node.args.get("fields")):
        label, names, items = fields[0].this, node.expressions, fields[0].expressions
    else:
        into = node.args.get("into") or exp.UnpivotColumns(this=exp.column("name"), expressions=[exp.column("value")])
        label, names, items = into.this, into.expressions, node.expressions
    names = [name for each in names for name in (each.expressions if isinstance(each, exp.Tuple) else [each])]
    made_rows = [row for item in items for row in _bind_unpivoted(item.unalias(), scope)]
    used = [name for row in made_rows for name, _ in row]
    labels = make_call(exp.Anonymous, this="unpivot", expressions=[Constant("string", name) for name in used])
    made = [Column(label.name.lower() if label else "name", scope.define(labels))]
    for index, name in enumerate(names):
        values = tuple(row[index][1] for row in made_rows if index < len(row))
        made.append(Column(name.name.lower(), scope.define(Choice(values, at=offset_of(name)) if values else labels)))
    kept = [column for column in scope.columns if column.name not in used]
    return [], Heading((*kept, *made), tuple(scope.unknown))


def _bind_unpivoted(item: exp.Expr, scope: Scope) -> list[list[tuple[str, Expression]]]:
    """The rows that one entry of the list turns a row into: for each, the names and the values of what it takes."""
    if stars.is_star(item):
        columns = stars.expand_star(item, scope, bind_expression).columns
        refs = scope.refer_to_all(Heading(columns), offset_of(item))
        return [[(column.name, ref)] for column, ref in zip(columns, refs, strict=True)]
    parts = item.expressions if isinstance(item, exp.Tuple) else [item.unnest()]
    parts = [exp.Column(this=part.copy()) if isinstance(part, exp.Identifier) else part for part in parts]
    return [[((part.find(exp.Column) or part).name.lower(), bind_expression(part, scope)) for part in parts]]
