"""Every result that an expression can have, given those of its columns. Here UNKNOWN is any value but NULL.

The sets may be too large, and are never too small.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod

from sqlglot import exp

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.markers import PARAMETER
from dbt_covenant.sql.behaviour import DIVISIONS, NEVER_NULL, is_strict, is_total, skips_nulls, value_operands
from dbt_covenant.sql.calls import CONDITIONALS, Kinds, conditional_parts, connect, function_name, is_call, make_call
from dbt_covenant.sql.functions import find_function
from dbt_covenant.sql.outcomes import ANYTHING, NO_RESULT, ONLY_NULL, UNKNOWN, Results, Scalar
from dbt_covenant.sql.passes.proofs.divisors import assume_nonzero, find_divisors
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref, slots_read
from dbt_covenant.sql.relations import EQUALITIES, ORDERINGS, find_relation
from dbt_covenant.sql.scalars import every, negate, scalar_of, some
from dbt_covenant.sql.traversal import walk_expression

# The results of each column, by the number in its `Ref`.
Columns = Mapping[int, Results]

ANYTHING_OR_NULL: Results = ANYTHING | ONLY_NULL
_TRUTHS: Results = frozenset({True, False})
# A column with more values than this is not tried value by value.
_MAX_VALUES = 300
# These give the same in every engine, for plain letters and whole numbers.
_TEXT_FUNCTIONS = (exp.Upper, exp.Lower, exp.Trim, exp.Replace, exp.Left, exp.Length, exp.DPipe, exp.Concat)
_WHOLE_FUNCTIONS = (exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.Abs, exp.Greatest, exp.Least)
_RANGE_TESTS: Kinds = (exp.And, exp.Or, exp.Not, exp.Between, exp.EQ, exp.NEQ, *ORDERINGS)
_MAX_LIMITS = 20
_RAISING = ("error", "raise_error", "fail")


class ResultFinder:
    def __init__(self, semantics: Semantics) -> None:
        self.semantics = semantics
        # The columns that are known to hold whole numbers, and those that hold text.
        self.integers: set[int] = set()
        self.texts: set[int] = set()
        # A pass that needs only keys turns this off. Then every arm of a CASE is taken to be possible.
        self.is_thorough = True

    def find(self, expression: Expression, columns: Columns) -> Results:
        if isinstance(expression, Ref):
            return columns[expression.slot]
        if isinstance(expression, Constant):
            return frozenset({scalar_of(expression)})
        if not isinstance(expression, Call):
            return ANYTHING_OR_NULL
        kind, operands = expression.kind, expression.operands
        if kind in CONDITIONALS and operands:
            return self._find_in_arms(expression, columns)
        if kind is exp.Coalesce:
            return self._find_in_coalesce(operands, columns)
        if (respelled := _respell(expression)) is not None:
            return self.find(respelled, columns)
        if issubclass(kind, NEVER_NULL):
            return ANYTHING
        if function_name(expression) in _RAISING:
            return NO_RESULT
        given = [self.find(operand, columns) for operand in value_operands(expression)]
        if kind in (exp.And, exp.Or, exp.Not):
            return _find_in_logic(kind, given)
        if (kind in EQUALITIES or kind in ORDERINGS or kind in (exp.Is, exp.Like)) and len(given) == 2:
            is_quantified = is_call(operands[1], (exp.Any, exp.All)) or any(is_call(e, exp.Tuple) for e in operands)
            return _TRUTHS | ONLY_NULL if is_quantified else self._find_in_comparison(expression, *given)
        if kind is exp.In:
            # NULL is in no set, though it is certainly outside an empty one.
            return frozenset({False, None}) if given[0] == ONLY_NULL else _TRUTHS | ONLY_NULL
        if kind is exp.Nullif and len(given) == 2:
            return self._find_in_nullif(expression, *given)
        if kind is exp.ConcatWs:
            # Some engines leave a NULL part out, and others give NULL for it.
            deciding = given[:1] if self.semantics.concat_skips_null else given
            return ANYTHING_OR_NULL if any(None in results for results in deciding) else ANYTHING
        return self._find_in_function(expression, given)

    def narrow(self, condition: Expression, columns: Columns, holds: bool = True) -> Columns | None:
        """The results of the columns in the rows where a condition holds, or where it does not. None if no row does."""
        if not self._can_pass(condition, columns, holds):
            return None
        bounds = _find_bounds(condition) if holds and not self.semantics.folds_text else {}
        narrowed = {}
        for slot in dict.fromkeys(slots_read(condition)):
            results = columns[slot]
            if UNKNOWN in results and slot in bounds and self._is_exact(slot, bounds[slot]):
                results = results - ANYTHING | bounds[slot]
            tried = results if len(results) <= _MAX_VALUES else results & ONLY_NULL
            trials = {each: {**columns, slot: frozenset({each})} for each in tried}
            narrowed[slot] = results - {e for e, trial in trials.items() if not self._can_pass(condition, trial, holds)}
        return {**columns, **narrowed}

    def find_nonzero(
        self, condition: Expression, columns: Columns, among: Iterable[int], holds: bool = True
    ) -> set[int]:
        """The columns that are not zero where a condition holds, or where it does not."""
        return {slot for slot in among if not self._can_pass(condition, {**columns, slot: frozenset({0})}, holds)}

    def _can_pass(self, condition: Expression, columns: Columns, holds: bool) -> bool:
        truths = _as_truths(self.find(condition, columns))
        return True in truths if holds else bool(truths - {True})

    def _is_exact(self, slot: int, literals: Results) -> bool:
        """Whether a column that equals one of some literals is that literal. The text '01' equals the number 1."""
        return slot not in self.texts or all(isinstance(each, str) for each in literals)

    def _find_in_arms(self, call: Call, columns: Columns) -> Results:
        subject, arms, fallback = conditional_parts(call)
        equal = exp.NullSafeEQ if call.kind is exp.DecodeCase else exp.EQ
        found: set[Scalar] = set()
        rest: Columns | None = columns
        divisors, nonzero = find_divisors(call), set[int]()
        for test, result in arms:
            condition = make_call(equal, this=subject, expression=test) if subject else test
            if rest is not None and (len(arms) > _MAX_VALUES or not self.is_thorough):
                found |= self.find(result, rest)
            elif rest is not None:
                taking = self.narrow(condition, rest)
                if taking is not None:
                    guarded = nonzero | self.find_nonzero(condition, rest, divisors)
                    found |= self.find(assume_nonzero(result, guarded), taking)
                nonzero |= self.find_nonzero(condition, rest, divisors, holds=False)
                rest = self.narrow(condition, rest, holds=False)
        if rest is None or (not subject and self._covers_all_numbers([test for test, _ in arms], rest)):
            return frozenset(found)
        return frozenset(found | self.find(assume_nonzero(fallback or NULL, nonzero), rest))

    def _covers_all_numbers(self, tests: list[Expression], columns: Columns) -> bool:
        """Whether one of some tests such as `a < 5` and `a >= 5` is certain to hold."""
        slots = {slot for test in tests for slot in slots_read(test)}
        if len(slots) != 1 or (slot := slots.pop()) not in self.integers or columns[slot] != ANYTHING:
            return False
        parts = [part for test in tests for part in walk_expression(test) if not isinstance(part, Ref)]
        limits = {scalar_of(part) for part in parts if isinstance(part, Constant)}
        if any(not isinstance(part, Constant) and not is_call(part, _RANGE_TESTS) for part in parts):
            return False
        whole = {each for each in limits if type(each) is int}
        if whole != limits or not 0 < len(whole) <= _MAX_LIMITS:
            return False
        # The tests give the same for all numbers between two limits, so those beside a limit stand for the rest.
        samples = frozenset(limit + step for limit in whole for step in (-1, 0, 1))
        either = connect(exp.Or, tests)
        return all(self.find(either, {slot: frozenset({sample})}) == {True} for sample in samples)

    def _find_in_coalesce(self, operands: Iterable[Expression], columns: Columns) -> Results:
        found = NO_RESULT
        for operand in operands:
            results = self.find(operand, columns)
            found |= results - ONLY_NULL
            if None not in results:
                return found
        return found | ONLY_NULL

    def _find_in_nullif(self, call: Call, values: Results, unwanted: Results) -> Results:
        equality = make_call(exp.EQ, this=call.operands[0], expression=call.operands[1])
        if True not in self._find_in_comparison(equality, values, unwanted):
            return values
        is_single = len(unwanted) == 1 and UNKNOWN not in unwanted
        return (values - unwanted if is_single else values) | ONLY_NULL

    def _find_in_comparison(self, call: Call, lefts: Results, rights: Results) -> Results:
        is_null_safe = call.kind in (exp.Is, exp.NullSafeEQ, exp.NullSafeNEQ, exp.EqualNull)
        if call.kind is exp.Is and not isinstance(call.operands[1], Constant):
            return _TRUTHS | ONLY_NULL
        if call.kind is exp.Is and call.operands[1] != NULL:
            # IS TRUE holds for any number but zero, and not only for the one that equals TRUE.
            lefts = _as_truths(lefts)
        tested = make_call(exp.NullSafeEQ) if call.kind is exp.Is else call
        relation, is_negated = find_relation(tested, self.semantics)
        is_negated = is_negated or (call.kind is exp.Is and bool(call.option("negate")))

        def compare(left: Scalar, right: Scalar) -> Results:
            if left is None or right is None:
                return frozenset({left is right}) if is_null_safe else ONLY_NULL
            is_text = isinstance(left, str), isinstance(right, str)
            # The order of text depends on the collation, and text beside a number on the engine's casts.
            if is_text[0] != is_text[1] or (is_text[0] and (call.kind in ORDERINGS or _may_be_time(left, right))):
                return _TRUTHS
            return _TRUTHS if (outcome := relation(left, right)) is UNKNOWN else frozenset({outcome})

        if len(lefts) * len(rights) > _MAX_VALUES * 4:
            lefts, rights = _widen(lefts), _widen(rights)
        found = NO_RESULT.union(*(compare(left, right) for left, right in product(lefts, rights)))
        return frozenset(map(negate, found)) if is_negated else found

    def _find_in_function(self, call: Call, given: list[Results]) -> Results:
        semantics = self.semantics
        if call.kind in (exp.Greatest, exp.Least) and _are_words(values := NO_RESULT.union(*given) - ONLY_NULL):
            # Which of them wins depends on the collation.
            has_null = (all if skips_nulls(call, semantics) else any)(None in results for results in given)
            return values | ONLY_NULL if has_null else values
        if skips_nulls(call, semantics):
            is_filled = call.kind is exp.Concat or any(None not in results for results in given)
            nulls = NO_RESULT if is_filled else ONLY_NULL
            return nulls | (ANYTHING if any(None in results for results in given) else self._compute(call, given))
        if not is_strict(call, semantics) and not is_total(call, semantics):
            return ANYTHING_OR_NULL
        if is_strict(call, semantics) and ONLY_NULL in given:
            return ONLY_NULL
        has_divisor = call.kind in DIVISIONS and all(
            not isinstance(each, str) and each not in (0, UNKNOWN) for each in given[-1]
        )
        is_text_cast = call.kind is exp.Cast and _casts_to(call, exp.DataType.TEXT_TYPES)
        can_fail = not (is_total(call, semantics) or has_divisor or is_text_cast)
        nulls = ONLY_NULL if can_fail or any(None in results for results in given) else NO_RESULT
        is_exact = is_strict(call, semantics) or not nulls
        return nulls | (self._compute(call, [results - ONLY_NULL for results in given]) if is_exact else ANYTHING)

    def _compute(self, call: Call, given: list[Results]) -> Results:
        """The results for arguments that are not NULL."""
        values = [each for results in given for each in results]
        is_whole = all(type(each) is int for each in values)
        is_text = all(isinstance(each, str) and each.isascii() for each in values)
        if call.kind is exp.Cast and values and all(isinstance(each, bool) for each in values):
            return frozenset(map(int, map(bool, values))) if _casts_to(call, exp.DataType.INTEGER_TYPES) else ANYTHING
        if call.kind is exp.Cast:
            is_kept = _casts_to(call, exp.DataType.INTEGER_TYPES if is_whole else {exp.DType.TEXT, exp.DType.VARCHAR})
            is_known = (is_whole or (is_text and not _may_be_time(*values))) and is_kept
        else:
            is_known = (is_text and call.kind in _TEXT_FUNCTIONS) or (is_whole and call.kind in _WHOLE_FUNCTIONS)
        known = find_function(call, self.semantics) if is_known and prod(map(len, given)) <= _MAX_VALUES else None
        if known is None or known[1] != value_operands(call):
            return ANYTHING
        return frozenset(known[0](*arguments) for arguments in product(*given))


def _respell(call: Call) -> Expression | None:
    """IN and BETWEEN, as the comparisons that they stand for."""
    tested = call.operand("this")
    if call.kind is exp.In and set(call.roles) == {"this", "expressions"} and len(call.operands) <= _MAX_VALUES:
        return connect(exp.Or, [make_call(exp.EQ, this=tested, expression=e) for e in call.operands_in("expressions")])
    if call.kind is exp.Between and not call.option("symmetric"):
        bounds = ((exp.GTE, "low"), (exp.LTE, "high"))
        return connect(exp.And, [make_call(kind, this=tested, expression=call.operand(role)) for kind, role in bounds])
    return None


def _find_in_logic(kind: type[exp.Expr], given: list[Results]) -> Results:
    # An operand that would raise an error may never be evaluated.
    first, *others = (_as_truths(results) or _TRUTHS for results in given)
    combine: Callable[[Iterable[Scalar]], Scalar] = every if kind is exp.And else some
    for other in others:
        first = frozenset(map(combine, product(first, other)))
    return frozenset(map(negate, first)) if kind is exp.Not else first


def _as_truths(results: Results) -> Results:
    if all(each is None or isinstance(each, bool) for each in results):
        return results
    return _TRUTHS | results & ONLY_NULL


def _widen(results: Results) -> Results:
    return results if len(results) <= 2 else ANYTHING | results & ONLY_NULL


def _find_bounds(condition: Expression) -> dict[int, Results]:
    """The columns that a condition holds to a few literals."""
    if not isinstance(condition, Call):
        return {}
    if (respelled := _respell(condition)) is not None:
        return _find_bounds(respelled)
    if condition.kind is exp.EQ and len(condition.operands) == 2:
        for column, literal in (condition.operands, condition.operands[::-1]):
            if isinstance(column, Ref) and isinstance(literal, Constant) and PARAMETER not in literal.text:
                # Quoted digits may be compared with a number or a date, which has other spellings.
                value = scalar_of(literal)
                return {} if _may_be_time(value) else {column.slot: frozenset({value}) - ONLY_NULL}
    parts = [_find_bounds(each) for each in condition.operands] if condition.kind in (exp.And, exp.Or) else [{}]
    if condition.kind is exp.And:
        return {slot: results for part in parts for slot, results in part.items()}
    shared = set(parts[0]).intersection(*parts[1:])
    return {slot: NO_RESULT.union(*(part[slot] for part in parts)) for slot in shared}


def _are_words(values: Results) -> bool:
    return all(isinstance(each, str) and not _may_be_time(each) for each in values)


def _may_be_time(*values: Scalar) -> bool:
    """Whether some texts could all stand for dates or numbers, of which unequal texts can be equal values."""
    return all(isinstance(each, str) and each[:1].isdigit() and not any(map(str.isalpha, each)) for each in values)


def _casts_to(call: Call, kinds: Iterable[object]) -> bool:
    return isinstance(to := call.operand("to"), Call) and to.option("this") in kinds
