"""What a condition tells of the rows that pass it."""

from sqlglot import exp

from dbt_covenant.sql.calls import conjuncts, is_call, make_call
from dbt_covenant.sql.guarantees import NO_ASSUMPTIONS, ColumnType, merge_assumptions
from dbt_covenant.sql.outcomes import ONLY_NULL, UNKNOWN
from dbt_covenant.sql.passes.proofs.columns import find_attribute, resolve_columns
from dbt_covenant.sql.passes.proofs.context import Context
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref, Subquery, Unlisted, slots_read
from dbt_covenant.sql.relations import ORDERINGS
from dbt_covenant.sql.traversal import walk_expression

_EQUALITIES = (exp.EQ, exp.NullSafeEQ, exp.EqualNull)
_TESTS = (exp.EQ, exp.NEQ, exp.In, exp.Is, exp.Between, *ORDERINGS)


def apply_condition(condition: Expression, rows: Rows, context: Context) -> list[tuple[int, int]]:
    """Gives the pairs of attributes that it holds equal with `=`."""
    pairs = []
    for part in conjuncts(condition):
        if isinstance(part, Subquery) and part.is_exists:
            _apply_exists(part, rows, context)
            continue
        _narrow_columns(resolve_columns(part, rows, context), rows, context)
        _narrow_tested_expression(part, rows, context)
        _apply_either(part, rows, context)
        if is_call(part, _EQUALITIES) and len(part.operands) == 2 and not any(map(_is_list, part.operands)):
            pair = _apply_equality(part, rows, context)
            if part.kind is exp.EQ:
                pairs.append(pair)
        elif is_call(part, exp.Is) and part.operands[1:] == (NULL,) and not part.option("negate"):
            _keep_nulls(find_attribute(part.operands[0], rows, context), rows)
        elif (first := _find_first_row_test(part, rows, context)) is not None:
            rows.add_dependency([], [first])
    return pairs


def _apply_exists(subquery: Subquery, rows: Rows, context: Context) -> None:
    """The subquery has a row, so the columns that its own filters keep from being NULL are not."""
    found = context.visit(subquery.query)
    for attribute in found.facts.keys() & rows.facts.keys():
        if not (facts := found.facts_of(attribute)).nulls:
            rows.remove_nulls(attribute, facts.not_null_assumes)


def _apply_either(condition: Expression, rows: Rows, context: Context) -> None:
    """After `a is not null or b is not null`, `coalesce(a, b)` is not NULL."""
    if not is_call(condition, exp.Or):
        return
    parts = [*walk_expression(condition)]
    columns = [*dict.fromkeys(part for part in parts if isinstance(part, Ref))]
    if len(columns) != 2 or any(isinstance(part, Subquery | Unlisted) for part in parts):
        return
    resolved = resolve_columns(condition, rows, context)
    if context.finder.narrow(resolved, dict.fromkeys(slots_read(resolved), ONLY_NULL)) is None:
        for first, second in (columns, columns[::-1]):
            rows.remove_nulls(find_attribute(make_call(exp.Coalesce, this=first, expressions=[second]), rows, context))


def _apply_equality(equality: Call, rows: Rows, context: Context) -> tuple[int, int]:
    left, right = (find_attribute(operand, rows, context) for operand in equality.operands)
    types = [context.types.of(operand) for operand in equality.operands]
    are_alike = types[0] is not None and types[0] == types[1] and not context.semantics.folds_text
    for index, (own, other) in enumerate(((left, right), (right, left))):
        if _has_one_match(equality.operands[index], types[index], types[1 - index]):
            rows.add_dependency([own], [other])
        if equality.kind is exp.EQ:
            rows.remove_nulls(own)
        if are_alike and not any(isinstance(operand, Constant) for operand in equality.operands):
            rows.limit_values(own, rows.facts_of(other))
    return left, right


def _keep_nulls(attribute: int, rows: Rows) -> None:
    """If only one outer join can make it NULL, the rows that are left are those for which that found no row."""
    rows.add_dependency([], [attribute])
    facts = rows.facts_of(attribute)
    if len(facts.nulls) == 1 and (marker := facts.nulls[0].marker) is not None:
        padded = [each for each, other in rows.facts.items() if marker in other.padded_by]
        rows.add_dependency([], padded, assumes=facts.not_null_assumes)


def _narrow_tested_expression(condition: Expression, rows: Rows, context: Context) -> None:
    """After `lower(a) in ('x', 'y')`, more is known of `lower(a)` than follows from what is known of `a`."""
    is_negated = isinstance(condition, Call) and condition.kind is exp.Not
    test = condition.operands[0] if isinstance(condition, Call) and is_negated else condition
    if not isinstance(test, Call) or test.kind not in _TESTS or test.roles[0] != "this":
        return
    tested, *literals = test.operands
    if isinstance(tested, Call) and not _is_list(tested) and all(isinstance(each, Constant) for each in literals):
        attribute = find_attribute(tested, rows, context)
        if (found := context.types.of(tested)) and found.family == "text":
            context.finder.texts.add(attribute)
        restated = test.with_operands((Ref(attribute), *literals))
        _narrow_columns(make_call(exp.Not, this=restated) if is_negated else restated, rows, context)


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
    if len(before) == 1:
        for attribute in context.finder.find_nonzero(condition, before, before):
            rows.facts[attribute] = facts[attribute]._replace(is_nonzero=True)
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
