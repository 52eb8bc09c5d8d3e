"""Changes to `increment`, `quarantine`, `stamp`, `migration.parity` and a field's `transitions`."""

from collections.abc import Iterator
from dataclasses import replace

from dbt_covenant.analysis.changes.keys import LOOSER, OTHER, TIGHTER, differences
from dbt_covenant.analysis.changes.kinds import Change, change
from dbt_covenant.contract.baseline import value_text
from dbt_covenant.contract.model import Contract, Field, KeyPath, Migration
from dbt_covenant.contract.transitions import list_reachable_values


def gate_changes(old: Contract, new: Contract, banned: set[str]) -> Iterator[Change]:
    for each in differences(old.increment, new.increment, "increment", ("increment",)):
        yield replace(each, name="increment-changed", level="safe")
    yield from _quarantine_changes(old, new)
    yield from _stamp_changes(old, new, banned)
    yield from differences(old.migration or Migration(), new.migration or Migration(), "migration", ("migration",))


def transition_changes(old: Field, new: Field, key: str, path: KeyPath, field: str) -> Iterator[Change]:
    """A value that comes or goes is a change of the enum, so only moves between the other values count here."""
    about = {"path": path, "field": field, "old": old.transitions, "new": new.transitions}
    if old.transitions is None or new.transitions is None:
        if old.transitions != new.transitions:
            yield change(TIGHTER if old.transitions is None else LOOSER, key, **about)
        return
    kept = {*map(value_text, old.enum or ())} & {*map(value_text, new.enum or ())}
    before, after = _list_moves(old, kept), _list_moves(new, kept)
    if gained := after - before:
        start, end = min(gained)
        reason = "" if new.is_personal else f"{start} may now become {end}"
        yield change(LOOSER if before < after else OTHER, key, reason=reason, **about)
    elif after < before:
        yield change(TIGHTER, key, **about)


def _list_moves(field: Field, among: set[str]) -> set[tuple[str, str]]:
    reachable = list_reachable_values(field)
    moves = ((value_text(start), value_text(end)) for start, ends in reachable.items() for end in ends)
    return {move for move in moves if among.issuperset(move)}


def _quarantine_changes(old: Contract, new: Contract) -> Iterator[Change]:
    before, after = (each.quarantine.max if each.quarantine else None for each in (old, new))
    if before == after:
        return
    if before and after and before.is_share != after.is_share:
        name = OTHER
    elif before is None or (after and after.amount > before.amount):
        name = "quarantine-widened"
    else:
        name = "quarantine-narrowed"
    reason = "a published batch may lack more rows" if name == "quarantine-widened" else ""
    yield change(name, "quarantine.max", path=("quarantine", "max"), old=before, new=after, reason=reason)


def _stamp_changes(old: Contract, new: Contract, banned: set[str]) -> Iterator[Change]:
    if old.stamp == new.stamp:
        return
    name = "stamp-added" if old.stamp is None else "stamp-removed" if new.stamp is None else "stamp-renamed"
    found = change(name, "stamp", path=("stamp",), field=old.stamp or new.stamp, old=old.stamp, new=new.stamp)
    is_banned = old.stamp is not None and old.stamp.lower() in banned
    yield replace(found, level="safe", reason="it is prohibited") if is_banned else found
