"""What a condition tells of the rows that pass it."""

from sqlglot import exp

from dbt_covenant.sql.calls import conjuncts, is_call
from dbt_covenant.sql.guarantees import NO_ASSUMPTIONS, ColumnType, merge_assumptions
from dbt_covenant.sql.outcomes import ONLY_NULL, UNKNOWN
from dbt_covenant.sql.passes.proofs.columns import find_attribute, resolve_columns
from dbt_covenant.sql.passes.proofs.context import Context
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref, slots_read
from dbt_covenant.sql.relations import ORDERINGS

_EQUALITIES = (exp.EQ, exp.NullSafeEQ, exp.EqualNull)


def apply_condition(condition: Expression, rows: Rows, context: Context) -> list[tuple[int, int]]:
    """Gives the pairs of attributes that it holds equal with `=`."""
    pairs = []
    for part in conjuncts(condition):
        _narrow_columns(resolve_columns(part, rows, context), rows, context)
        if is_call(part, _EQUALITIES) and len(part.operands) == 2 and not any(map(_is_list, part.operands)):
            left, right = (find_attribute(operand, rows, context) for operand in part.operands)
            types = [context.types.of(operand) for operand in part.operands]
            for index, (given, follows) in enumerate(((left, right), (right, left))):
                if _has_one_match(part.operands[index], types[index], types[1 - index]):
                    rows.add_dependency([given], [follows])
                if part.kind is exp.EQ:
                    rows.remove_nulls(given)
            pairs += [(left, right)] if part.kind is exp.EQ else []
        elif is_call(part, exp.Is) and part.operands[1:] == (NULL,) and not part.option("negate"):
            rows.add_dependency([], [find_attribute(part.operands[0], rows, context)])
        elif (first := _find_first_row_test(part, rows, context)) is not None:
            rows.add_dependency([], [first])
    return pairs


def _is_list(operand: Expression) -> bool:
    return is_call(operand, (exp.Any, exp.All, exp.Tuple))


def _has_one_match(given: Expression, own: ColumnType | None, other: ColumnType | None) -> bool:
    """Whether one value can equal only one of the other side. The number 1 equals the texts '1' and '01'."""
    if own is None or other is None or (isinstance(given, Constant) and given.kind == "string"):
        return True
    is_inexact = any(word in own.name for word in ("float", "double", "real")) and own.name != other.name
    return not is_inexact and (other.family != "text" or own.family == "text")


def _narrow_columns(condition: Expression, rows: Rows, context: Context) -> None:
    before = {attribute: rows.results_of(attribute) for attribute in slots_read(condition)}
    after = context.finder.narrow(condition, before) or before
    facts = {attribute: rows.facts_of(attribute) for attribute in before}
    for attribute, results in after.items():
        if results == before[attribute]:
            continue
        others = merge_assumptions(
            each.results_assume | each.not_null_assumes for other, each in facts.items() if other != attribute
        )
        if None not in results:
            is_plain = isinstance(condition, Call) and condition.kind in (exp.EQ, exp.NEQ, *ORDERINGS)
            rows.remove_nulls(attribute, NO_ASSUMPTIONS if is_plain else others)
        own, values = rows.facts_of(attribute), results - ONLY_NULL
        if values != own.results:
            assumes = others if UNKNOWN in own.results else others | own.results_assume
            origins = {result: doubt for result, doubt in own.origins.items() if result in values}
            rows.facts[attribute] = own = own._replace(results=values, results_assume=assumes, origins=origins)
        if len(results) == 1 and UNKNOWN not in results:
            rows.add_dependency([], [attribute], assumes=own.results_assume)


def _find_first_row_test(condition: Expression, rows: Rows, context: Context) -> int | None:
    """The row number in a test such as `n <= 1` or `2 > n`."""
    if not (isinstance(condition, Call) and condition.kind in ORDERINGS and len(condition.operands) == 2):
        return None
    low, high = condition.operands if condition.kind in (exp.LT, exp.LTE) else condition.operands[::-1]
    bound = Constant("number", "2" if condition.kind in (exp.LT, exp.GT) else "1")
    if isinstance(low, Ref) and high == bound and (attribute := context.attributes[low.slot]) in rows.facts:
        return attribute if rows.facts[attribute].is_row_number else None
    return None
