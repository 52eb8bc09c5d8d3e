"""One spelling for expressions that mean the same."""

from collections.abc import Iterable
from functools import reduce

from sqlglot import Dialect, exp

from dbt_covenant.sql.calls import conditional_parts, connect, function_name, is_call, make_call
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Word, digest_of

_ONE_OF = "one_of"
_ONE = Constant("number", "1")
_NUMERIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Interval)
_DATE_ADDITIONS = (exp.DateAdd, exp.DatetimeAdd, exp.TimestampAdd)


def normalise_call(call: Call) -> Expression:
    """Its operands are in normal form already."""
    kind = call.kind
    if kind is exp.Alias:
        return call.operands[0]
    if kind is exp.Anonymous:
        return make_call(kind, this=function_name(call).upper(), expressions=call.operands_in("expressions"))
    if kind is exp.Case or (kind is exp.If and "false" in call.roles):
        subject, arms, fallback = conditional_parts(call)
        tests = [normalise_call(make_call(exp.EQ, this=subject, expression=t)) if subject else t for t, _ in arms]
        made = [make_call(exp.If, this=test, true=result) for test, (_, result) in zip(tests, arms, strict=True)]
        return make_call(exp.Case, ifs=made, default=None if fallback == NULL else fallback)
    if kind is exp.Interval or kind in _DATE_ADDITIONS:
        return _normalise_time(call)
    if kind is exp.In and (items := call.operands_in("expressions")):
        return make_call(kind, this=call.operand("this"), expressions=in_order(items))
    if kind in (exp.And, exp.Or):
        return connect(kind, in_order(flatten_chain(call)))
    # T-SQL joins text with a plus, and there the order matters.
    is_sum = kind is exp.Add and not any(isinstance(each, Constant) and each.kind == "string" for each in call.operands)
    if is_sum or kind in (exp.EQ, exp.NEQ, exp.Mul):
        operands = in_order(call.operands if kind in (exp.EQ, exp.NEQ) else flatten_chain(call))
        return reduce(lambda left, right: make_call(kind, this=left, expression=right), operands)
    return call


def keep_text_order(call: Call) -> Call:
    """For an engine that joins text with a plus. Only a plus that shows a number or a span of time stays a sum."""
    has_number = any(
        is_call(each, _NUMERIC) or (isinstance(each, Constant) and each.kind == "number") for each in call.operands
    )
    return Call(exp.DPipe, call.operands, call.roles, at=call.at) if call.kind is exp.Add and not has_number else call


def _normalise_time(call: Call) -> Expression:
    """Each way to add time becomes `start + count * interval '1' unit`."""
    is_interval = call.kind is exp.Interval
    count, unit = call.operand("this" if is_interval else "expression"), _name_unit(call.operand("unit"))
    if count is not None and unit:
        one = make_call(exp.Interval, this=Constant("string", "1"), unit=make_call(exp.Var, this=unit))
        if isinstance(count, Constant) and not count.text.lstrip("-").isdecimal():
            return call
        count = Constant("number", count.text) if isinstance(count, Constant) else count
        count = one if count == _ONE else normalise_call(make_call(exp.Mul, this=count, expression=one))
    elif is_interval or not any(is_call(part, exp.Interval) for part in (count, *getattr(count, "operands", ()))):
        return call
    start = call.operand("this")
    return count if is_interval and count else normalise_call(make_call(exp.Add, this=start, expression=count))


def _name_unit(unit: Expression | None) -> str:
    text = unit.option("this") if is_call(unit, exp.Var) else unit.text if isinstance(unit, Word | Constant) else ""
    return str(Dialect.DATE_PART_MAPPING.get(text.upper(), text.upper()))


def normalise_word(word: Word) -> Word:
    return Word(word.text.lower())


def one_of(options: Iterable[Expression]) -> Expression:
    """A value that is any of several, as in the branches of a union."""
    distinct = {digest_of(each): each for option in options for each in options_of(option)}
    ordered = in_order(distinct.values())
    return ordered[0] if len(ordered) == 1 else make_call(exp.Anonymous, this=_ONE_OF.upper(), expressions=ordered)


def options_of(expression: Expression) -> Iterable[Expression]:
    is_choice = isinstance(expression, Call) and function_name(expression) == _ONE_OF
    return expression.operands if isinstance(expression, Call) and is_choice else [expression]


def in_order(expressions: Iterable[Expression]) -> list[Expression]:
    """Any fixed order would do. This one reads well: by the first name in each, with constants last."""
    return sorted(expressions, key=lambda each: (isinstance(each, Constant), _first_text(each), digest_of(each)))


def _first_text(expression: Expression) -> str:
    while isinstance(expression, Call) and expression.operands:
        expression = expression.operands[0]
    return expression.text if isinstance(expression, Word | Constant) else ""


def flatten_chain(call: Call) -> list[Expression]:
    """The operands of a chain such as `a + b + c`. A long part stays whole, as a chain can double with each model."""
    parts: list[Expression] = []
    for each in call.operands:
        parts += flatten_chain(each) if is_call(each, call.kind) and each.size < 500 else [each]
    # A month and then a day is not always the same as a day and then a month.
    return [*call.operands] if call.kind is exp.Add and sum(map(_is_span, parts)) > 1 else parts


def _is_span(expression: Expression) -> bool:
    factors = expression.operands if is_call(expression, exp.Mul) else (expression,)
    return any(is_call(each, exp.Interval) for each in factors)
