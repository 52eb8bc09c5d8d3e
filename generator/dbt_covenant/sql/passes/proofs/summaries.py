"""Between the rows inside a plan and the guarantees that its readers see. Those are small, however deep the plan is."""

from collections.abc import Iterable, Mapping

from dbt_covenant.sql.guarantees import NO_ATTRIBUTES, ColumnFacts, Dependency, Doubt, Guarantees
from dbt_covenant.sql.passes.proofs.rows import Rows

# Leaving a dependency out only proves less.
_MAX_COMBINED = 24
_MAX_DEPENDENCIES = 200
_MAX_IDENTITY = 6


def summarise_rows(rows: Rows, columns: Mapping[str, int], unlisted: Doubt, spare: int) -> Guarantees:
    """`spare` is an attribute that nothing uses."""
    rows, visible = rows.copy(), [*dict.fromkeys(columns.values())]
    if len(rows.identity) > _MAX_IDENTITY:
        rows.add_dependency(rows.identity, [spare])
        rows.add_dependency([spare], rows.facts)
        rows.facts[spare], rows.identity = ColumnFacts(), {spare: [*rows.identity.values()][-1]}
    facts = {attribute: rows.facts_of(attribute) for attribute in (*visible, *rows.identity)}
    markers = {doubt.marker for each in facts.values() for doubt in each.nulls if doubt.marker is not None}
    facts |= {marker: rows.facts_of(marker) for marker in sorted(markers)}
    numbers = {attribute: number for number, attribute in enumerate(facts)}
    rows.add_dependency(rows.identity, facts, assumes=rows.identity_assumes)
    dependencies = _eliminate_hidden(map(rows.settle_needs, rows.dependencies), frozenset(facts))
    return Guarantees(
        size=len(numbers),
        identity={numbers[attribute]: doubt for attribute, doubt in rows.identity.items()},
        identity_assumes=rows.identity_assumes,
        unlisted=unlisted,
        columns={name: numbers[attribute] for name, attribute in columns.items()},
        facts={numbers[attribute]: _renumber_facts(each, numbers) for attribute, each in facts.items()},
        dependencies=tuple(_renumber_dependency(each, numbers) for each in dependencies),
        complete={numbers[attribute]: whole for attribute, whole in rows.complete.items() if attribute in numbers},
        has_row=rows.has_row,
    )


def open_guarantees(table: Guarantees, first: int = 0) -> Rows:
    """The rows of one more use of a table, whose attributes start at `first`."""
    numbers = {number: first + number for number in range(table.size)}
    return Rows(
        identity={numbers[attribute]: doubt for attribute, doubt in table.identity.items()},
        identity_assumes=table.identity_assumes,
        dependencies=[_renumber_dependency(each, numbers) for each in table.dependencies],
        facts={numbers[attribute]: _renumber_facts(each, numbers) for attribute, each in table.facts.items()},
        complete={numbers[attribute]: whole for attribute, whole in table.complete.items()},
        has_row=table.has_row,
    )


def _renumber_facts(facts: ColumnFacts, numbers: Mapping[int, int]) -> ColumnFacts:
    if not facts.padded_by and all(doubt.marker is None for doubt in facts.nulls):
        return facts
    return facts._replace(
        nulls=tuple(
            each if each.marker is None else each._replace(marker=numbers.get(each.marker)) for each in facts.nulls
        ),
        padded_by=frozenset(numbers[marker] for marker in facts.padded_by if marker in numbers),
    )


def _renumber_dependency(dependency: Dependency, numbers: Mapping[int, int]) -> Dependency:
    given, follows, needs = (frozenset([numbers[each] for each in part]) for part in dependency[:3])
    return Dependency(given, follows, needs, dependency.assumes)


def _eliminate_hidden(dependencies: Iterable[Dependency], kept: frozenset[int]) -> list[Dependency]:
    """The dependencies among some attributes, those that go through others included."""
    current = _merge(each for each in dependencies if each.needs <= kept)
    while hidden := NO_ATTRIBUTES.union(*(each.given for each in current)) - kept:
        attribute = max(hidden)
        makers = sorted((each for each in current if attribute in each.follows), key=_weight)
        users = [each for each in current if attribute in each.given]
        combined = [
            Dependency(
                maker.given | user.given - {attribute},
                user.follows,
                maker.needs | user.needs,
                maker.assumes | user.assumes,
            )
            for user in users
            for maker in makers[:_MAX_COMBINED]
        ]
        rest = [each for each in current if attribute not in each.given]
        current = _merge([*rest, *combined]) if combined else rest
        if len(current) > _MAX_DEPENDENCIES:
            current = sorted(current, key=_weight)[:_MAX_DEPENDENCIES]
    return _merge(each._replace(follows=each.follows & kept) for each in current)


def _merge(dependencies: Iterable[Dependency]) -> list[Dependency]:
    """One dependency for each condition, without what follows from a part of that condition already."""
    merged: dict[tuple[frozenset[int], frozenset[int], frozenset[str]], frozenset[int]] = {}
    for given, follows, needs, assumes in dependencies:
        merged[given, needs, assumes] = merged.get((given, needs, assumes), NO_ATTRIBUTES) | follows
    kept: list[Dependency] = []
    for each in sorted((Dependency(g, follows - g, n, a) for (g, n, a), follows in merged.items()), key=_weight):
        follows = each.follows
        for other in kept:
            if other.given <= each.given and other.needs <= each.needs:
                follows -= other.follows
        if follows:
            kept.append(each._replace(follows=follows))
    return kept


def _weight(dependency: Dependency) -> tuple[int, int, int]:
    return len(dependency.given), len(dependency.needs), len(dependency.assumes)
