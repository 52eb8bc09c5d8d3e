"""Unions whose branches take different rows of one table, as `state = 'open'` and `state = 'closed'` do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dbt_covenant.sql.guarantees import Assumptions, Guarantees
from dbt_covenant.sql.outcomes import UNKNOWN
from dbt_covenant.sql.passes.proofs.stacks import Branch
from dbt_covenant.sql.passes.proofs.summaries import open_guarantees


class ScannedColumn(NamedTuple):
    table: Guarantees
    # The first attribute of the use of the table that it belongs to.
    first: int
    name: str


class Split(NamedTuple):
    """A column of the table in which the branches may differ."""

    # Its attribute in each branch.
    attributes: list[int]
    # The positions in the union of all that the branches take from the table, and of a key among them.
    shared: list[int]
    key: list[int]
    # What it takes for that to be a key.
    assumes: Assumptions


def find_splits(branches: Sequence[Branch], scanned: Mapping[int, ScannedColumn]) -> Iterator[Split]:
    for firsts, (table, numbers) in _find_shared_scans(branches, scanned).items():
        key = open_guarantees(table).find_key(numbers.values())
        if not key or (assumes := open_guarantees(table).prove_key(key)) is None:
            continue
        positions = [position for position, number in numbers.items() if number in key]
        for number in sorted(set(table.columns.values()) - set(key)):
            attributes = [first + number for first in firsts]
            results = {branch.rows.results_of(each) for branch, each in zip(branches, attributes, strict=True)}
            if len(results) > 1 and not any(UNKNOWN in each for each in results):
                yield Split(attributes, [*numbers], positions, assumes)


def _find_shared_scans(
    branches: Sequence[Branch], scanned: Mapping[int, ScannedColumn]
) -> dict[tuple[int, ...], tuple[Guarantees, dict[int, int]]]:
    """For uses of one table, one in each branch: the table's attribute at each position that all take from it."""
    found: dict[tuple[int, ...], tuple[Guarantees, dict[int, int]]] = {}
    for position, attributes in enumerate(zip(*(branch.columns for branch in branches), strict=True)):
        columns = [scanned[each] for each in attributes if each in scanned]
        is_padded = any(b.rows.facts_of(each).padded_by for b, each in zip(branches, attributes, strict=True))
        if is_padded or len(columns) < len(branches):
            continue
        table, _, name = columns[0]
        if all(each.table is table and each.name == name for each in columns):
            _, numbers = found.setdefault(tuple(each.first for each in columns), (table, {}))
            numbers[position] = table.columns[name]
    return found
