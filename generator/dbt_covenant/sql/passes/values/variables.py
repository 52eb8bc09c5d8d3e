"""Which values each variable can still have, given the filters and the CASE arms on the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod

from dbt_covenant.sql.outcomes import (
    ANYTHING,
    NOVEL,
    NULL_BIT,
    ONLY_NULL,
    UNKNOWN,
    Cases,
    Outcomes,
    Results,
    Scalar,
    set_bits,
    union,
)
from dbt_covenant.sql.scalars import truth
from dbt_covenant.sql.tables import Variable

# By the number of a variable, a mask of its values. A negative mask holds all but a few.
Masks = Mapping[int, int]
_MAX_COMBINATIONS = 4096
_MAX_WORK = 100_000


class Variables:
    def __init__(self) -> None:
        # A variable's number is its place here. A query owns those that were made since it began.
        self.all: list[Variable] = []
        self.excluded: list[int] = []
        # What is ruled out only inside a CASE arm or a correlated subquery.
        self.assumed: Masks = {}
        self._copies: dict[int, list[int]] = {}
        self._pinned: set[int] = set()
        self._sets: dict[tuple[int, int], frozenset[Scalar]] = {}

    def add(self, variable: Variable, excluded: int, originals: Iterable[int] = ()) -> int:
        for original in originals:
            self._copies.setdefault(original, []).append(len(self.all))
        self.all.append(variable)
        self.excluded.append(excluded)
        return len(self.all) - 1

    def every_value(self, number: int) -> int:
        return (1 << len(self.all[number].values)) - 1

    def values_in(self, number: int, mask: int) -> frozenset[Scalar]:
        """Equal masks share one set, as a pivot has a test for each value, and all values reach each test."""
        if (number, mask) not in self._sets:
            values = self.all[number].values
            self._sets[number, mask] = frozenset([values[index] for index in set_bits(mask)])
        return self._sets[number, mask]

    def live(self, number: int) -> int:
        return self.every_value(number) & ~(self.excluded[number] | self.assumed.get(number, 0))

    def possible(self, outcomes: Outcomes) -> Results:
        best = outcomes.results
        for number, cases in outcomes.cases.items():
            live = frozenset(cases.within(self.live(number)))
            if UNKNOWN not in live:
                best = live if UNKNOWN in best else best & live
        return best

    def cases_for(self, outcomes: Outcomes, number: int) -> Cases:
        """Also for a variable that the outcomes do not depend on."""
        if number in outcomes.cases:
            return outcomes.cases[number]
        return Cases(dict.fromkeys(self.possible(outcomes), self.every_value(number)), 0, is_direct=False)

    def apply(self, function: Callable[..., Scalar], operands: Sequence[Outcomes], is_direct: bool = False) -> Outcomes:
        """A function of some operands, evaluated for every value of every variable in them."""
        numbers = dict.fromkeys(number for operand in operands for number in operand.cases)
        if not numbers:
            return Outcomes(results=_apply_to_sets(function, [operand.results for operand in operands]))
        made = {}
        for number in numbers:
            parts = [self.cases_for(operand, number) for operand in operands]
            masks = _apply_to_cases(function, parts, self.every_value(number))
            only_null = masks.get(None, 0) & ~union(mask for result, mask in masks.items() if result is not None)
            carried = union(part.carried for part in parts) & ~only_null
            made[number] = Cases(masks, carried, is_direct and any(part.is_direct for part in parts))
        return Outcomes(made)

    def filter(self, condition: Outcomes, owned: range) -> None:
        """Keep the rows for which a condition can be true. For variables that are not owned, that is only assumed."""
        for number, failing in find_failing(condition).items():
            if number not in owned:
                self.assume({number: failing})
                continue
            everything, values = self.every_value(number), self.all[number].values
            excluded = self.excluded[number] = (self.excluded[number] | failing) & everything
            if values[-1] is NOVEL and excluded >> len(values) - 1 and everything & ~excluded & ~NULL_BIT:
                self._pinned.add(number)

    def assume(self, excluded: Masks) -> None:
        if excluded:
            self.assumed = {**self.assumed, **{n: self.assumed.get(n, 0) | mask for n, mask in excluded.items()}}

    @contextmanager
    def supposing(self, excluded: Masks | None = None) -> Iterator[None]:
        """What is assumed inside is forgotten afterwards."""
        before = self.assumed
        self.assume(excluded or {})
        yield
        self.assumed = before

    def is_pinned(self, number: int) -> bool:
        """Whether every use of it is filtered to values that exist today."""
        waiting, seen = [number], set()
        while waiting:
            if (each := waiting.pop()) not in self._pinned and each not in seen:
                if each not in self._copies:
                    return False
                seen.add(each)
                waiting += self._copies[each]
        return True

    def pick(self, outcomes: Outcomes, otherwise: Results = ONLY_NULL) -> Outcomes:
        """The value in some other row, as `max` or `lag` gives it, or `otherwise` if there is no such row."""
        made = {}
        for old, cases in outcomes.cases.items():
            # The highest of a group's yes-or-no flags says nothing about any one of its rows.
            if cases.is_direct or len(cases.masks.keys() - ONLY_NULL) > 2:
                new = self.add(self.all[old], self.every_value(old) & ~self.live(old) & ~NULL_BIT)
                made[new] = _add_results_for_null(cases, otherwise)
        return Outcomes(made) if made else Outcomes(results=self.possible(outcomes) | otherwise)

    def allow_null(self, outcomes: Outcomes) -> Outcomes:
        """The value on the side of an outer join that may find no row."""
        if not outcomes.cases:
            return outcomes if UNKNOWN in outcomes.results else Outcomes(results=outcomes.results | ONLY_NULL)
        for number in outcomes.cases:
            self.excluded[number] &= ~NULL_BIT
        return Outcomes({n: _add_results_for_null(cases, ONLY_NULL) for n, cases in outcomes.cases.items()})


def can_be_true(cases: Cases) -> int:
    return union(mask for result, mask in cases.masks.items() if truth(result))


def is_surely_true(cases: Cases) -> int:
    return can_be_true(cases) & ~union(mask for result, mask in cases.masks.items() if truth(result) is not True)


def find_failing(condition: Outcomes) -> Masks:
    return {number: ~can_be_true(cases) for number, cases in condition.cases.items()}


def _add_results_for_null(cases: Cases, results: Results) -> Cases:
    masks = {**cases.masks, **{result: cases.masks.get(result, 0) | NULL_BIT for result in results}}
    return Cases(masks, cases.carried, cases.is_direct)


def _apply_to_sets(function: Callable[..., Scalar], operands: Sequence[Iterable[Scalar]]) -> Results:
    choices = [[*operand] for operand in operands]
    if prod(map(len, choices)) > _MAX_COMBINATIONS:
        return ANYTHING
    return frozenset([function(*arguments) for arguments in product(*choices)])


def _apply_to_cases(function: Callable[..., Scalar], parts: Sequence[Cases], everything: int) -> dict[Scalar, int]:
    """It goes through the combinations of results or through the values, whichever are fewer."""
    masks: dict[Scalar, int] = {}
    sizes = [len(part.masks) for part in parts]
    if prod(sizes) <= max(4 * max(sizes), 64):
        for combination in product(*(part.masks.items() for part in parts)):
            shared = everything
            for _, mask in combination:
                shared &= mask
            if shared:
                result = function(*[argument for argument, _ in combination])
                masks[result] = masks.get(result, 0) | shared
    elif any(sum(mask.bit_count() for mask in part.masks.values()) > _MAX_WORK for part in parts):
        masks[UNKNOWN] = everything
    else:
        for index in set_bits(everything):
            for result in _apply_to_sets(function, [part.by_value.get(index, ()) for part in parts]):
                masks[result] = masks.get(result, 0) | 1 << index
    return masks
