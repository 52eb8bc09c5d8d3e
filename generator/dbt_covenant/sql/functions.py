"""The pure functions that can be evaluated for each value of an enum."""

import hashlib
import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from sqlglot import exp

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.sql.calls import function_name, is_call
from dbt_covenant.sql.outcomes import NOVEL, UNKNOWN, Scalar
from dbt_covenant.sql.plan import Call, Constant, Expression
from dbt_covenant.sql.scalars import number, strict, truth

Function = Callable[..., Scalar]
_MAX_TEXT = 10_000


def text(value: Any) -> str:
    if isinstance(value, Decimal):
        # How many places a decimal prints with depends on its type.
        raise TypeError(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _substring(value: str, start: int, length: int | None = None) -> str:
    if start == 0:
        raise ValueError("engines disagree")
    rest = value[start - 1 if start > 0 else start :]
    return rest if length is None else rest[: max(length, 0)]


def _split_part(value: str, separator: str, index: int) -> str:
    parts = value.split(separator)
    return parts[index - 1 if index > 0 else index] if 0 < abs(index) <= len(parts) else ""


def _pad(value: Any, length: int, fill: str = " ", *, left: bool) -> str:
    whole, padding = text(value)[:length], (fill * _short(length))[: max(length - len(text(value)), 0)]
    return padding + whole if left else whole + padding


def _short(length: int) -> int:
    if length > _MAX_TEXT:
        raise ValueError(length)
    return length


def _join_texts(*values: Any) -> str:
    whole = "".join(map(text, values))
    return whole[: _short(len(whole))]


def _translate(value: str, old: str, new: str) -> str:
    return "".join(new[old.index(char) : old.index(char) + 1] if char in old else char for char in value)


def _divide(left: Any, right: Any) -> Scalar:
    quotient = Decimal(left) / Decimal(right)
    # Some engines round the quotient of two integers.
    return UNKNOWN if isinstance(left, int) and isinstance(right, int) and quotient % 1 else quotient


def _add(left: Any, right: Any) -> Any:
    return (
        _join_texts(left, right) if isinstance(left, str) and isinstance(right, str) else number(left) + number(right)
    )


def _round(value: Any, places: int = 0) -> Decimal:
    return Decimal(value).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*map(number, arguments))


def _one_to_one(function: Callable[..., Any]) -> Function:
    """A value that nobody names is still such a value after a change of case or type."""
    checked = strict(function)
    return lambda value, *others: NOVEL if value is NOVEL else checked(value, *others)


def _lenient(function: Callable[..., Any]) -> Function:
    """For functions that skip NULL in some engines, and return it in others."""
    checked = strict(function)
    return lambda *arguments: UNKNOWN if None in arguments else checked(*arguments)


def coalesce(first: Scalar, second: Scalar) -> Scalar:
    return second if first is None else first


# A function of the node's arguments, taken in the order of the keys.
_STRICT: dict[type[exp.Expr], tuple[Callable[..., Any], str]] = {
    exp.Length: (len, "this"),
    exp.Left: (lambda value, count: value[:count], "this expression"),
    exp.Right: (lambda value, count: value[-count:] if count else "", "this expression"),
    exp.Substring: (_substring, "this start length"),
    exp.SplitPart: (_split_part, "this delimiter part_index"),
    exp.Replace: (lambda value, old, new="": value.replace(old, new) if old else value, "this expression replacement"),
    exp.Translate: (_translate, "this from_ to"),
    exp.Reverse: (lambda value: value[::-1], "this"),
    exp.Repeat: (lambda value, times: _join_texts(value * _short(times)), "this times"),
    exp.Initcap: (lambda value: value.title() if value.replace(" ", "").isalpha() else UNKNOWN, "this"),
    exp.StrPosition: (lambda value, part, start=1: value.find(part, start - 1) + 1, "this substr position"),
    exp.StartsWith: (str.startswith, "this expression"),
    exp.EndsWith: (str.endswith, "this expression"),
    exp.Contains: (lambda value, part: part in value, "this expression"),
    exp.Ascii: (lambda value: ord(value[0]), "this"),
    exp.MD5: (lambda value: hashlib.md5(value.encode(), usedforsecurity=False).hexdigest(), "this"),
    exp.DPipe: (_join_texts, "this expression"),
    exp.Add: (_add, "this expression"),
    exp.Sub: (_numeric(operator.sub), "this expression"),
    exp.Mul: (_numeric(operator.mul), "this expression"),
    exp.Div: (_numeric(_divide), "this expression"),
    exp.IntDiv: (_numeric(lambda left, right: int(Decimal(left) // right)), "this expression"),
    exp.Mod: (_numeric(lambda left, right: number(str(Decimal(left) % right))), "this expression"),
    exp.BitwiseAnd: (operator.and_, "this expression"),
    exp.BitwiseOr: (operator.or_, "this expression"),
    exp.Neg: (_numeric(operator.neg), "this"),
    exp.Abs: (_numeric(abs), "this"),
    exp.Sign: (_numeric(lambda value: (value > 0) - (value < 0)), "this"),
    exp.Floor: (_numeric(lambda value: math.floor(value)), "this decimals"),
    exp.Ceil: (_numeric(lambda value: math.ceil(value)), "this decimals"),
    exp.Round: (_numeric(_round), "this decimals"),
}
_FUNCTIONS: dict[type[exp.Expr], tuple[Function, str]] = {
    **{kind: (strict(function), keys) for kind, (function, keys) in _STRICT.items()},
    exp.Lower: (_one_to_one(str.lower), "this"),
    exp.Upper: (_one_to_one(str.upper), "this"),
    exp.ToChar: (_one_to_one(text), "this format"),
    exp.Concat: (_lenient(_join_texts), "expressions"),
    exp.ConcatWs: (_lenient(lambda separator, *values: separator.join(map(text, values))), "expressions"),
    exp.Greatest: (_lenient(lambda *values: max(values)), "this expressions"),
    exp.Least: (_lenient(lambda *values: min(values)), "this expressions"),
}
# What sqlglot leaves unnamed in some dialect.
_BY_NAME: dict[str, Function] = {
    "btrim": _one_to_one(str.strip),
    "prefix": strict(str.startswith),
    "suffix": strict(str.endswith),
    "to_varchar": _one_to_one(text),
}


def find_function(call: Call, semantics: Semantics) -> tuple[Function, list[Expression]] | None:
    """The function that a call applies and its arguments, if its results can be worked out."""
    if call.kind is exp.Anonymous:
        named = _BY_NAME.get(function_name(call))
        return (named, [*call.operands]) if named else None
    function, roles = _FUNCTIONS.get(call.kind) or _configure_function(call, semantics) or (None, "")
    return function and (function, [operand for role in roles.split() for operand in call.operands_in(role)])


def _configure_function(call: Call, semantics: Semantics) -> tuple[Function, str] | None:
    """Functions that depend on more than their arguments."""
    kind, roles = call.kind, set(call.roles)
    if issubclass(kind, exp.Cast) and is_call(to := call.operand("to"), exp.DataType) and "format" not in roles:
        return _cast(to), "this"
    if kind is exp.Convert and is_call(to := call.operand("this"), exp.DataType) and "style" not in roles:
        return _cast(to), "expression"
    if kind is exp.Trim:
        side = {"LEADING": str.lstrip, "TRAILING": str.rstrip}.get(call.option("position") or "", str.strip)
        return _one_to_one(lambda value, characters=" ": side(value, characters)), "this expression"
    if kind is exp.Pad:
        left = bool(call.option("is_left"))
        return strict(lambda *arguments: _pad(*arguments, left=left)), "this expression fill_pattern"
    if kind is exp.RegexpReplace and roles.isdisjoint(("position", "occurrence")):
        once = semantics.regexp_replace_once
        return strict(lambda *arguments: _replace_matches(once, *arguments)), "this expression replacement modifiers"
    if kind is exp.RegexpExtract and roles.isdisjoint(("position", "parameters")):
        return strict(_extract_match), "this expression group"
    return None


def compile_regex(pattern: str, flags: str = "") -> re.Pattern[str]:
    if re.search(r"\[:|\[\[|\\[mMyYpP]", pattern) or flags.strip("icg"):
        raise ValueError("Python would read it differently")
    return re.compile(pattern, re.IGNORECASE if "i" in flags else 0)


def _replace_matches(once: bool, value: str, pattern: str, replacement: str = "", flags: str = "") -> Scalar:
    if "$" in replacement:
        return UNKNOWN
    return compile_regex(pattern, flags).sub(replacement, value, count=int(once and "g" not in flags))


def _extract_match(value: str, pattern: str, group: int | None = None) -> Scalar:
    match = compile_regex(pattern).search(value)
    # Engines disagree on which group is the default, and on what no match gives.
    return UNKNOWN if not match or (group is None and match.re.groups) else match[group or 0]


def type_parameters(data_type: Call) -> list[int]:
    """Such as the length of a text, or the precision and the scale of a decimal."""
    inner = [part for each in data_type.operands if isinstance(each, Call) for part in each.operands[:1]]
    return [int(part.text) for part in inner if isinstance(part, Constant) and part.text.isdecimal()]


def _cast(to: Call) -> Function:
    kind, parameters = to.option("this"), type_parameters(to)
    if kind in exp.DataType.TEXT_TYPES or kind == exp.DType.BPCHAR:
        size = parameters[0] if parameters else _MAX_TEXT
        return _one_to_one(lambda value: text(value) if len(text(value)) <= size else UNKNOWN)
    if kind in exp.DataType.INTEGER_TYPES:
        return _one_to_one(lambda value: UNKNOWN if number(value) % 1 else int(number(value)))
    if kind in exp.DataType.NUMERIC_TYPES:
        return _one_to_one(lambda value: UNKNOWN if number(value) % 1 and parameters else number(value))
    if kind == exp.DType.BOOLEAN:
        return strict(truth)
    if kind == exp.DType.DATE:
        return strict(lambda value: value if re.fullmatch(r"\d{4}-\d\d-\d\d", value) else UNKNOWN)
    return strict(lambda value: UNKNOWN)
