"""What functions and operators do with amounts."""

from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.sql.calls import CONDITIONALS, WRAPPERS, conditional_parts, is_call
from dbt_covenant.sql.plan import Call, Expression

COMPARISONS = (
    exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.NullSafeNEQ, exp.EqualNull, exp.Between,
    exp.In,
)  # fmt: skip
ADDITIONS = (exp.Add, exp.Sub, exp.SafeAdd, exp.SafeSubtract)
CHOICES = (exp.Coalesce, exp.Greatest, exp.Least, exp.Nullif)
DIVISIONS = (exp.Div, exp.IntDiv, exp.SafeDivide)
SCALINGS = (exp.Mul, exp.SafeMultiply, *DIVISIONS)
# Their result is the amount of their first argument, or near it.
KEEPING = (exp.Cast, exp.Abs, exp.Neg, exp.Round, exp.Floor, exp.Ceil, exp.Trunc, exp.Paren, exp.Any, exp.All)
# Of several rows, they give a value of the same unit.
PICKS = (
    exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue, exp.Lag, exp.Lead,
    exp.Median, exp.ArgMax, exp.ArgMin,
)  # fmt: skip
TOTALS = (exp.Sum, exp.Avg)
COUNTS = (exp.Count, exp.CountIf)


class GroupCall(NamedTuple):
    """An aggregate or a window function, without the clauses around it."""

    function: Call
    # None for `count(*)`.
    argument: Expression | None
    is_distinct: bool
    conditions: list[Expression]


def open_group_call(call: Expression) -> GroupCall | None:
    conditions: list[Expression] = []
    while is_call(call, WRAPPERS) and (inner := call.operand("this")):
        if call.kind is exp.Filter and (where := call.operand("expression")):
            conditions += where.operands if is_call(where, exp.Where) else [where]
        call = inner
    if not is_call(call, (*PICKS, *TOTALS, *COUNTS)):
        return None
    argument = call.operand("this")
    if is_call(argument, exp.Distinct):
        return GroupCall(call, argument.operands[0] if argument.operands else None, True, conditions)
    return GroupCall(call, None if is_call(argument, exp.Star) else argument, False, conditions)


def list_like_operands(call: Call) -> list[Expression]:
    """The operands that must have one unit."""
    if is_call(call, CONDITIONALS):
        _, arms, fallback = conditional_parts(call)
        return [*(result for _, result in arms), *([fallback] if fallback else [])]
    return [*call.operands] if is_call(call, (*COMPARISONS, *ADDITIONS, *CHOICES)) else []
