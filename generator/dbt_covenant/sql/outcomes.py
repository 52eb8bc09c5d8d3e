"""What an expression can give, for each value of each enum that it depends on.

A set of an enum's values is a bit mask, so that a CASE with an arm for each value takes one step for each arm.
"""

import enum
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple


class Special(enum.Enum):
    UNKNOWN = "any result at all"
    NOVEL = "a value that no SQL names yet"

    # Enum's own hash is written in Python, and these are hashed all the time.
    __hash__ = object.__hash__


UNKNOWN, NOVEL = Special.UNKNOWN, Special.NOVEL

Scalar = str | bool | int | Decimal | Special | None
# An expression without any result raises an error.
Results = frozenset[Scalar]
ANYTHING: Results = frozenset({UNKNOWN})
ONLY_NULL: Results = frozenset({None})
NO_RESULT: Results = frozenset()

NULL_BIT = 1
_FEW_RESULTS = 8


@dataclass(frozen=True, eq=False)
class Cases:
    """An expression's results, given the value of one variable."""

    # Each result, and the mask of the values that can give it.
    masks: Mapping[Scalar, int]
    # The values that the results stand for, so that a test of the expression is a test of them.
    carried: int
    # Whether the expression is the field in another form, and not labels or a truth value made from it.
    is_direct: bool

    def within(self, mask: int) -> dict[Scalar, int]:
        """The results of some of the values."""
        mask &= self.covered
        if mask.bit_count() * 4 > len(self.masks):
            return {result: own & mask for result, own in self.masks.items() if own & mask}
        found: dict[Scalar, int] = {}
        for index in set_bits(mask):
            for result in self.by_value[index]:
                found[result] = found.get(result, 0) | 1 << index
        return found

    def seen_by(self, literal: Scalar) -> "Cases":
        """The same for a test of equality with a literal: all the results that it cannot match have become one."""
        groups = self._by_spelling if len(self.masks) > _FEW_RESULTS else None
        if groups is None or isinstance(next(iter(groups)), str) != isinstance(literal, str):
            return self
        masks = {result: self.masks[result] for result in groups.get(_spelling(literal), ())}
        masks |= {special: self.masks[special] for special in (None, UNKNOWN) if special in self.masks}
        others = self.covered & ~sum(masks.values())
        return Cases(masks | {NOVEL: others} if others else masks, self.carried, self.is_direct)

    @cached_property
    def covered(self) -> int:
        """The values that have any result."""
        return union(self.masks.values())

    @cached_property
    def by_value(self) -> dict[int, list[Scalar]]:
        found: dict[int, list[Scalar]] = {}
        for result, mask in self.masks.items():
            for index in set_bits(mask):
                found.setdefault(index, []).append(result)
        return found

    @cached_property
    def _by_spelling(self) -> dict[Scalar, list[Scalar]] | None:
        """An index of the results, if each value has one and they are all text or all numbers."""
        plain = [result for result in self.masks if result is not None and not isinstance(result, Special)]
        is_function = sum(mask.bit_count() for mask in self.masks.values()) == self.covered.bit_count()
        if not is_function or len({isinstance(result, str) for result in plain}) != 1:
            return None
        groups: dict[Scalar, list[Scalar]] = {}
        for result in plain:
            groups.setdefault(_spelling(result), []).append(result)
        return groups

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Cases, (self.masks, self.carried, self.is_direct)


class Outcomes(NamedTuple):
    # By the number of a variable.
    cases: Mapping[int, Cases] = {}
    # What it can be, where there are no cases.
    results: Results = ANYTHING


ANY_OUTCOME = Outcomes()


def constant(result: Scalar) -> Outcomes:
    return Outcomes(results=frozenset({result}))


def identity_cases(values: tuple[Scalar, ...]) -> Cases:
    """The cases of an enum field itself."""
    masks: dict[Scalar, int] = {}
    for index, value in enumerate(values):
        masks[value] = masks.get(value, 0) | 1 << index
    return Cases(masks, (1 << len(values)) - 1 & ~NULL_BIT & ~masks.get(NOVEL, 0), is_direct=True)


def set_bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def union(masks: Iterable[int]) -> int:
    whole = 0
    for mask in masks:
        whole |= mask
    return whole


def add_masks(into: dict[Scalar, int], more: Mapping[Scalar, int]) -> None:
    for result, mask in more.items():
        if mask:
            into[result] = into.get(result, 0) | mask


def _spelling(value: Scalar) -> Scalar:
    """The same for all values that any engine takes to be equal."""
    return value.rstrip(" ").lower() if isinstance(value, str) else value
