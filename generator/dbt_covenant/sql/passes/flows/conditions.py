"""Dependencies that a condition makes likely, though it does not prove them.

A proof must doubt them. A warning must grant them, or it would be raised on queries that are right.
"""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from dbt_covenant.sql.calls import conjuncts, is_call
from dbt_covenant.sql.passes.proofs.columns import resolve_columns
from dbt_covenant.sql.passes.proofs.context import Context
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import NULL, Aggregate, Call, Choice, Expression, Projection, Ref, Subquery, Unlisted
from dbt_covenant.sql.traversal import walk_expression

_RESPELLINGS = (exp.Lower, exp.Upper, exp.Trim, exp.Cast, exp.Coalesce)
_NATURAL_KEY_COLUMNS = 3


def grant_conditions(conditions: Iterable[Expression], rows: Rows, context: Context) -> None:
    """Equal values determine each other, in whatever spelling, and a value lies in only one of a table's intervals."""
    orderings: list[tuple[Expression, Expression]] = []
    for part in (part for condition in conditions for part in conjuncts(condition)):
        if is_call(part, (exp.EQ, exp.NullSafeEQ, exp.In)) and len(part.operands) == 2:
            one, other = part.operands
            if not (part.kind is exp.In and isinstance(other, Subquery) and not _is_one_value(other)):
                _grant(one, other, rows, context)
                _grant(other, one, rows, context)
        elif is_call(part, exp.Between) and len(part.operands) == 3:
            orderings += [(part.operands[1], part.operands[0]), (part.operands[0], part.operands[2])]
        elif is_call(part, (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Or)):
            orderings += _list_orderings(part)
    for low, value in orderings:
        start, point = (list_attributes(each, rows, context) for each in (low, value))
        ends = (list_attributes(b, rows, context) for a, b in orderings if list_attributes(a, rows, context) == point)
        if start and any(end - start for end in ends):
            rows.add_dependency(point, start)
    # The rows that an outer join pads have no amount on that side, so what holds for the matched ones is enough.
    rows.dependencies = [each._replace(needs=frozenset()) if each.needs else each for each in rows.dependencies]


def grant_natural_key(conditions: Iterable[Expression], side: Rows, rows: Rows, context: Context) -> None:
    """A join on many columns outside a table's declared key is on the natural key that a surrogate one stands for."""
    parts = (part for condition in conditions for part in conjuncts(condition) if is_call(part, exp.EQ))
    columns = (find_respelled(operand, rows, context) for part in parts for operand in part.operands)
    matched = {column for column in columns if column is not None and column in side.facts}
    keys = (each.given for each in side.dependencies if not each.follows.isdisjoint(side.identity))
    if len(matched.difference(*keys)) >= _NATURAL_KEY_COLUMNS:
        rows.add_dependency(matched, side.identity)


def keep_unmatched(condition: Expression, rows: Rows, context: Context) -> None:
    """After an outer join, `key is null` keeps the rows that found no match, and so repeats none."""
    for part in conjuncts(condition):
        if is_call(part, exp.Is) and part.operands[1:] == (NULL,) and not part.option("negate"):
            column = find_respelled(part.operands[0], rows, context)
            if column is not None and (markers := rows.facts_of(column).padded_by):
                side = {attribute for attribute, facts in rows.facts.items() if markers <= facts.padded_by}
                rows.dependencies = [each for each in rows.dependencies if not (each.given and each.given <= side)]
                rows.add_dependency([], side)


def find_respelled(expression: Expression, rows: Rows, context: Context) -> int | None:
    """The attribute of the column that an expression only gives another type, letter case or default."""
    while is_call(expression, _RESPELLINGS) and not _is_cut_to_date(expression):
        expression = expression.operands[0]
    resolved = resolve_columns(expression, rows, context) if isinstance(expression, Ref | Unlisted | Choice) else None
    return resolved.slot if isinstance(resolved, Ref) else None


def list_attributes(expression: Expression, rows: Rows, context: Context) -> set[int]:
    """Those that its value depends on."""
    found = set()
    for part in walk_expression(expression):
        if isinstance(part, Unlisted) and not any(context.attributes[slot] in rows.facts for slot in part.owners):
            # An enclosing query's column is the same in all these rows.
            continue
        if isinstance(part, Subquery):
            found |= {context.attributes[slot] for slot in part.correlated}
        elif isinstance(part, Ref | Unlisted) and (attribute := find_respelled(part, rows, context)) is not None:
            found.add(attribute)
    return found


def _grant(given: Expression, follows: Expression, rows: Rows, context: Context) -> None:
    if (column := find_respelled(follows, rows, context)) is not None:
        rows.add_dependency(list_attributes(given, rows, context), [column])


def _is_cut_to_date(call: Call) -> bool:
    return isinstance(to := call.operand("to"), Call) and to.option("this") == exp.DType.DATE


def _is_one_value(subquery: Subquery) -> bool:
    node = subquery.query.input
    while isinstance(node, Projection):
        node = node.input
    return isinstance(node, Aggregate) and not node.keys


def _list_orderings(condition: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Each lower and higher value. An OR is looked into, since an open interval has `or valid_to is null`."""
    if is_call(condition, exp.Or):
        for operand in condition.operands:
            yield from _list_orderings(operand)
    elif is_call(condition, (exp.LT, exp.LTE, exp.GT, exp.GTE)) and len(condition.operands) == 2:
        one, other = condition.operands
        yield (one, other) if condition.kind in (exp.LT, exp.LTE) else (other, one)
