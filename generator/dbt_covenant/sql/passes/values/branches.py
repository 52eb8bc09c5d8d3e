"""CASE, IF and DECODE: what they give for each value of an enum, and which values have no branch."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.sql.calls import CONDITIONALS, conditional_parts, is_call
from dbt_covenant.sql.outcomes import (
    NO_RESULT,
    ONLY_NULL,
    UNKNOWN,
    Cases,
    Outcomes,
    Results,
    Scalar,
    add_masks,
    constant,
    union,
)
from dbt_covenant.sql.passes.values.comparisons import compare
from dbt_covenant.sql.passes.values.evaluator import Evaluator, Naming
from dbt_covenant.sql.passes.values.variables import can_be_true, find_failing, is_surely_true
from dbt_covenant.sql.plan import Call, Expression, Ref
from dbt_covenant.sql.printing import print_sql
from dbt_covenant.sql.scalars import null_safe, truth
from dbt_covenant.sql.tables import Origin
from dbt_covenant.sql.traversal import substitute

_NEUTRAL = {None, 0, "", "n", "no", "0", "false"}
_SHOWN_LENGTH = 60

# Whether a COALESCE around a conditional handles the values of a field that the conditional turns into NULL.
IsRescued = Callable[[Origin], bool]


class _Arm(NamedTuple):
    """The fallback is an arm whose condition is true."""

    condition: Outcomes
    namings: Sequence[Naming]
    result: Outcomes
    possible: Results
    expression: Expression | None
    keyword: str = "THEN"

    def tested_values(self, number: int) -> int:
        return self.condition.cases[number].carried if number in self.condition.cases else 0


class _Paths(NamedTuple):
    """For each arm, the values of one variable that may take it, and those that take no later one."""

    taking: list[int]
    ending: list[int]


def evaluate_chain(call: Call, evaluator: Evaluator, is_rescued: IsRescued = lambda _: False) -> Outcomes:
    """A conditional, together with those that are nested in its fallback."""
    with evaluator.variables.supposing():
        arms = [*_evaluate_arms(call, evaluator)]
    made = {}
    for number in dict.fromkeys(n for arm in arms for part in (arm.condition, arm.result) for n in part.cases):
        paths = _find_paths(arms, number, evaluator)
        unbranched = _judge_chain(call, arms, number, paths, evaluator, is_rescued)
        made[number] = _combine_arms(arms, number, paths, unbranched)
    if made:
        return Outcomes(made)
    results = NO_RESULT
    for arm in arms:
        truths = set(map(truth, arm.condition.results))
        results |= arm.possible if any(truths) else NO_RESULT
        if truths == {True}:
            break
    return Outcomes(results=results)


def _evaluate_arms(conditional: Expression | None, evaluator: Evaluator) -> Iterator[_Arm]:
    variables = evaluator.variables
    while is_call(conditional, CONDITIONALS) and conditional.operands:
        equal = null_safe(evaluator.equal) if conditional.kind is exp.DecodeCase else evaluator.equal
        subject, pairs, conditional = conditional_parts(conditional)
        compared = None if subject is None else (evaluator.evaluate(subject), subject)
        for test, then in pairs:
            first = len(evaluator.namings)
            condition = evaluator.evaluate(test)
            if compared:
                condition = compare(evaluator, equal, compared, [(condition, test)])
            namings = evaluator.namings[first:]
            with variables.supposing(find_failing(condition)):
                result = evaluator.evaluate(then)
                yield _Arm(condition, namings, result, variables.possible(result), then)
            variables.assume({number: is_surely_true(cases) for number, cases in condition.cases.items()})
    result = constant(None) if conditional is None else evaluator.evaluate(conditional)
    yield _Arm(constant(True), (), result, variables.possible(result), conditional, "ELSE")


def _find_paths(arms: Sequence[_Arm], number: int, evaluator: Evaluator) -> _Paths:
    paths, remaining = _Paths([], []), evaluator.variables.every_value(number)
    for arm in arms:
        condition = evaluator.variables.cases_for(arm.condition, number)
        paths.taking.append(remaining & can_be_true(condition))
        paths.ending.append(remaining & is_surely_true(condition))
        remaining &= ~paths.ending[-1]
    return paths


def _judge_chain(
    call: Call, arms: Sequence[_Arm], number: int, paths: _Paths, evaluator: Evaluator, is_rescued: IsRescued
) -> int:
    """Note the chain as a test of one variable, and give the values that have no branch."""
    variables, origin = evaluator.variables, evaluator.origin(number)
    testing = [index for index, arm in enumerate(arms) if arm.tested_values(number)]
    if not testing:
        return 0
    carried = union(arms[index].tested_values(number) for index in testing)
    reaching = carried & variables.live(number) & union(paths.ending[testing[0] :])
    passing = reaching & union(paths.taking[index] for index in testing)
    namings = [naming for index in testing for naming in arms[index].namings if naming.variable == number]
    named = union(naming.matches for naming in namings)

    literals = {naming.literal for naming in namings if not naming.is_pattern}
    count = len(literals) + union(naming.matches for naming in namings if naming.is_pattern).bit_count()
    if len(testing) == 1:
        is_flag = count <= 1 or _is_neutral(arms[-1].possible)
    else:
        # Arms that all pick out the same one value only tell its rows apart by other columns.
        picked = {can_be_true(arms[index].condition.cases[number]) & carried for index in testing}
        is_flag = named.bit_count() == 1 and picked == {named} and all(arms[index].namings for index in testing)

    fates: dict[Scalar, str] = {}
    unbranched = caught = 0
    for index, arm in enumerate(() if is_flag else arms):
        missed = reaching & ~passing & paths.ending[index]
        if missed and not (arm.possible == ONLY_NULL and is_rescued(origin)) and not _is_sound(arm, number, evaluator):
            unbranched |= missed
            fate = _describe_arm(arm, evaluator)
            fates |= dict.fromkeys(variables.values_in(number, missed & ~caught), fate)
            fate = f"the arms on other columns, and then to {fate}"
            fates |= dict.fromkeys(variables.values_in(number, missed & caught), fate)
        caught |= paths.taking[index] if index > testing[-1] else 0
    evaluator.note_test(number, "flag" if is_flag else "mapping", call.at, (reaching, named, passing), fates)
    return unbranched


def _is_neutral(results: Results) -> bool:
    return all((result.lower() if isinstance(result, str) else result) in _NEUTRAL for result in results)


def _is_sound(fallback: _Arm, number: int, evaluator: Evaluator) -> bool:
    """Whether a fallback is computed from the field, or raises an error."""
    if number in fallback.result.cases or not fallback.result.results:
        return True
    return fallback.expression is not None and evaluator.origin(number) in evaluator.sources_of(fallback.expression)


def _describe_arm(arm: _Arm, evaluator: Evaluator) -> str:
    def put_back(part: Expression) -> Expression | None:
        moved = evaluator.definitions.get(part.slot) if isinstance(part, Ref) and not part.text else None
        return moved and substitute(moved, put_back)

    if arm.expression is None:
        return "NULL, as there is no ELSE"
    written = " ".join(print_sql(substitute(arm.expression, put_back), evaluator.dialect).split())
    return f"{arm.keyword} {written if len(written) <= _SHOWN_LENGTH else written[: _SHOWN_LENGTH - 3] + '...'}"


def _combine_arms(arms: Sequence[_Arm], number: int, paths: _Paths, unbranched: int) -> Cases:
    masks: dict[Scalar, int] = {}
    carried, own = 0, [arm.result.cases.get(number) for arm in arms]
    for arm, cases, taking in zip(arms, own, paths.taking, strict=True):
        add_masks(masks, cases.within(taking) if cases else dict.fromkeys(arm.possible, taking))
        carried |= cases.carried & taking if cases else 0
    # Labels stand for the values that lead to them. An amount that is merely chosen by the field does not.
    if all(cases or UNKNOWN not in arm.possible for arm, cases in zip(arms, own, strict=True)):
        labelled = union(mask for result, mask in masks.items() if result is not None)
        carried |= labelled & union(arm.tested_values(number) for arm in arms)
    # A value without a branch is reported here, and not again wherever its label goes.
    return Cases(masks, carried & ~unbranched, any(cases and cases.is_direct for cases in own))
