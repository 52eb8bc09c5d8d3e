"""Making and recognising calls, by sqlglot's classes."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard

from sqlglot import exp

from dbt_covenant.sql.plan import Call, Expression

CONDITIONALS = (exp.Case, exp.If, exp.DecodeCase)
# The clauses that stand around an aggregate or a window function.
WRAPPERS = (exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)
# Aggregates that give one row's value, and that sqlglot leaves unnamed in some dialect.
PICKS_BY_NAME = frozenset({"arbitrary", "arg_max_null", "arg_min_null", "mode", "first", "last"})

Kinds = type[exp.Expr] | tuple[type[exp.Expr], ...]


def is_call(expression: Expression | None, kinds: Kinds) -> TypeGuard[Call]:
    return isinstance(expression, Call) and issubclass(expression.kind, kinds)


def function_name(call: Call) -> str:
    """The name, in lower case, of a function that sqlglot has no class for. Otherwise it is empty."""
    return str(call.option("this")).lower() if call.kind is exp.Anonymous else ""


def make_call(kind: type[exp.Expr], **arguments: Any) -> Call:
    """Each argument is an expression, a list of them, or an option."""
    operands: list[Expression] = []
    roles: list[str] = []
    options: list[tuple[str, Any]] = []
    for role, value in arguments.items():
        if isinstance(value, list):
            options.append((role, ()))
            operands += value
            roles += [role] * len(value)
        elif isinstance(value, Expression):
            operands.append(value)
            roles.append(role)
        elif value:
            options.append((role, value))
    return Call(kind, tuple(operands), tuple(roles), tuple(options), operands[0].at if operands else 0)


def connect(kind: type[exp.Expr], operands: Sequence[Expression]) -> Expression:
    """AND or OR of one or more conditions."""
    if len(operands) == 1:
        return operands[0]
    return Call(kind, tuple(operands), ("this",) * len(operands), at=operands[0].at)


def conjuncts(condition: Expression) -> Iterator[Expression]:
    if is_call(condition, exp.And):
        for operand in condition.operands:
            yield from conjuncts(operand)
    else:
        yield condition


def conditional_parts(call: Call) -> tuple[Expression | None, list[tuple[Expression, Expression]], Expression | None]:
    """Of a CASE, an IF or a DECODE: the value that it compares, if any, each test with its result, and the fallback."""
    if call.kind is exp.Case:
        arms = [arm for arm in call.operands_in("ifs") if isinstance(arm, Call) and len(arm.operands) > 1]
        return call.operand("this"), [(arm.operands[0], arm.operands[1]) for arm in arms], call.operand("default")
    if call.kind is exp.If:
        return None, list(zip(call.operands_in("this"), call.operands_in("true"), strict=False)), call.operand("false")
    subject, *rest = call.operands
    return subject, list(zip(rest[::2], rest[1::2], strict=False)), rest[-1] if len(rest) % 2 else None
