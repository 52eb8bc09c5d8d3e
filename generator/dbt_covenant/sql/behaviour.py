"""How each function treats NULL and rows. A function that is in none of these lists is not relied on."""

import re

from sqlglot import exp

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.sql.calls import function_name
from dbt_covenant.sql.plan import Call, Constant, Expression
from dbt_covenant.sql.traversal import walk_expression

# Each gives NULL if and only if an argument is NULL.
_TOTAL = frozenset(
    getattr(exp, name)
    for name in """
    Add Sub Mul Neg Abs Sign Round Floor Ceil DPipe Upper Lower Initcap Trim Length Left Right Substring Replace Reverse
    Pad Translate StartsWith EndsWith StrPosition MD5 MD5Digest SHA SHA2 Hex LowerHex FarmFingerprint DateTrunc
    TimestampTrunc DatetimeTrunc Extract Year Quarter Month Week Day DayOfWeek DayOfMonth DayOfYear Hour Minute DateAdd
    DateSub DatetimeAdd TimestampAdd TimestampSub DateDiff DatetimeDiff TimestampDiff LastDay AtTimeZone Interval
    TimeToStr TimeToUnix Dayname Monthname DayOfWeekIso Second Contains EQ NEQ GT GTE LT LTE Like ILike Not BitwiseAnd
    BitwiseOr
    """.split()
)
_TOTAL_NAMES = ("date_part", "datepart", "btrim")
# Each gives NULL for NULL, and may give it for other arguments too.
_STRICT = frozenset(
    getattr(exp, name)
    for name in """
    TryCast Div IntDiv Mod SafeDivide Pow Sqrt Ln Log Exp RegexpLike RegexpILike RegexpFullMatch RegexpReplace
    RegexpExtract SplitPart StrToDate StrToTime TsOrDsToDate Date
    """.split()
)
DIVISIONS = (exp.Div, exp.IntDiv, exp.Mod)
_CONVERSIONS = (exp.Cast, exp.Date, exp.TsOrDsToDate)
# Each is never NULL.
NEVER_NULL = (
    *(exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.CurrentDatetime, exp.Uuid, exp.Rand),
    *(exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Exists),
)
# Arguments that say how to compute, such as a type or a unit of time. They are no values.
_SETTINGS = (exp.DataType, exp.Var)
_VOLATILE = (exp.Anonymous, exp.Rand, exp.Randn, exp.Randstr, exp.Uuid, exp.NextValueFor, exp.Uniform, exp.Normal)
_VOLATILE_NAME = re.compile(r"seq\d|zipf|randbytes|shuffle|monotonically")
_MULTIPLYING = (exp.Explode, exp.Inline, exp.ExplodingGenerateSeries, exp.Unnest)
_MULTIPLYING_NAME = re.compile(
    r"unnest|(pos)?explode|inline|stack$|generate_(series|subscripts)|\w+_to_table$|regexp_matches$"
    r"|jsonb?_(array_elements|each|object_keys|to_recordset|populate_recordset|path_query$|tuple)|s(keys|vals)$"
)


def is_total(call: Call, semantics: Semantics) -> bool:
    if call.kind in _CONVERSIONS:
        return not semantics.failed_cast_is_null and not call.option("safe")
    if call.kind in DIVISIONS:
        return not semantics.division_by_zero_is_null
    return call.kind in _TOTAL or function_name(call) in _TOTAL_NAMES or _is_strict_in_engine(call, semantics)


def is_strict(call: Call, semantics: Semantics) -> bool:
    """Whether any NULL among its arguments makes it NULL."""
    kind = call.kind
    if kind in (exp.RegexpReplace, exp.RegexpExtract, exp.Replace, exp.Round, exp.Trim, exp.Pad, exp.Substring):
        # Some engines ignore a NULL among the later arguments of these.
        return not any(map(_may_be_null, call.operands[1:]))
    is_listed = kind in _TOTAL or kind in _STRICT or kind is exp.Cast or function_name(call) in _TOTAL_NAMES
    return is_listed or _is_strict_in_engine(call, semantics)


def skips_nulls(call: Call, semantics: Semantics) -> bool:
    if call.kind is exp.Concat:
        return semantics.concat_skips_null
    return call.kind in (exp.Greatest, exp.Least) and semantics.greatest_skips_null


def value_operands(call: Call) -> list[Expression]:
    pairs = zip(call.roles, call.operands, strict=True)
    return [
        operand
        for role, operand in pairs
        if role != "unit"
        and not (isinstance(operand, Call) and operand.kind in _SETTINGS)
        and not (call.kind is exp.Extract and role == "this")
    ]


def is_repeatable(expression: Expression) -> bool:
    """Whether equal inputs are certain to give equal results."""
    return not any(isinstance(part, Call) and is_volatile(part) for part in walk_expression(expression))


def is_volatile(call: Call) -> bool:
    return issubclass(call.kind, _VOLATILE) or bool(_VOLATILE_NAME.match(call.kind.key))


def find_multiplying_calls(expression: Expression) -> list[Call]:
    """The functions in a select list that turn one row into several, or into none."""
    calls = (part for part in walk_expression(expression) if isinstance(part, Call))
    return [c for c in calls if issubclass(c.kind, _MULTIPLYING) or _MULTIPLYING_NAME.match(function_name(c))]


def _is_strict_in_engine(call: Call, semantics: Semantics) -> bool:
    return call.kind in (exp.Concat, exp.Greatest, exp.Least) and not skips_nulls(call, semantics)


def _may_be_null(expression: Expression) -> bool:
    return not isinstance(expression, Constant) or expression.kind == "null"
