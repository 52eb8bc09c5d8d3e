"""SQL's three-valued logic and its comparisons, on single values. UNKNOWN stands for any value at all."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from dbt_covenant.markers import PARAMETER
from dbt_covenant.sql.outcomes import NOVEL, UNKNOWN, Scalar, Special
from dbt_covenant.sql.plan import Constant

_TRUTHS = {"true": True, "t": True, "false": False, "f": False}


def truth(value: Scalar) -> Scalar:
    if isinstance(value, str):
        return _TRUTHS.get(value.lower(), UNKNOWN)
    return UNKNOWN if isinstance(value, Special) else None if value is None else bool(value)


def scalar_of(constant: Constant) -> Scalar:
    if constant.kind == "null":
        return None
    if constant.kind == "boolean":
        return constant.text == "true"
    if PARAMETER in constant.text:
        return UNKNOWN
    return strict(number)(constant.text) if constant.kind == "number" else constant.text


def every(values: Iterable[Scalar]) -> Scalar:
    seen = set(map(truth, values))
    return next(outcome for outcome in (False, UNKNOWN, None, True) if outcome in seen or outcome is True)


def some(values: Iterable[Scalar]) -> Scalar:
    seen = set(map(truth, values))
    return next(outcome for outcome in (True, UNKNOWN, None, False) if outcome in seen or outcome is False)


def negate(value: Scalar) -> Scalar:
    value = truth(value)
    return not value if isinstance(value, bool) else value


def strict(function: Callable[..., Any]) -> Callable[..., Scalar]:
    """NULL in gives NULL out. Whatever the function cannot do with its arguments is unknown."""

    def call(*arguments: Scalar) -> Scalar:
        if None in arguments:
            return None
        if UNKNOWN in arguments or NOVEL in arguments:
            return UNKNOWN
        try:
            result: Scalar = function(*arguments)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, re.error):
            return UNKNOWN
        return result

    return call


def number(value: Any) -> int | Decimal:
    if isinstance(value, int | Decimal):
        return value
    try:
        parsed = Decimal(value)
    except InvalidOperation:
        raise ValueError(value) from None
    if not parsed.is_finite() or abs(parsed.adjusted()) > 400:
        raise ValueError(value)
    return int(parsed) if value.strip().lstrip("+-").isdigit() else parsed


def comparison(relation: Callable[[Any, Any], bool], fold: bool) -> Callable[[Scalar, Scalar], Scalar]:
    """With `fold`, text compares as in SQL Server's default collation."""

    @strict
    def compare(left: Any, right: Any) -> Scalar:
        if isinstance(left, str) and isinstance(right, str):
            return relation(left.rstrip(" ").lower(), right.rstrip(" ").lower()) if fold else relation(left, right)
        left, right = (_TRUTHS.get(side.lower(), side) if isinstance(side, str) else side for side in (left, right))
        return relation(number(left), number(right))

    return compare


def equality(fold: bool) -> Callable[[Scalar, Scalar], Scalar]:
    compare = comparison(lambda left, right: bool(left == right), fold)

    def equal(left: Scalar, right: Scalar) -> Scalar:
        if not fold and type(left) is str and type(right) is str:
            return left == right
        if (left is NOVEL and _is_plain(right)) or (right is NOVEL and _is_plain(left)):
            return False
        return compare(left, right)

    return equal


def null_safe(equal: Callable[[Scalar, Scalar], Scalar]) -> Callable[[Scalar, Scalar], Scalar]:
    def same(left: Scalar, right: Scalar) -> Scalar:
        if (left is None or right is None) and UNKNOWN not in (left, right):
            return left is right
        return UNKNOWN if UNKNOWN in (left, right) else equal(left, right)

    return same


def like(text: str, pattern: str, escape: str, fold: bool, classes: bool) -> bool:
    """With `classes`, brackets hold a set of characters, as in T-SQL."""
    wildcard = _wildcard(pattern, escape, classes)
    return fnmatchcase(text.lower(), wildcard.lower()) if fold else fnmatchcase(text, wildcard)


@lru_cache(maxsize=1024)
def _wildcard(pattern: str, escape: str, classes: bool) -> str:
    parts = []
    escaped = f"{re.escape(escape)}.|" if escape else ""
    for token in re.findall(escaped + (r"\[[^]]+\]|." if classes else "."), pattern, re.DOTALL):
        if len(token) > 2:
            parts.append(token.replace("[^", "[!"))
        else:
            parts.append({"%": "*", "_": "?"}.get(token) or (f"[{token[-1]}]" if token[-1] in "*?[" else token[-1]))
    return "".join(parts)


def _is_plain(value: Scalar) -> bool:
    return value is not None and not isinstance(value, Special)
