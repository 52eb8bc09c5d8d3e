"""Comparisons, and the literals that they hold an enum against."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal

from dbt_covenant.sql.facts import Mismatch
from dbt_covenant.sql.outcomes import NOVEL, UNKNOWN, Outcomes, Scalar, Special, constant
from dbt_covenant.sql.passes.values.evaluator import Evaluator, Naming
from dbt_covenant.sql.plan import Expression
from dbt_covenant.sql.relations import Relation
from dbt_covenant.sql.scalars import every, negate, some

# An expression's outcomes, and the expression.
Operand = tuple[Outcomes, Expression]
Kind = Literal["equal", "pattern", "order"]
_SHORT_LIST = 50


def compare(
    evaluator: Evaluator, relation: Relation, left: Operand, rights: Sequence[Operand], kind: Kind = "equal"
) -> Outcomes:
    """Whether the relation holds between a value and any of some others."""
    each = [_compare_two(evaluator, relation, left, right, kind) for right in rights]
    literals = [_find_literal(evaluator, right) for right in rights] if 1 < len(rights) <= _SHORT_LIST else [None]
    if None not in literals:
        # Tested together, a value that can only be one of the literals is certain to match.
        return evaluator.variables.apply(lambda value: some(relation(value, each) for each in literals), [left[0]])
    return any_of(evaluator, each)


def any_of(evaluator: Evaluator, conditions: Sequence[Outcomes]) -> Outcomes:
    apply = evaluator.variables.apply
    return reduce(lambda *pair: apply(lambda *both: some(both), pair), conditions or [constant(False)])


def all_of(evaluator: Evaluator, conditions: Sequence[Outcomes]) -> Outcomes:
    apply = evaluator.variables.apply
    return reduce(lambda *pair: apply(lambda *both: every(both), pair), conditions or [constant(True)])


def opposite(evaluator: Evaluator, condition: Outcomes) -> Outcomes:
    return evaluator.variables.apply(negate, [condition])


def _compare_two(evaluator: Evaluator, relation: Relation, left: Operand, right: Operand, kind: Kind) -> Outcomes:
    sides, tested, literal = [left[0], right[0]], 0, _find_literal(evaluator, right) if left[0].cases else None
    if literal is None and right[0].cases and kind != "pattern":
        tested, literal = 1, _find_literal(evaluator, left)
    if literal is None:
        return evaluator.variables.apply(relation, sides)
    if kind == "equal":
        sides[tested] = Outcomes({number: cases.seen_by(literal) for number, cases in sides[tested].cases.items()})
    outcome = evaluator.variables.apply(relation, sides)
    operand, other = (right, left) if tested else (left, right)
    _note_literal(evaluator, operand, outcome, literal, other[1].at, kind)
    return outcome


def _find_literal(evaluator: Evaluator, operand: Operand) -> Scalar:
    """The one value of an operand that no field goes into, or else None."""
    outcomes, expression = operand
    if outcomes.cases or len(outcomes.results) != 1:
        return None
    (literal,) = outcomes.results
    return None if isinstance(literal, Special) or evaluator.sources_of(expression) else literal


def _note_literal(
    evaluator: Evaluator, tested: Operand, outcome: Outcomes, literal: Scalar, at: int, kind: Kind
) -> None:
    can_match, direct = kind == "order", []
    for number, cases in tested[0].cases.items():
        masks, values = outcome.cases[number].masks, evaluator.variables.all[number].values
        matching, unknown = masks.get(True, 0), masks.get(UNKNOWN, 0)
        novel = 1 << len(values) - 1 if values[-1] is NOVEL else 0
        can_match = can_match or bool((matching | unknown) & ~novel)
        if cases.is_direct:
            direct.append(evaluator.origin(number))
        if cases.carried:
            evaluator.namings.append(Naming(number, literal, matching & cases.carried, kind == "pattern"))
            if cases.is_direct and not cases.carried & ~unknown and len(evaluator.sources_of(tested[1])) == 1:
                evaluator.unevaluated.setdefault(evaluator.origin(number), evaluator.locate(at))
    if direct and not can_match:
        evaluator.mismatches[Mismatch(direct[0], literal, evaluator.locate(at))] = None
