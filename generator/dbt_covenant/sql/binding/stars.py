"""The columns that `*` and COLUMNS(...) stand for."""

from collections.abc import Callable

from sqlglot import exp

from dbt_covenant.markers import OPTIONAL
from dbt_covenant.sql.binding.binder import offset_of
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.functions import compile_regex
from dbt_covenant.sql.passes.values.expressions import can_hold
from dbt_covenant.sql.plan import Call, Column, Constant, Expression, Heading, Ref
from dbt_covenant.sql.scalars import like, strict

BindExpression = Callable[[exp.Expr, Scope], Expression]
_NAME_FILTERS = (exp.Like, exp.ILike, exp.SimilarTo, exp.RegexpFullMatch, exp.Glob)


def is_star(node: exp.Expr) -> bool:
    """Whether an item of a select list stands for columns as they are."""
    node = node.this if isinstance(node, exp.Not) else node
    if isinstance(node, _NAME_FILTERS):
        node = node.this
    return isinstance(node, exp.Star | exp.Columns) or (isinstance(node, exp.Column | exp.Dot) and node.is_star)


def expand_star(node: exp.Expr, scope: Scope, bind: BindExpression) -> Heading:
    """The columns are passed on and not yet read, except for those that a modifier names."""
    if isinstance(node, exp.Columns):
        return _expand_columns(node.this, scope, bind)
    if isinstance(node, (exp.Not, *_NAME_FILTERS)):
        test = node.copy()
        star = test.this.this if isinstance(test, exp.Not) else test.this
        star.replace(exp.column("name"))
        return _keep_matching(expand_star(star, scope, bind), "name", test, scope, bind)
    if isinstance(node, exp.Dot):
        return _expand_members(node.this, scope, bind)
    heading, star = scope.heading, node
    if isinstance(node, exp.Column):
        table = scope.find_table(f"{node.db}.{node.table}".lower()) or scope.find_table(node.table.lower())
        if table is None and node.table:
            qualifier = node.args["db"].copy() if node.db else None
            return _expand_members(exp.Column(this=node.args["table"].copy(), table=qualifier), scope, bind)
        heading, star = table or heading, node.this
        if table and table not in scope.tables.values():
            heading = _copy_outer_columns(table, scope, offset_of(node))
    heading = _mark_passed_on(heading, offset_of(node))
    return Heading(tuple(_apply_modifiers(star, heading, scope, bind)), heading.unknown)


def _copy_outer_columns(table: Heading, scope: Scope, at: int) -> Heading:
    """An enclosing query's columns get new slots, since an outer join may make only the copies NULL."""
    return Heading(
        tuple(Column(name, scope.define(scope.refer(slot, at, "star", name))) for name, slot, _, _ in table.columns),
        tuple(each._replace(slot=scope.define(scope.refer(each.slot, at, "star", "*"))) for each in table.unknown),
    )


def _mark_passed_on(heading: Heading, at: int) -> Heading:
    return Heading(tuple([Column(column.name, column.slot, at) for column in heading.columns]), heading.unknown)


def _expand_members(struct: exp.Expr, scope: Scope, bind: BindExpression) -> Heading:
    members = make_call(exp.Dot, this=bind(struct, scope), expression=Call(exp.Star))
    return Heading(unknown=(scope.define_unknown(members),))


def _apply_modifiers(star: exp.Expr, heading: Heading, scope: Scope, bind: BindExpression) -> list[Column]:
    def mention(node: exp.Expr) -> Expression:
        table = scope.find_table(node.table.lower()) if isinstance(node, exp.Column) and node.table else heading
        # Without such a table the name is a member of a struct, and the column itself stays.
        named = scope.refer_by_name(table, node.name.lower(), offset_of(node)) if table else bind(node, scope)
        scope.mentions.append(named)
        return named

    columns = [*heading.columns]
    for node in star.args.get("except_") or ():
        name = node.name.removeprefix(OPTIONAL).lower()
        gone = None if node.name.startswith(OPTIONAL) else mention(node)
        if isinstance(node, exp.Column) and node.table:
            columns = [column for column in columns if Ref(column.slot) != gone]
        else:
            columns = [column for column in columns if column.name != name]
    for node in _aliases_in(star, "replace"):
        mention(node.args["alias"])
        name = node.alias.lower()
        columns = _put_column(columns, name, Column(name, scope.define(bind(node.this, scope))))
    for node in _aliases_in(star, "rename"):
        name = node.this.name.lower()
        old = heading.column(name) if scope.semantics.lenient_rename else None
        slot = old.slot if old else scope.define(mention(node.this))
        columns = _put_column(columns, name, Column(node.alias.lower(), slot))
    if pattern := star.args.get("ilike"):
        columns = [column for column in columns if like(column.name, pattern.name, "", fold=True, classes=False)]
    return columns


def _aliases_in(star: exp.Expr, modifier: str) -> list[exp.Alias]:
    return [node for node in star.args.get(modifier) or () if isinstance(node, exp.Alias)]


def _put_column(columns: list[Column], name: str, new: Column) -> list[Column]:
    if all(column.name != name for column in columns):
        return [*columns, new]
    return [new if column.name == name else column for column in columns]


def _expand_columns(selector: exp.Expr, scope: Scope, bind: BindExpression) -> Heading:
    if is_star(selector):
        return expand_star(selector, scope, bind)
    if isinstance(selector, exp.Array):
        names = [
            exp.Column(this=exp.Identifier(this=item.name).update_positions(item)) for item in selector.expressions
        ]
        return Heading(tuple(Column(name.name.lower(), scope.define(bind(name, scope))) for name in names))
    heading = _mark_passed_on(scope.heading, offset_of(selector))
    if isinstance(selector, exp.Lambda) and selector.expressions:
        return _keep_matching(heading, selector.expressions[0].name.lower(), selector.this, scope, bind)
    matches = strict(lambda name: bool(compile_regex(selector.name).search(name)))
    kept = (column for column in heading.columns if not selector.is_string or matches(column.name))
    return Heading(tuple(kept), heading.unknown)


def _keep_matching(heading: Heading, parameter: str, test: exp.Expr, scope: Scope, bind: BindExpression) -> Heading:
    def passes(name: str) -> bool:
        with scope.with_parameters({parameter: Constant("string", name)}):
            return can_hold(bind(test, scope), scope.binder.dialect)

    return Heading(tuple(column for column in heading.columns if passes(column.name)), heading.unknown)
