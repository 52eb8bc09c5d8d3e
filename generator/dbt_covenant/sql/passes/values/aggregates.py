"""Aggregate and window functions. Some pick one row's value, and so pass an enum on."""

from sqlglot import exp

from dbt_covenant.sql.calls import PICKS_BY_NAME, WRAPPERS, function_name, is_call
from dbt_covenant.sql.outcomes import ANY_OUTCOME, ONLY_NULL, Outcomes
from dbt_covenant.sql.passes.values.evaluator import Evaluator
from dbt_covenant.sql.passes.values.variables import find_failing
from dbt_covenant.sql.plan import Call, Expression

_PICKS = (
    *(exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMin, exp.ArgMax, exp.Mode),
    *(exp.FirstValue, exp.LastValue, exp.NthValue, exp.Lag, exp.Lead),
)
_MODIFIERS = (exp.Order, exp.Limit, exp.Distinct, exp.HavingMax, exp.IgnoreNulls, exp.RespectNulls)


def is_picked_element(call: Call) -> bool:
    """One element of an ARRAY_AGG is a pick."""
    core = call.operand("this")
    while is_call(core, WRAPPERS):
        core = core.operand("this")
    return is_call(core, exp.ArrayAgg) and not any(is_call(each, exp.Slice) for each in call.operands)


def evaluate_aggregate(call: Call, evaluator: Evaluator) -> Outcomes:
    """An aggregate or a window function, with the clauses around it."""
    variables, core, ordering = evaluator.variables, call, None
    with variables.supposing():
        while is_call(core, (exp.Bracket, *WRAPPERS)) and isinstance(inner := core.operand("this"), Call):
            clauses = [each for each in core.operands if each is not inner]
            if core.kind is exp.Window:
                # It sees rows other than the one that a CASE around it has tested.
                variables.assumed = {}
            if core.kind is exp.Filter:
                for condition in (each for where in clauses if isinstance(where, Call) for each in where.operands):
                    variables.assume(find_failing(evaluator.evaluate_filter(condition)))
            else:
                evaluator.visit(clauses)
            core, ordering = inner, clauses[0] if core.kind is exp.WithinGroup and clauses else ordering
        if call.kind is exp.Bracket or issubclass(core.kind, _PICKS) or function_name(core) in PICKS_BY_NAME:
            return _evaluate_pick(core, ordering, evaluator)
        return evaluator.visit(core.operands)


def _evaluate_pick(core: Call, ordering: Expression | None, evaluator: Evaluator) -> Outcomes:
    """`ordering` is that of WITHIN GROUP, which names the subject of a function that has no arguments."""
    subject = next(iter(core.operands), ordering)
    others = [*core.operands[1:]]
    while is_call(subject, _MODIFIERS) and subject.operands:
        subject, *more = subject.operands
        others += more
    outcomes = [evaluator.evaluate(each) for each in others]
    default = next((v for each, v in zip(others, outcomes, strict=True) if each is core.operand("default")), None)
    otherwise = ONLY_NULL if default is None else evaluator.variables.possible(default)
    return evaluator.variables.pick(ANY_OUTCOME if subject is None else evaluator.evaluate(subject), otherwise)
