"""One spelling for conditions that mean the same. It goes further than `normal_form`, as nobody has to read it."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_covenant.sql.calls import conditional_parts, connect, is_call, make_call
from dbt_covenant.sql.normal_form import in_order, normalise_call
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, digest_of

TRUE, FALSE = Constant("boolean", "true"), Constant("boolean", "false")
ONE = Constant("number", "1")
# Aggregates that leave out NULL, so that a FILTER can be written into their argument.
_SKIPPING_NULL = (exp.Sum, exp.Min, exp.Max, exp.Avg, exp.Count)
_ARMS = exp.DecodeCase
_OPPOSITES: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.EQ: exp.NEQ,
    exp.NullSafeEQ: exp.NullSafeNEQ,
    exp.And: exp.Or,
    exp.LT: exp.GTE,
    exp.LTE: exp.GT,
}
_OPPOSITES |= {opposite: kind for kind, opposite in _OPPOSITES.items()}
_MIRRORS: dict[type[exp.Expr], type[exp.Expr]] = {exp.GT: exp.LT, exp.GTE: exp.LTE}
# The order of their operands does not matter.
SYMMETRIC = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.And, exp.Or, exp.Mul, exp.Add)


def respell_call(call: Call) -> Expression:
    """Its operands are respelled already."""
    kind, operands, tested = call.kind, call.operands, call.operand("this")
    if call.option("negate") and kind in (exp.Is, exp.Like, exp.ILike):
        options = tuple(option for option in call.options if option[0] != "negate")
        return negate_term(respell_call(Call(kind, operands, call.roles, options)))
    if kind is exp.Not and tested:
        return negate_term(tested)
    if kind in (exp.And, exp.Or):
        return connect_terms(kind, [*operands])
    is_simple = not any(is_call(operand, (exp.Any, exp.All, exp.Tuple)) for operand in operands)
    if kind is exp.In and tested and is_simple and set(call.roles) == {"this", "expressions"}:
        return connect_terms(exp.Or, [_compare(exp.EQ, tested, each) for each in call.operands_in("expressions")])
    if kind is exp.Between and len(operands) == 3 and not call.option("symmetric"):
        low, high = (call.operands_in(role)[0] for role in ("low", "high"))
        return connect_terms(exp.And, [_compare(exp.LTE, low, operands[0]), _compare(exp.LTE, operands[0], high)])
    if kind in _OPPOSITES and len(operands) == 2:
        return (
            _compare(kind, *operands) if is_simple else make_call(exp.Anonymous, this=kind.key, expressions=[*operands])
        )
    if kind is exp.Count and (
        not operands or (isinstance(tested, Constant) and tested != NULL) or tested == Call(exp.Star)
    ):
        return Call(exp.Count)
    if kind is exp.Count:
        return Call(kind, operands, call.roles)
    if kind is exp.DataType and call.option("this") is exp.DType.VARCHAR and not operands:
        return make_call(kind, this=exp.DType.TEXT)
    if kind is exp.Cast and is_call(tested, kind) and tested.kind is kind and tested.operands[1:] == operands[1:]:
        return tested
    if kind is exp.Coalesce:
        return _coalesce_terms(operands)
    if kind is _ARMS:
        return _respell_arms(operands)
    if kind is exp.Nullif and len(operands) == 2:
        return _respell_arms((_compare(exp.EQ, *operands), NULL, operands[0]))
    if kind is exp.Filter:
        return _move_filter_inside(call)
    if kind is exp.Window:
        return _drop_idle_order(call)
    return normalise_call(call)


def _coalesce_terms(terms: Sequence[Expression]) -> Expression:
    flat: list[Expression] = []
    for each in terms:
        flat += each.operands if is_call(each, exp.Coalesce) and each.size < 200 else [each]
    return flat[0] if len(flat) == 1 else make_call(exp.Coalesce, this=flat[0], expressions=flat[1:])


def _respell_arms(parts: Sequence[Expression]) -> Expression:
    if is_call(fallback := parts[-1], _ARMS) and fallback.size < 200:
        return make_call(_ARMS, expressions=[*parts[:-1], *fallback.operands])
    if len(parts) == 3:
        test, chosen, other = parts
        if is_call(test, exp.Not) and is_call(test.operands[0], exp.Is):
            # IS never gives NULL, so its opposite takes exactly the other arm.
            return _respell_arms((test.operands[0], other, chosen))
        if is_call(test, exp.Is) and [*map(digest_of, test.operands)] == [digest_of(other), digest_of(NULL)]:
            return _coalesce_terms([other, chosen])
        if isinstance(test, Constant) and test.kind == "boolean":
            return chosen if test == TRUE else other
    return make_call(_ARMS, expressions=[*parts])


def _move_filter_inside(call: Call) -> Expression:
    """`sum(x) filter (where c)` is `sum(case when c then x end)`."""
    total, where = call.operand("this"), call.operand("expression")
    if not (is_call(total, _SKIPPING_NULL) and is_call(where, exp.Where)) or len(total.operands) > 1:
        return call
    value = total.operands[0] if total.operands else ONE
    if is_call(value, (exp.Distinct, exp.Order, exp.Star)):
        return call
    return respell_call(make_call(total.kind, this=_respell_arms((where.operands[0], value, NULL))))


def _drop_idle_order(window: Call) -> Call:
    """The keys of a partition are the same in all its rows, so they do not decide a row's number."""
    order, keys = window.operand("order"), window.operands_in("partition_by")
    if not is_call(window.operand("this"), exp.RowNumber) or not isinstance(order, Call) or window.option("alias"):
        return window
    digests = set(map(digest_of, keys))
    kept = [e for e in order.operands if not (is_call(e, exp.Ordered) and digest_of(e.operands[0]) in digests)]
    order = make_call(exp.Order, expressions=kept)
    return window.with_operands(
        tuple(order if role == "order" else each for role, each in zip(window.roles, window.operands, strict=True))
    )


def flatten_conditional(call: Call) -> Call:
    """Any CASE, IF or DECODE as one list: each condition with its result, and then the fallback."""
    subject, arms, fallback = conditional_parts(call)
    equal = exp.NullSafeEQ if call.kind is exp.DecodeCase else exp.EQ
    tests = [make_call(equal, this=subject, expression=test) if subject else test for test, _ in arms]
    parts = [part for test, (_, result) in zip(tests, arms, strict=True) for part in (test, result)]
    return make_call(_ARMS, expressions=[*parts, fallback or NULL])


def negate_term(term: Expression) -> Expression:
    if isinstance(term, Constant) and term.kind == "boolean":
        return FALSE if term == TRUE else TRUE
    if is_call(term, exp.Not):
        return term.operands[0]
    if not isinstance(term, Call) or term.kind not in _OPPOSITES or term.size > 500:
        return make_call(exp.Not, this=term)
    if term.kind in (exp.And, exp.Or):
        return connect_terms(_OPPOSITES[term.kind], [negate_term(each) for each in term.operands])
    return _compare(_OPPOSITES[term.kind], *term.operands)


def _compare(kind: type[exp.Expr], left: Expression, right: Expression) -> Expression:
    if kind in _MIRRORS:
        kind, left, right = _MIRRORS[kind], right, left
    elif kind in SYMMETRIC:
        left, right = in_order([left, right])
    if kind in (exp.EQ, exp.NEQ) and isinstance(right, Constant):
        if right.kind == "boolean":
            return left if (right == TRUE) == (kind is exp.EQ) else negate_term(left)
        if isinstance(left, Constant) and left == right != NULL:
            return TRUE if kind is exp.EQ else FALSE
    if kind in (exp.NullSafeEQ, exp.NullSafeNEQ) and right == NULL:
        is_null = make_call(exp.Is, this=left, expression=NULL)
        return is_null if kind is exp.NullSafeEQ else negate_term(is_null)
    return make_call(kind, this=left, expression=right)


def connect_terms(kind: type[exp.Expr], terms: list[Expression]) -> Expression:
    neutral = TRUE if kind is exp.And else FALSE
    flat = (part for each in terms for part in (each.operands if is_call(each, kind) else [each]))
    distinct = {digest_of(each): each for each in flat if each != neutral}
    if digest_of(decisive := negate_term(neutral)) in distinct:
        return decisive
    return connect(kind, in_order(distinct.values())) if distinct else neutral
