"""From a bound expression back to sqlglot's tree, and to SQL that a message can show."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from sqlglot import ErrorLevel, exp

from dbt_covenant.sql.plan import Call, Choice, Constant, Expression, Ref, Subquery, Unlisted, Word

# What to put for a column or a subquery.
Leaf = Callable[[Ref | Unlisted | Subquery], exp.Expr]

_OPERATORS = (exp.Binary, exp.Not, exp.Between, exp.In)
_TIGHT = (exp.Binary, exp.Unary, exp.Between, exp.In, exp.Bracket, exp.AtTimeZone, exp.Interval)


def as_written(leaf: Ref | Unlisted | Subquery) -> exp.Expr:
    if isinstance(leaf, Subquery):
        return exp.var("EXISTS(SELECT ...)" if leaf.is_exists else "(SELECT ...)")
    return exp.column(leaf.text or (leaf.name if isinstance(leaf, Unlisted) else "..."), quoted=False)


def print_sql(expression: Expression, dialect: str, leaf: Leaf = as_written) -> str:
    tree = to_sqlglot(expression, leaf)
    return str(tree.sql(dialect, copy=False, comments=False, unsupported_level=ErrorLevel.IGNORE))


def to_sqlglot(expression: Expression, leaf: Leaf = as_written) -> exp.Expr:
    """A new tree, with the brackets that its shape calls for."""
    if isinstance(expression, Call):
        return _call(expression, [to_sqlglot(operand, leaf) for operand in expression.operands])
    if isinstance(expression, Constant):
        return _constant(expression)
    if isinstance(expression, Word):
        return exp.Identifier(this=expression.text, quoted=False)
    if isinstance(expression, Choice):
        operands = [to_sqlglot(operand, leaf) for operand in expression.operands]
        return operands[0] if expression.are_equal else exp.Anonymous(this="ONE_OF", expressions=operands)
    return leaf(expression)


def _constant(constant: Constant) -> exp.Expr:
    if constant.kind == "null":
        return exp.Null()
    if constant.kind == "boolean":
        return exp.Boolean(this=constant.text == "true")
    return exp.Literal(this=constant.text, is_string=constant.kind == "string")


def _call(call: Call, operands: list[exp.Expr]) -> exp.Expr:
    if call.kind in (exp.And, exp.Or):
        sides = [exp.Paren(this=each) if isinstance(each, exp.Connector) else each for each in operands]
        return reduce(lambda left, right: call.kind(this=left, expression=right), sides)
    arguments: dict[str, Any] = {key: [*value] if isinstance(value, tuple) else value for key, value in call.options}
    for role, operand in zip(call.roles, operands, strict=True):
        if isinstance(arguments.get(role), list):
            arguments[role].append(operand)
        else:
            arguments[role] = exp.Paren(this=operand) if _needs_brackets(call, role, operand) else operand
    return call.kind(**arguments)


def _needs_brackets(parent: Call, role: str, operand: exp.Expr) -> bool:
    if not isinstance(operand, _OPERATORS) or isinstance(operand, exp.Dot) or not issubclass(parent.kind, _TIGHT):
        return False
    is_chain = type(operand) is parent.kind and role == "this"
    # sqlglot keeps a few functions, such as POWER, among its operators.
    is_function = any(
        issubclass(kind, exp.Func) and not issubclass(kind, exp.Connector) for kind in (type(operand), parent.kind)
    )
    return not (is_chain or is_function or issubclass(parent.kind, exp.Escape | exp.PropertyEQ | exp.Kwarg))
