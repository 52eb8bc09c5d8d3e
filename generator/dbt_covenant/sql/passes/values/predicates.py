"""Expressions that are true or false."""

import re
from collections.abc import Callable, Sequence

from sqlglot import exp

from dbt_covenant.sql.calls import function_name, is_call
from dbt_covenant.sql.outcomes import ONLY_NULL, Cases, Outcomes, constant
from dbt_covenant.sql.passes.values.comparisons import Kind, Operand, all_of, any_of, compare, opposite
from dbt_covenant.sql.passes.values.evaluator import Evaluator
from dbt_covenant.sql.passes.values.variables import find_failing
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Subquery
from dbt_covenant.sql.relations import EQUALITIES, ORDERINGS, PATTERNS, find_relation
from dbt_covenant.sql.scalars import comparison, null_safe, truth


def _evaluate_operand(expression: Expression, evaluator: Evaluator) -> Operand:
    return evaluator.evaluate(expression), expression


def _evaluate_is(call: Call, evaluator: Evaluator) -> Outcomes | None:
    if len(call.operands) != 2:
        return None
    variables, wanted = evaluator.variables, call.operands[1]
    tested = evaluator.evaluate(call.operands[0])
    if isinstance(wanted, Constant) and wanted.kind == "boolean":
        tested = variables.apply(truth, [tested])
    outcomes = variables.apply(null_safe(evaluator.equal), [tested, evaluator.evaluate(wanted)])
    if wanted == NULL and outcomes.cases:
        # A test for NULL is no test of the enum's values.
        outcomes = Outcomes({number: Cases(cases.masks, 0, False) for number, cases in outcomes.cases.items()})
    return opposite(evaluator, outcomes) if call.option("negate") else outcomes


def _evaluate_items(container: Expression, evaluator: Evaluator) -> list[Operand]:
    """The items of a list, an array or a subquery."""
    while (is_call(container, (exp.Cast, exp.Unnest, exp.Any)) or _is_all(container)) and isinstance(container, Call):
        container = container.operands[0] if container.operands else NULL
    if is_call(container, (exp.Array, exp.Tuple)) and not any(isinstance(e, Subquery) for e in container.operands):
        return [_evaluate_operand(each, evaluator) for each in container.operands]
    if isinstance(container, Constant) and re.fullmatch(r"\{[\w ,-]+\}", container.text):
        return [(constant(item.strip()), container) for item in container.text[1:-1].split(",")]
    if not isinstance(container, Subquery):
        return [(evaluator.visit([container]), container)]
    possible = evaluator.variables.possible(evaluator.evaluate_query(container.query))
    return [(Outcomes(results=possible | ONLY_NULL), container)]


def _is_all(expression: Expression) -> bool:
    return isinstance(expression, Call) and (expression.kind is exp.All or function_name(expression) == "all")


def _evaluate_comparison(call: Call, evaluator: Evaluator, escape: str | None = None) -> Outcomes | None:
    tested, other = call.operand("this"), call.operand("expression")
    if tested is None or other is None:
        return None
    if is_call(tested, exp.Tuple) and call.kind is exp.EQ:
        return _compare_rows(tested, [other], evaluator)
    relation, is_negated = find_relation(call, evaluator.semantics, escape)
    kind: Kind = "order" if call.kind in ORDERINGS else "pattern" if call.kind in PATTERNS else "equal"
    left, is_quantified = _evaluate_operand(tested, evaluator), is_call(other, exp.Any) or _is_all(other)
    rights = _evaluate_items(other, evaluator) if is_quantified else [_evaluate_operand(other, evaluator)]
    if is_quantified and _is_all(other) != is_negated:
        outcomes = all_of(evaluator, [compare(evaluator, relation, left, [each], kind) for each in rights])
    else:
        outcomes = compare(evaluator, relation, left, rights, kind)
    return opposite(evaluator, outcomes) if is_negated else outcomes


def _evaluate_escape(call: Call, evaluator: Evaluator) -> Outcomes | None:
    test, mark = call.operand("this"), call.operand("expression")
    if is_call(test, PATTERNS) and isinstance(mark, Constant):
        return _evaluate_comparison(test, evaluator, mark.text)
    return None if test is None else evaluator.evaluate(test)


def _evaluate_in(call: Call, evaluator: Evaluator) -> Outcomes | None:
    container = call.operand("query") or call.operand("unnest") or call.operand("field")
    if (tested := call.operand("this")) is None:
        return None
    if is_call(tested, exp.Tuple) and container is None:
        return _compare_rows(tested, call.operands_in("expressions"), evaluator)
    left = _evaluate_operand(tested, evaluator)
    listed = [_evaluate_operand(each, evaluator) for each in call.operands_in("expressions")]
    return compare(evaluator, evaluator.equal, left, _evaluate_items(container, evaluator) if container else listed)


def _compare_rows(row: Call, others: Sequence[Expression], evaluator: Evaluator) -> Outcomes:
    lefts, matches = [_evaluate_operand(each, evaluator) for each in row.operands], []
    for other in others:
        if is_call(other, exp.Tuple):
            pairs = zip(lefts, [_evaluate_operand(each, evaluator) for each in other.operands], strict=False)
            matches.append(all_of(evaluator, [compare(evaluator, evaluator.equal, a, [b]) for a, b in pairs]))
        else:
            matches.append(evaluator.obscure([*(outcomes for outcomes, _ in lefts), evaluator.evaluate(other)]))
    return any_of(evaluator, matches)


def _evaluate_contains(call: Call, evaluator: Evaluator) -> Outcomes | None:
    items, item = call.operand("this"), call.operand("expression")
    if is_call(item, exp.Array):
        items, item = item, items
    if item is None or not is_call(items, exp.Array):
        return None
    return compare(evaluator, evaluator.equal, _evaluate_operand(item, evaluator), _evaluate_items(items, evaluator))


def _evaluate_between(call: Call, evaluator: Evaluator) -> Outcomes | None:
    if len(call.operands) != 3:
        return None
    tested, low, high = (_evaluate_operand(each, evaluator) for each in call.operands)
    bounds = [
        compare(evaluator, comparison(ORDERINGS[kind], fold=evaluator.semantics.folds_text), tested, [bound], "order")
        for kind, bound in ((exp.GTE, low), (exp.LTE, high))
    ]
    return evaluator.obscure(bounds) if call.option("symmetric") else all_of(evaluator, bounds)


def _evaluate_connector(call: Call, evaluator: Evaluator) -> Outcomes:
    """A CASE on one side of an AND is reached only by the values that the earlier sides leave open."""
    is_and, sides = call.kind is exp.And, []
    with evaluator.variables.supposing():
        for operand in call.operands:
            sides.append(evaluator.evaluate(operand))
            if is_and:
                evaluator.variables.assume(find_failing(sides[-1]))
    return all_of(evaluator, sides) if is_and else any_of(evaluator, sides)


def _evaluate_not(call: Call, evaluator: Evaluator) -> Outcomes | None:
    return opposite(evaluator, evaluator.evaluate(call.operands[0])) if call.operands else None


PREDICATES: dict[type[exp.Expr], Callable[[Call, Evaluator], Outcomes | None]] = {
    **dict.fromkeys((*EQUALITIES, *ORDERINGS, *PATTERNS), _evaluate_comparison),
    **dict.fromkeys((exp.And, exp.Or), _evaluate_connector),
    exp.Not: _evaluate_not,
    exp.Escape: _evaluate_escape,
    exp.Is: _evaluate_is,
    exp.In: _evaluate_in,
    exp.ArrayContains: _evaluate_contains,
    exp.Contains: _evaluate_contains,
    exp.Between: _evaluate_between,
}
