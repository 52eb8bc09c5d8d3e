"""Division gives NULL for zero in some engines. A set of results cannot say "any but zero", so that is kept apart."""

from collections.abc import Collection

from sqlglot import exp

from dbt_covenant.sql.behaviour import DIVISIONS
from dbt_covenant.sql.calls import is_call, make_call
from dbt_covenant.sql.plan import Constant, Expression, Ref
from dbt_covenant.sql.traversal import substitute, walk_expression


def find_divisors(expression: Expression) -> set[int]:
    """The columns that an expression divides by."""
    divisors = (part.operands[-1] for part in walk_expression(expression) if is_call(part, DIVISIONS))
    return {each.slot for each in divisors if isinstance(each, Ref)}


def assume_nonzero(expression: Expression, columns: Collection[int]) -> Expression:
    """An expression with the same NULLs where some columns are not zero, in which nothing is divided by them."""

    def replace_division(part: Expression) -> Expression | None:
        if not is_call(part, DIVISIONS) or not isinstance(by := part.operands[-1], Ref) or by.slot not in columns:
            return None
        # `a / 1 + b` is NULL where `a / b` is, and no value is worked out for either.
        quotient = part.with_operands((assume_nonzero(part.operands[0], columns), Constant("number", "1")))
        return make_call(exp.Add, this=quotient, expression=by)

    return substitute(expression, replace_division) if columns else expression
