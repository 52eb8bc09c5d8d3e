"""What a comparison or a pattern tests, as a function of two values."""

import operator
import re
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.sql.functions import compile_regex
from dbt_covenant.sql.outcomes import Scalar
from dbt_covenant.sql.plan import Call, Constant
from dbt_covenant.sql.scalars import comparison, equality, like, null_safe, strict

Relation = Callable[[Scalar, Scalar], Scalar]

ORDERINGS: dict[type[exp.Expr], Callable[[Any, Any], bool]] = {
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
}
EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.EqualNull)
PATTERNS = (exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike, exp.RegexpFullMatch, exp.SimilarTo, exp.Glob)


def find_relation(call: Call, semantics: Semantics, escape: str | None = None) -> tuple[Relation, bool]:
    """What a comparison tests, and whether it says the opposite. `escape` is that of a LIKE, if it names one."""
    if call.kind in ORDERINGS:
        return comparison(ORDERINGS[call.kind], fold=semantics.folds_text), False
    if call.kind in PATTERNS:
        return _find_pattern(call, semantics, escape), bool(call.option("negate"))
    equal = equality(fold=semantics.folds_text)
    return equal if call.kind in (exp.EQ, exp.NEQ) else null_safe(equal), call.kind in (exp.NEQ, exp.NullSafeNEQ)


def _find_pattern(call: Call, semantics: Semantics, escape: str | None) -> Relation:
    kind = call.kind
    fold = kind in (exp.ILike, exp.RegexpILike) or semantics.folds_text
    if kind in (exp.Like, exp.ILike):
        mark = escape if escape is not None else "\\" if semantics.like_escapes_by_backslash else ""
        return strict(lambda value, pattern: like(value, pattern, mark, fold, classes=semantics.like_has_classes))
    if kind is exp.Glob:
        return strict(lambda value, pattern: like(value, _glob_as_like(pattern), "\\", fold, classes=True))
    flag = call.operand("flag")
    flags = (flag.text if isinstance(flag, Constant) else "") + ("i" if fold else "")
    if kind is exp.SimilarTo and not semantics.similar_to_is_regex:
        return strict(lambda value, pattern: bool(compile_regex(_similar_as_regex(pattern)).fullmatch(value)))
    if kind in (exp.SimilarTo, exp.RegexpFullMatch) or call.option("full_match"):
        return strict(lambda value, pattern: bool(compile_regex(pattern, flags).fullmatch(value)))
    return strict(lambda value, pattern: bool(compile_regex(pattern, flags).search(value)))


def _glob_as_like(glob: str) -> str:
    return re.sub(r"([%_])", r"\\\1", glob).replace("*", "%").replace("?", "_")


def _similar_as_regex(similar: str) -> str:
    return re.sub(r"\\.|[%_.]", lambda match: {"%": ".*", "_": ".", ".": r"\."}.get(match[0], match[0]), similar)
