"""Whether payloads stay readable, by Avro's rules for a reader's and a writer's schema."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from dbt_covenant.analysis.changes.kinds import Change, change
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.formats.avro import avro_schema

_PROMOTIONS = {
    "int": "long float double",
    "long": "float double",
    "float": "double",
    "string": "bytes",
    "bytes": "string",
}
# The changes whose level is Avro's to decide.
_STRUCTURAL = (
    "field-added",
    "required-field-added",
    "field-removed",
    "type-widened",
    "type-changed",
    "required-changed",
)


def faults(old: Contract, new: Contract, mode: str) -> dict[str, str]:
    """For each field that breaks a mode of compatibility, why."""
    direction = mode.partition("_")[0]
    found: dict[str, str] = {}
    before, after = _schema(old), _schema(new)
    if direction in ("forward", "full"):
        found |= dict.fromkeys(
            _find_unreadable_fields(before, after), f"a reader on {old.version} could not read new payloads"
        )
    if direction in ("backward", "full"):
        found |= dict.fromkeys(
            _find_unreadable_fields(after, before), f"payloads of {old.version} could no longer be read"
        )
    return {name: f"{reason}, as `{mode}` promises" for name, reason in found.items()}


def regrade_changes(changes: Iterable[Change], old: Contract, new: Contract, mode: str) -> Iterator[Change]:
    """The changes at the levels that they have for a payload."""
    broken = faults(old, new, mode)
    for each in changes:
        is_structural = each.name in _STRUCTURAL
        touches_schema = is_structural or each.name == "default-changed" or each.path[-1:] == ("enum",)
        if each.field in broken and touches_schema and each.reason != "it is prohibited":
            yield replace(each, level="breaking", reason=broken[each.field])
        elif is_structural and not each.reason:
            yield replace(each, level="safe", reason=f"`{mode}` allows it")
        else:
            yield each


def against_earlier(old: Contract, new: Contract, earlier: Iterable[Contract], mode: str) -> Iterator[Change]:
    """What a transitive mode finds in versions before the last. A fault that the base has too is not this change's."""
    said = set(faults(old, new, mode))
    for past in earlier:
        known = faults(past, old, mode)
        for name, reason in faults(past, new, mode).items():
            if name not in said and name not in known:
                said.add(name)
                path = next((("fields", n) for n, field in enumerate(new.fields) if field.name == name), ("fields",))
                yield change("compatibility-broken", name, path=path, field=name, reason=reason)


def _schema(contract: Contract) -> Any:
    return avro_schema(contract.model_copy(update={"fields": tuple(map(_without_zone, contract.fields))}))


def _without_zone(field: Field) -> Field:
    """A time zone is meaning, and has a rule of its own."""
    return field.model_copy(update={"timezone": None, "members": tuple(map(_without_zone, field.members))})


def _find_unreadable_fields(reader: Any, writer: Any) -> Iterator[str]:
    written = {field["name"]: field["type"] for field in writer["fields"]}
    for field in reader["fields"]:
        if not (_reads(field["type"], written[field["name"]]) if field["name"] in written else "default" in field):
            yield field.get("column", field["name"])


def _reads(reader: Any, writer: Any) -> bool:
    if isinstance(writer, list):
        return all(_reads(reader, branch) for branch in writer)
    if isinstance(reader, list):
        return any(_reads(branch, writer) for branch in reader)
    if isinstance(reader, str) or isinstance(writer, str):
        return reader == writer or (isinstance(writer, str) and reader in _PROMOTIONS.get(writer, "").split())
    kind = reader["type"]
    if kind != writer["type"]:
        return False
    if kind == "record":
        return not any(_find_unreadable_fields(reader, writer))
    if kind == "enum":
        return set(writer["symbols"]) <= set(reader["symbols"])
    inner = {"array": "items", "map": "values"}.get(kind)
    # A logical type must stay what it is, or the same bytes would mean something else.
    return _reads(reader[inner], writer[inner]) if inner else bool(reader == writer)
