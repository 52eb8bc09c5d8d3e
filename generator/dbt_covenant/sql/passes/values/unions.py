"""Rows stacked on each other, as by UNION or VALUES."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import and_

from dbt_covenant.sql.outcomes import NO_RESULT, NULL_BIT, UNKNOWN, Cases, Outcomes, Results, Scalar, add_masks
from dbt_covenant.sql.passes.values.variables import Variables
from dbt_covenant.sql.tables import Origin

# For one variable of the union: its counterpart in each branch that has one, by the branch's index.
_Counterparts = dict[int, int]


def stack_rows(branches: Sequence[Sequence[Outcomes]], variables: Variables) -> list[Outcomes]:
    """A row comes from one of the branches, so their variables for one field can become one variable."""
    merged: dict[int, _Counterparts] = {}
    for parts in _find_counterparts(branches, variables):
        first = next(iter(parts.values()))
        excluded = variables.every_value(first) & reduce(and_, (~variables.live(part) for part in parts.values()))
        excluded &= ~0 if len(parts) == len(branches) else ~NULL_BIT
        merged[variables.add(variables.all[first], excluded, parts.values())] = parts
    return [_stack_column(column, merged, variables) for column in zip(*branches, strict=True)]


def _find_counterparts(branches: Sequence[Sequence[Outcomes]], variables: Variables) -> list[_Counterparts]:
    found: dict[tuple[Origin, int], _Counterparts] = {}
    for index, branch in enumerate(branches):
        seen: Counter[Origin] = Counter()
        for number in dict.fromkeys(number for outcomes in branch for number in outcomes.cases):
            origin = variables.all[number].origin
            seen[origin] += 1
            found.setdefault((origin, seen[origin]), {})[index] = number
    return [*found.values()]


def _stack_column(column: Sequence[Outcomes], merged: dict[int, _Counterparts], variables: Variables) -> Outcomes:
    possible = [variables.possible(outcomes) for outcomes in column]
    # A constant in each branch tells which branch a row is from, so a filter on it narrows the other columns.
    is_tag = len(set(possible)) > 1 and all(len(each.results) == 1 and UNKNOWN not in each.results for each in column)
    cases = {
        number: _stack_cases(column, possible, parts, variables)
        for number, parts in merged.items()
        if is_tag or any(part in column[index].cases for index, part in parts.items())
    }
    return Outcomes(cases) if cases else Outcomes(results=NO_RESULT.union(*possible))


def _stack_cases(
    column: Sequence[Outcomes], possible: Sequence[Results], parts: _Counterparts, variables: Variables
) -> Cases:
    others = NO_RESULT.union(*(results for index, results in enumerate(possible) if index not in parts))
    masks: dict[Scalar, int] = dict.fromkeys(others, NULL_BIT)
    given = [(variables.cases_for(column[index], number), variables.live(number)) for index, number in parts.items()]
    carried, covered = 0, NULL_BIT if others else 0
    for cases, live in given:
        add_masks(masks, cases.within(live))
        carried, covered = carried | cases.carried & live, covered | cases.covered & live
    # A value that every branch filters out keeps its results, so that a literal that names it is no mismatch.
    for cases, _ in given:
        add_masks(masks, cases.within(~covered))
    return Cases(masks, carried, any(cases.is_direct for cases, _ in given))
