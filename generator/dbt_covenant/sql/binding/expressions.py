"""Expressions. Most become a `Call` of the same shape as sqlglot's node, with their names bound."""

import enum
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from sqlglot import Dialect, exp

from dbt_covenant.sql.binding import stars
from dbt_covenant.sql.binding.binder import offset_of
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.calls import CONDITIONALS, PICKS_BY_NAME, WRAPPERS, connect, make_call
from dbt_covenant.sql.plan import Call, Constant, Expression, Subquery, Word

_CONDITIONAL_KEYWORD = re.compile(r"(?s:.*)\b(case|if|iff|iif|decode)\b", re.IGNORECASE)
_KEYWORD_DISTANCE = 400
_COLUMN_PARTS = ("this", "table", "db", "catalog")
_BUILT_IN_SCHEMAS = ("main", "pg_catalog", "system")
_WINDOW_PARTS = ("partition_by", "order", "spec")


def bind_expression(node: exp.Expr, scope: Scope) -> Expression:
    if handler := _HANDLERS.get(type(node)):
        return handler(node, scope)
    if isinstance(node, exp.Query | exp.Values):
        return bind_subquery(node, scope)
    if isinstance(node, (exp.AggFunc, exp.Anonymous, exp.Bracket, *WRAPPERS)) and (over := _find_rows_used(node)):
        return _bind_over_rows(node, scope, is_window=over == "window")
    return bind_call(node, scope)


def bind_subquery(node: exp.Expr, scope: Scope, is_exists: bool = False) -> Subquery:
    binder = scope.binder
    first_own, mark = binder.next_slot, len(binder.slots_read)
    query = scope.bind_query(node, scope)
    correlated = sorted({slot for slot in binder.slots_read[mark:] if slot < first_own})
    return Subquery(query, is_exists, tuple(correlated), query.at)


def bind_call(node: exp.Expr, scope: Scope, given: Mapping[str, Any] = {}) -> Call:
    """`given` replaces some arguments: by an expression that is bound already, by another node, or by None."""
    operands: list[Expression] = []
    roles: list[str] = []
    options: list[tuple[str, Any]] = []
    for role, value in ({**node.args, **given} if given else node.args).items():
        if isinstance(value, exp.Expr):
            operands.append(bind_expression(value, scope))
            roles.append(role)
        elif value is None or value is False or value == []:
            continue
        elif isinstance(value, list):
            options.append((role, ()))
            operands += [bind_expression(v, scope) if isinstance(v, exp.Expr) else Word(str(v)) for v in value]
            roles += [role] * len(value)
        elif isinstance(value, Expression):
            operands.append(value)
            roles.append(role)
        else:
            options.append((role, value if isinstance(value, str | int | enum.Enum) else str(value)))
    at = node.meta.get("start")
    if at is None:
        at = next((each.at for each in operands if each.at), 0)
        if isinstance(node, CONDITIONALS) and node.arg_key != "ifs":
            # sqlglot keeps no position for these, but their keyword stands just before their first name.
            at = at or offset_of(node)
            keyword = _CONDITIONAL_KEYWORD.match(scope.binder.text, max(at - _KEYWORD_DISTANCE, 0), at)
            at = keyword.start(1) if keyword else at
    return Call(type(node), tuple(operands), tuple(roles), tuple(options), at)


def _find_rows_used(node: exp.Expr) -> str | None:
    """`window` or `group` for a function of several rows. One element of an ARRAY_AGG counts as such a function."""
    is_element = isinstance(node, exp.Bracket)
    if is_element and any(isinstance(each, exp.Slice) for each in node.expressions):
        return None
    core, around = node.this if is_element else node, []
    while isinstance(core, (exp.Paren, *WRAPPERS)):
        around.append(type(core))
        core = core.this
    if is_element and not isinstance(core, exp.ArrayAgg):
        return None
    if exp.Window in around:
        return "window"
    is_pick = isinstance(core, exp.Anonymous) and core.name.lower() in PICKS_BY_NAME
    is_aggregate = is_pick or isinstance(core, exp.AggFunc) or exp.Filter in around or exp.WithinGroup in around
    return "group" if is_aggregate else None


def _bind_over_rows(node: exp.Expr, scope: Scope, is_window: bool) -> Expression:
    """An aggregate or a window function becomes a column of its own. Written twice, it is one column."""
    preference, scope.prefers_aliases = scope.prefers_aliases, scope.prefers_aliases and is_window
    call = _bind_with_clauses(node, scope)
    scope.prefers_aliases = preference
    if not scope.is_select:
        return call
    slots = scope.windows if is_window else scope.aggregates
    if (slot := slots.get(call)) is None:
        slot = slots[call] = scope.define(call)
    return scope.refer(slot, call.at)


def _bind_with_clauses(node: exp.Expr, scope: Scope) -> Expression:
    """The function inside OVER, FILTER and the like stays where it is, although it is an aggregate."""
    if isinstance(node, exp.Paren):
        return _bind_with_clauses(node.this, scope)
    if not isinstance(node, (exp.Bracket, *WRAPPERS)):
        return bind_call(node, scope) if isinstance(node, exp.Func) else bind_expression(node, scope)
    given: dict[str, Any] = {"this": _bind_with_clauses(node.this, scope)}
    if isinstance(node, exp.Window):
        given |= {"alias": None, "over": None, **_resolve_window(node, scope)}
    return bind_call(node, scope, given)


def _resolve_window(node: exp.Expr, scope: Scope) -> dict[str, Any]:
    """The parts of a window, with those of the named windows that it builds on."""
    parts, seen = {key: node.args.get(key) for key in _WINDOW_PARTS}, set()
    while (name := node.alias.lower()) in scope.named_windows and name not in seen:
        seen.add(name)
        node = scope.named_windows[name]
        parts = {key: part or node.args.get(key) for key, part in parts.items()}
    return parts


def _bind_column(node: exp.Column, scope: Scope) -> Expression:
    return _bind_star(node, scope) if isinstance(node.this, exp.Star) else scope.bind_column(node)


def _bind_star(node: exp.Expr, scope: Scope) -> Expression:
    """A star as a function's argument."""
    if isinstance(node.parent, exp.Count) and not isinstance(node, exp.Columns):
        return Call(exp.Star)
    scope.column_patterns += isinstance(node, exp.Columns)
    refs = scope.refer_to_all(stars.expand_star(node, scope, bind_expression), offset_of(node))
    return make_call(exp.Star, expressions=refs)


def _bind_position(node: exp.Expr, scope: Scope) -> Expression:
    is_position = isinstance(node, exp.PositionalColumn) or scope.semantics.dollar_positions
    if is_position and node.name.isdecimal():
        return scope.refer_by_position(scope.heading, int(node.name), offset_of(node))
    return bind_call(node, scope, {"this": Word(node.name, offset_of(node))})


def _bind_literal(node: exp.Expr, scope: Scope) -> Expression:
    is_number = isinstance(node, exp.Literal) and not node.is_string
    return Constant("number" if is_number else "string", str(node.this), node.meta.get("start", 0))


def _bind_word(node: exp.Expr, scope: Scope) -> Expression:
    return scope.parameters.get(node.name.lower()) or Word(node.name, node.meta.get("start", 0))


def _bind_dot(node: exp.Dot, scope: Scope) -> Expression:
    if node.is_star:
        return _bind_star(node, scope)
    call = node.expression
    if not isinstance(call, exp.Func):
        return bind_call(node, scope, {"expression": Word(call.name, offset_of(call))})
    subject = _find_subject(node.this, call, scope) if isinstance(call, exp.Anonymous) else None
    if subject is None:
        return bind_call(node, scope)
    arguments = [subject, *(argument.copy() for argument in call.iter_expressions())]
    try:
        rebuilt = exp.func(call.name, *arguments, dialect=scope.binder.dialect, copy=False)
    except (ValueError, LookupError, AttributeError):
        # sqlglot's builder for a function of this name takes other arguments.
        rebuilt = exp.Anonymous(this=call.name, expressions=arguments)
    return bind_expression(rebuilt, scope)


def _find_subject(node: exp.Expr, call: exp.Func, scope: Scope) -> exp.Expr | None:
    """The first argument in `status.upper()`. None where the names are a schema, as in `my_schema.clean(status)`."""
    parts = [*node.flatten()] if isinstance(node, exp.Dot) else [node]
    if not all(isinstance(part, exp.Identifier) for part in parts):
        return node.copy()
    first = parts[0].name.lower()
    is_column = first in scope.by_name or first in scope.parameters or (len(parts) > 1 and scope.find_table(first))
    if not is_column and scope.semantics.dot_calls and first not in _BUILT_IN_SCHEMAS:
        # Nobody keeps a function of their own under the name of a built-in one.
        parser = Dialect.get_or_raise(scope.binder.dialect).parser_class
        is_column = call.name.upper() in parser.FUNCTIONS or call.name.upper() in parser.FUNCTION_PARSERS
        if not is_column and not call.expressions and len(parts) == 1:
            scope.mentions.append(replace(scope.refer_by_name(scope.heading, first, offset_of(node)), how="maybe"))
    if not is_column or len(parts) > len(_COLUMN_PARTS):
        return None
    return exp.Column(**dict(zip(_COLUMN_PARTS, (part.copy() for part in reversed(parts)), strict=False)))


def _bind_lambda(node: exp.Expr, scope: Scope) -> Expression:
    """Also a list comprehension, whose list is bound outside its parameters."""
    given: dict[str, Any] = {}
    if isinstance(node, exp.Lambda):
        names = node.expressions
    else:
        names = [name for key in ("expression", "position") if (name := node.args.get(key))]
        given["iterator"] = bind_expression(node.args["iterator"], scope)
    with scope.with_parameters({name.name.lower(): Word(name.name) for name in names}):
        return bind_call(node, scope, given)


def _bind_exists(node: exp.Exists, scope: Scope) -> Expression:
    is_query = isinstance(node.this, exp.Query)
    return bind_subquery(node.this, scope, is_exists=True) if is_query else bind_call(node, scope)


def _bind_with_word(role: str) -> Callable[[exp.Expr, Scope], Expression]:
    """For a node in which one argument may look like a column, and is none."""

    def bind(node: exp.Expr, scope: Scope) -> Expression:
        word = node.args.get(role)
        is_name = isinstance(word, exp.Column | exp.Identifier)
        return bind_call(node, scope, {role: Word(word.name, offset_of(word))} if word and is_name else {})

    return bind


def _bind_connector(node: exp.Expr, scope: Scope) -> Expression:
    return connect(type(node), [bind_expression(side, scope) for side in node.flatten(unnest=False)])


_HANDLERS: dict[type[exp.Expr], Callable[[Any, Scope], Expression]] = {
    exp.Column: _bind_column,
    exp.Star: _bind_star,
    exp.Columns: _bind_star,
    exp.PositionalColumn: _bind_position,
    exp.Parameter: _bind_position,
    exp.Identifier: _bind_word,
    exp.Null: lambda node, scope: Constant("null"),
    exp.Boolean: lambda node, scope: Constant("boolean", "true" if node.this else "false", offset_of(node)),
    **dict.fromkeys((exp.Literal, exp.National, exp.RawString), _bind_literal),
    exp.Paren: lambda node, scope: bind_expression(node.this, scope),
    **dict.fromkeys((exp.And, exp.Or), _bind_connector),
    **dict.fromkeys((exp.PropertyEQ, exp.Kwarg), _bind_with_word("this")),
    exp.Collate: _bind_with_word("expression"),
    exp.DataType: _bind_with_word("collate"),
    exp.JSONPath: lambda node, scope: Constant("string", node.sql().strip("'")),
    exp.Dot: _bind_dot,
    **dict.fromkeys((exp.Lambda, exp.Comprehension), _bind_lambda),
    exp.Exists: _bind_exists,
}
