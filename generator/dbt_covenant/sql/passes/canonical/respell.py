"""One spelling for conditions that mean the same. It goes further than `normal_form`, as nobody has to read it."""

from sqlglot import exp

from dbt_covenant.sql.calls import conditional_parts, connect, is_call, make_call
from dbt_covenant.sql.normal_form import in_order, normalise_call
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, digest_of

TRUE, FALSE = Constant("boolean", "true"), Constant("boolean", "false")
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
        return _connect_terms(kind, [*operands])
    is_simple = not any(is_call(operand, (exp.Any, exp.All, exp.Tuple)) for operand in operands)
    if kind is exp.In and tested and is_simple and set(call.roles) == {"this", "expressions"}:
        return _connect_terms(exp.Or, [_compare(exp.EQ, tested, each) for each in call.operands_in("expressions")])
    if kind is exp.Between and len(operands) == 3 and not call.option("symmetric"):
        low, high = (call.operands_in(role)[0] for role in ("low", "high"))
        return _connect_terms(exp.And, [_compare(exp.LTE, low, operands[0]), _compare(exp.LTE, operands[0], high)])
    if kind in _OPPOSITES and len(operands) == 2:
        return (
            _compare(kind, *operands) if is_simple else make_call(exp.Anonymous, this=kind.key, expressions=[*operands])
        )
    if kind is exp.Count and (
        not operands or (isinstance(tested, Constant) and tested != NULL) or tested == Call(exp.Star)
    ):
        return Call(exp.Count)
    if kind is exp.DataType and call.option("this") is exp.DType.VARCHAR and not operands:
        return make_call(kind, this=exp.DType.TEXT)
    if kind is exp.Cast and is_call(tested, kind) and tested.kind is kind and tested.operands[1:] == operands[1:]:
        return tested
    if kind is exp.Coalesce:
        flat = [
            part for each in operands for part in (each.operands if is_call(each, kind) and each.size < 200 else [each])
        ]
        return flat[0] if len(flat) == 1 else make_call(kind, this=flat[0], expressions=flat[1:])
    if kind is _ARMS and is_call(fallback := operands[-1], _ARMS) and fallback.size < 200:
        return make_call(_ARMS, expressions=[*operands[:-1], *fallback.operands])
    return normalise_call(call)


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
        return _connect_terms(_OPPOSITES[term.kind], [negate_term(each) for each in term.operands])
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


def _connect_terms(kind: type[exp.Expr], terms: list[Expression]) -> Expression:
    neutral = TRUE if kind is exp.And else FALSE
    flat = (part for each in terms for part in (each.operands if is_call(each, kind) else [each]))
    distinct = {digest_of(each): each for each in flat if each != neutral}
    return connect(kind, in_order(distinct.values())) if distinct else neutral
