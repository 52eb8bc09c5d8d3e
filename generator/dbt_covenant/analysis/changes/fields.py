"""The fields of two states of a contract: which is which, and what differs."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from dbt_covenant.analysis.changes.gate_keys import transition_changes
from dbt_covenant.analysis.changes.keys import LOOSER, TIGHTER, differences
from dbt_covenant.analysis.changes.kinds import Change, change
from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.members import members_of
from dbt_covenant.contract.model import Contract, Field, KeyPath


def renames(old: Contract, new: Contract) -> dict[str, str]:
    """The new name of each field that was renamed. A deprecated field that disappears was removed, not renamed."""
    olds, news = ({field.name: field for field in contract.fields} for contract in (old, new))
    gone = [field for field in old.fields if field.name not in news and not field.deprecated]
    come = [field for field in new.fields if field.name not in olds]
    found: dict[str, str] = {}
    likenesses: tuple[Callable[[Field, Field], bool], ...] = (
        lambda a, b: (
            a.name.lower() == b.name.lower() or (upstream_column(a) or a.from_) == (upstream_column(b) or b.from_)
        ),
        lambda a, b: a.model_copy(update={"name": b.name, "from_": b.from_}) == b,
        lambda a, b: a.type == b.type and old.fields.index(a) == new.fields.index(b),
    )
    for is_like in likenesses:
        for before in (field for field in gone if field.name not in found):
            like = [after for after in come if after.name not in found.values() and is_like(before, after)]
            if like:
                found[before.name] = like[0].name
    return found


def field_changes(old: Contract, new: Contract, renamed: dict[str, str], banned: set[str]) -> Iterator[Change]:
    olds = {renamed.get(field.name, field.name): field for field in old.fields}
    for index, after in enumerate(new.fields):
        path, before = ("fields", index), olds.pop(after.name, None)
        if before is None:
            name = "required-field-added" if after.required and after.default is None else "field-added"
            yield change(name, after.name, path=path, field=after.name, new=after.type)
            continue
        if before.name != after.name:
            yield change("field-renamed", before.name, path=path, field=before.name, old=before.name, new=after.name)
        if before.currency_field in renamed:
            before = before.model_copy(update={"currency_field": renamed[before.currency_field]})
        for each in _compare(before, after, before.name, path, before.name) if before != after else ():
            # Members follow their field's severity.
            if each.path[-1] == "severity" and len(each.path) > 3 and before.severity != after.severity:
                continue
            if (
                each.name == "meaning-changed"
                and after.meaning
                and after.name.lower() in find_logged_fields(old, new, "reworded")
            ):
                yield replace(each, name="wording-changed", level="safe", reason="the changelog says it is reworded")
            elif each.values and before.name.lower() == (old.definition_field or "").lower():
                yield replace(each, name="definition-changed", level="breaking")
            elif each.name != "source-changed" or before.name == after.name:
                yield each
    for before in olds.values():
        removal = change("field-removed", before.name, path=("fields",), field=before.name, old=before.type)
        yield replace(removal, level="safe", reason="it is prohibited") if before.name.lower() in banned else removal


def find_logged_fields(old: Contract, new: Contract, key: str) -> set[str]:
    """The fields that the changelog newly lists under a key, in lower case."""
    before, after = (
        {(entry.version, name.lower()) for entry in contract.changelog for name in getattr(entry, key)}
        for contract in (old, new)
    )
    return {name for _, name in after - before}


def _compare(
    old: Field, new: Field, label: str, path: KeyPath, field: str, is_member: bool = False
) -> Iterator[Change]:
    for each in differences(old, new, label, path, field=field):
        # A member has its type from its parent.
        is_same_source = each.name == "source-changed" and upstream_column(old) == upstream_column(new) is not None
        if not is_same_source and not (is_member and each.path[-1] == "type"):
            yield each
    yield from differences(old.drift, new.drift, f"{label}.drift", (*path, "drift"), field=field)
    yield from _values(old, new, f"{label}.enum", (*path, "enum"), field)
    yield from transition_changes(old, new, f"{label}.transitions", (*path, "transitions"), field)
    place = {"path": (*path, "deprecated"), "field": field}
    if old.deprecated and new.deprecated:
        yield from differences(
            old.deprecated, new.deprecated, f"{label}.deprecated", (*path, "deprecated"), field=field
        )
    elif new.deprecated:
        yield change("field-deprecated", label, new=new.deprecated.sunset, **place)
    elif old.deprecated:
        yield change("field-reinstated", label, **place)
    if old.members or new.members:
        befores = {member.name: member for member in members_of(old)}
        for after in members_of(new):
            before = next(iter(befores.values()), None) if new.type.kind == "array" else befores.get(after.name)
            if before and before != after:
                index = next((n for n, member in enumerate(new.members) if member.name == after.name), 0)
                inner = label if new.type.kind == "array" else f"{label}.{after.name}"
                yield from _compare(before, after, inner, (*path, "members", index), field, is_member=True)


def _values(old: Field, new: Field, key: str, path: KeyPath, field: str) -> Iterator[Change]:
    if old.enum is None or new.enum is None:
        if old.enum != new.enum:
            yield change(LOOSER if old.enum else TIGHTER, key, path=path, field=field, old=old.enum, new=new.enum)
        return
    for name, ours, theirs in (("added", new.enum, old.enum), ("removed", old.enum, new.enum)):
        # Across a change of type, 1 and "1" are one value.
        texts = set(map(str, theirs))
        if values := tuple(value for value in ours if value not in theirs and str(value) not in texts):
            yield change(f"enum-value-{name}", key, path=path, field=field, values=values)
