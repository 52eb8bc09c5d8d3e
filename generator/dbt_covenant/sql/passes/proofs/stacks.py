"""Rows that come from several tables: a union, a list of VALUES, or the several ways to build one model."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from dbt_covenant.sql.guarantees import ColumnFacts, merge_assumptions
from dbt_covenant.sql.outcomes import NO_RESULT, UNKNOWN
from dbt_covenant.sql.passes.proofs.columns import limit_doubts
from dbt_covenant.sql.passes.proofs.rows import Rows

# Past this many branches, only one column can tell them apart.
_MAX_PAIRED = 40


class Branch(NamedTuple):
    rows: Rows
    # Its attribute for each column of the result.
    columns: Sequence[int]


def merge_columns(parts: Sequence[ColumnFacts]) -> ColumnFacts:
    """A column that has the values of several."""
    nulls = tuple(dict.fromkeys(doubt._replace(marker=None) for facts in parts for doubt in facts.nulls))
    return ColumnFacts(
        nulls=limit_doubts(nulls),
        not_null_assumes=merge_assumptions(facts.not_null_assumes for facts in parts),
        results=NO_RESULT.union(*(facts.results for facts in parts)),
        results_assume=merge_assumptions(facts.results_assume for facts in parts),
        origins={result: doubt for facts in reversed(parts) for result, doubt in facts.origins.items()},
        parent=parts[0].parent if all(facts.parent == parts[0].parent for facts in parts) else None,
    )


def add_shared_keys(rows: Rows, columns: Sequence[int], branches: Sequence[Branch], are_stacked: bool) -> None:
    """Columns that are a key of each branch are a key of the whole if, where they are stacked, they also differ."""
    tags = _find_tags(branches) if are_stacked else []
    if tags is None or any(branch.rows.prove_key(branch.columns) is None for branch in branches):
        return
    positions = range(len(columns))
    candidates = [_find_positions(branches, positions), _find_positions(branches, positions[::-1])]
    # A wide union may also have a surrogate key in the middle.
    useful = {given for each in branches[0].rows.dependencies if len(each.given) == 1 for given in each.given}
    candidates += [{position} for position in positions if branches[0].columns[position] in useful]
    apart = merge_assumptions(
        each.results_assume | each.not_null_assumes
        for branch in branches
        for each in (branch.rows.facts_of(branch.columns[tag]) for tag in tags)
    )
    for key in dict.fromkeys(frozenset({*each, *tags}) for each in candidates):
        proofs = []
        for branch in branches:
            if (proof := branch.rows.prove_key(branch.columns[position] for position in key)) is None:
                break
            proofs.append(proof)
        else:
            given = [columns[position] for position in key]
            rows.add_dependency(given, rows.identity, assumes=apart | merge_assumptions(proofs))


def _find_positions(branches: Sequence[Branch], order: Sequence[int]) -> set[int]:
    """Positions that hold a key of each branch."""
    found: set[int] = set()
    for branch in branches:
        if branch.rows.prove_key(branch.columns[position] for position in found) is None:
            preferred = [*found, *order]
            key = branch.rows.find_key(branch.columns[position] for position in preferred) or ()
            found |= {next(each for each in preferred if branch.columns[each] == attribute) for attribute in key}
    return found


def _find_tags(branches: Sequence[Branch]) -> list[int] | None:
    """Positions in which any two branches are certain to differ, or None if there are none."""
    values = {}
    for position in range(len(branches[0].columns)):
        values[position] = [_spell_values(branch, position) for branch in branches]
        if _are_disjoint(values[position]):
            return [position]
    if len(branches) > _MAX_PAIRED:
        return None
    tags: list[int] = []
    for one, other in combinations(range(len(branches)), 2):
        differing = (each for each in (*tags, *values) if _are_disjoint([values[each][one], values[each][other]]))
        if (tag := next(differing, None)) is None:
            return None
        if tag not in tags:
            tags.append(tag)
    return tags


def _are_disjoint(parts: Sequence[set[object] | None]) -> bool:
    known = [each for each in parts if each is not None]
    return len(known) == len(parts) and sum(map(len, known)) == len(set().union(*known))


def _spell_values(branch: Branch, position: int) -> set[object] | None:
    """Values that differ only in letter case, blanks or type may be equal in the warehouse, and are spelled alike."""
    results = branch.rows.results_of(branch.columns[position])
    return None if UNKNOWN in results else set(map(_spell, results))


def _spell(value: object) -> object:
    text = str(int(value) if isinstance(value, bool) else value).rstrip().lower()
    try:
        return None if value is None else float(text)
    except ValueError:
        return text
