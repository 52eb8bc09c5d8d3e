"""The outcomes of an expression, and the table that says how each kind of call is evaluated."""

from collections.abc import Callable
from functools import reduce

from sqlglot import exp

from dbt_covenant.sql.calls import CONDITIONALS, PICKS_BY_NAME, WRAPPERS, function_name, is_call
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.functions import coalesce, find_function
from dbt_covenant.sql.outcomes import ANY_OUTCOME, NO_RESULT, UNKNOWN, Outcomes, Scalar, constant
from dbt_covenant.sql.passes.values.aggregates import evaluate_aggregate, is_picked_element
from dbt_covenant.sql.passes.values.branches import evaluate_chain
from dbt_covenant.sql.passes.values.evaluator import Evaluator
from dbt_covenant.sql.passes.values.predicates import PREDICATES
from dbt_covenant.sql.passes.values.unions import stack_rows
from dbt_covenant.sql.plan import Call, Choice, Constant, Expression, Ref, Subquery
from dbt_covenant.sql.scalars import scalar_of, truth
from dbt_covenant.sql.tables import NO_SOURCES

_RAISING = {"error", "raise_error", "fail"}
_ERROR = Outcomes(results=NO_RESULT)


def evaluate(expression: Expression, evaluator: Evaluator) -> Outcomes:
    if isinstance(expression, Ref):
        return evaluator.evaluate_slot(expression.slot)
    if isinstance(expression, Call):
        handler = _HANDLERS.get(expression.kind, _evaluate_call)
        outcomes = handler(expression, evaluator)
        return _evaluate_call(expression, evaluator) if outcomes is None else outcomes
    if isinstance(expression, Constant):
        return constant(scalar_of(expression))
    if isinstance(expression, Choice):
        options = [evaluator.evaluate(operand) for operand in expression.operands]
        if expression.are_equal:
            return next((option for option in options if option.cases), options[0])
        return stack_rows([[option] for option in options], evaluator.variables)[0]
    if isinstance(expression, Subquery):
        outcomes = evaluator.evaluate_query(expression.query)
        return ANY_OUTCOME if expression.is_exists else evaluator.variables.pick(outcomes)
    return ANY_OUTCOME


def can_hold(condition: Expression, dialect: str) -> bool:
    """Whether a condition can be true, with nothing known of any column."""
    evaluator = Evaluator(dialect, evaluate, lambda _: None, lambda _: NO_SOURCES, lambda _: Spot())
    return any(map(truth, evaluator.evaluate(condition).results))


def _evaluate_call(call: Call, evaluator: Evaluator) -> Outcomes:
    if issubclass(call.kind, exp.AggFunc):
        return evaluate_aggregate(call, evaluator)
    if (known := find_function(call, evaluator.semantics)) is None:
        return evaluator.obscure([evaluator.evaluate(operand) for operand in call.operands])
    function, arguments = known
    operands = [evaluator.evaluate(argument) for argument in arguments]
    if len(arguments) < len(call.operands):
        evaluator.visit(each for each in call.operands if not any(each is given for given in arguments))
    if call.kind is exp.Div and operands[-1].results == {0}:
        return _ERROR
    if not (numbers := {number for operand in operands for number in operand.cases}):
        return evaluator.variables.apply(function, operands)
    # With several variables the result also depends on what is assumed at the moment.
    if len(numbers) > 1 or evaluator.latest.get(call, (None,))[0] != operands:
        is_direct = len(evaluator.sources_of(call)) == 1
        evaluator.latest[call] = operands, evaluator.variables.apply(function, operands, is_direct)
    return evaluator.latest[call][1]


def _evaluate_anonymous(call: Call, evaluator: Evaluator) -> Outcomes | None:
    if function_name(call) in _RAISING:
        evaluator.visit(call.operands)
        return _ERROR
    return evaluate_aggregate(call, evaluator) if function_name(call) in PICKS_BY_NAME else None


def _evaluate_coalesce(call: Call, evaluator: Evaluator) -> Outcomes | None:
    if len(call.operands) < 2:
        return evaluator.evaluate(call.operands[0]) if call.operands else None
    first, *others = call.operands
    rest = [evaluator.evaluate(each) for each in others]
    if is_call(first, CONDITIONALS):
        is_raised = not rest[-1].results
        sources = NO_SOURCES.union(*map(evaluator.sources_of, others))
        head = evaluate_chain(first, evaluator, lambda origin: is_raised or origin in sources)
    else:
        head = evaluator.evaluate(first)
    return reduce(lambda *pair: evaluator.variables.apply(coalesce, pair, is_direct=True), rest, head)


def _evaluate_nullif(call: Call, evaluator: Evaluator) -> Outcomes | None:
    def nullif(value: Scalar, other: Scalar) -> Scalar:
        return None if evaluator.equal(value, other) is True else value

    if len(call.operands) != 2:
        return None
    operands = [evaluator.evaluate(operand) for operand in call.operands]
    outcomes = evaluator.variables.apply(nullif, operands, is_direct=True)
    return (
        evaluator.variables.allow_null(outcomes) if UNKNOWN in operands[1].results and not outcomes.cases else outcomes
    )


def _evaluate_count_if(call: Call, evaluator: Evaluator) -> Outcomes:
    for condition in call.operands:
        evaluator.evaluate_filter(condition)
    return ANY_OUTCOME


def _evaluate_first(call: Call, evaluator: Evaluator) -> Outcomes | None:
    return evaluator.evaluate(call.operands[0]) if call.operands else None


def _evaluate_dot(call: Call, evaluator: Evaluator) -> Outcomes:
    """A function after its schema's name, or else a member of a struct."""
    is_function = is_call(function := call.operand("expression"), exp.Func)
    return evaluator.evaluate(function) if function and is_function else evaluator.visit(call.operands)


# Their results do not stand for the enums in their operands.
_CONTAINERS = (
    exp.Star,
    exp.PropertyEQ,
    exp.Kwarg,
    exp.Lambda,
    exp.Comprehension,
    exp.PositionalColumn,
    exp.Unnest,
    exp.DataType,
    exp.MatchRecognizeMeasure,
)

# A handler that gives None leaves the call to the general rule.
_HANDLERS: dict[type[exp.Expr], Callable[[Call, Evaluator], Outcomes | None]] = {
    **PREDICATES,
    **dict.fromkeys((exp.Alias, exp.Ordered), _evaluate_first),
    **dict.fromkeys(_CONTAINERS, lambda call, evaluator: evaluator.visit(call.operands)),
    **dict.fromkeys(CONDITIONALS, lambda call, evaluator: evaluate_chain(call, evaluator) if call.operands else None),
    **dict.fromkeys(WRAPPERS, evaluate_aggregate),
    exp.Bracket: lambda call, evaluator: evaluate_aggregate(call, evaluator) if is_picked_element(call) else None,
    exp.CountIf: _evaluate_count_if,
    exp.Dot: _evaluate_dot,
    exp.Anonymous: _evaluate_anonymous,
    exp.Coalesce: _evaluate_coalesce,
    exp.Nullif: _evaluate_nullif,
}
