"""Checks within one field of a conformed document. They also parse its values by its type."""

from collections.abc import Iterable, Iterator
from typing import Any

from dbt_covenant.contract.constraint import Contradiction, TypeFamily, is_stated
from dbt_covenant.contract.constraints import CONSTRAINT_KEYS, CONSTRAINTS, WRITABLE
from dbt_covenant.contract.document import Document, show_text
from dbt_covenant.contract.model import KeyPath
from dbt_covenant.contract.suggestions import did_you_mean
from dbt_covenant.contract.types import DataType
from dbt_covenant.contract.values import fits, parse_value
from dbt_covenant.findings import Value

RawMapping = dict[str, Any]

# The types that each key can be written on, if not all.
_FITS = {
    **{key.name: constraint.fits for constraint in CONSTRAINTS if constraint.fits for key in constraint.keys},
    "default": WRITABLE,
    "members": TypeFamily(("struct", "array"), "a struct or an array"),
}
_TYPED_BOUNDS = [name for name, key in CONSTRAINT_KEYS.items() if key.is_typed_bound]


def entries(parent: RawMapping, key: str, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """The items of a list that could be read, each with its path."""
    return (((*path, key, n), item) for n, item in enumerate(parent.get(key) or ()) if item is not None)


def check_repeats(document: Document, what: str, items: Iterable[tuple[KeyPath, Value]], fold: bool = True) -> None:
    first: dict[Value, KeyPath] = {}
    for path, item in items:
        earlier = first.setdefault(str(item).lower() if fold else item, path)
        if earlier != path:
            message = f"the {what} {show_text(item)} is repeated; it is also at {document.at(earlier)}"
            help = "Keep one. Letter case does not tell names apart." if fold else "Keep one."
            document.fault(path, message, help)


def check_names(document: Document, what: str, items: Iterable[tuple[KeyPath, RawMapping]]) -> None:
    check_repeats(document, what, (((*path, "name"), item["name"]) for path, item in items if item.get("name")))


def read_field_value(
    document: Document, path: KeyPath, text: str | None, field: RawMapping, bound: bool = False, key: str = ""
) -> Value | None:
    """Parse a value by the field's type. A bound need not fit the type, so that `diff` can judge a narrowed type."""
    if text is None:
        return None
    try:
        value = parse_value(text, field["type"], field.get("timezone"))
        if not bound and not fits(value, field["type"]):
            raise ValueError("it has too many digits")
    except ValueError as error:
        key = key or next(step for step in reversed(path) if isinstance(step, str))
        document.fault(path, f"{show_text(text)} in {show_text(key)} is not a value of type {field['type']}: {error}")
        return None
    return value


def check_field(document: Document, path: KeyPath, field: RawMapping) -> None:
    type: DataType | None = field.get("type")
    if type is None:
        return
    for key, (kinds, needed) in _FITS.items():
        if type.kind not in kinds and is_stated(field.get(key)):
            help = "Put it under `members`." if type.kind in ("array", "struct") else "Remove it, or change the type."
            document.fault((*path, key), f"`{key}` needs {needed}, and the type is {type}", help)
            field[key] = None
    if field.get("from") == field.get("name"):
        field.pop("from", None)
    for key in (*_TYPED_BOUNDS, "default"):
        if key in field:
            field[key] = read_field_value(document, (*path, key), field[key], field, bound=key != "default")
    if field.get("enum") is not None:
        _check_enum(document, path, field)
    if field.get("transitions") is not None:
        _check_transitions(document, (*path, "transitions"), field)
    for contradiction in _find_contradictions(field):
        report_contradiction(document, path, contradiction)
    if field.get("members"):
        _check_members(document, path, field)


def report_contradiction(document: Document, path: KeyPath, contradiction: Contradiction) -> None:
    document.fault((*path, contradiction.key), contradiction.message, contradiction.help)


def _find_contradictions(field: RawMapping) -> list[Contradiction]:
    """The default is judged only by constraints that agree with each other, and one reason against it is enough."""
    between_keys = [found for each in CONSTRAINTS if each.check_keys and (found := each.check_keys(field))]
    if between_keys or field.get("default") is None:
        return between_keys
    return [found for each in CONSTRAINTS if each.check_default and (found := each.check_default(field))][:1]


def _check_enum(document: Document, path: KeyPath, field: RawMapping) -> None:
    if not field["enum"]:
        document.fault((*path, "enum"), "`enum` has no values", "List the values, or remove it.")
    field["enum"] = [
        read_field_value(document, (*path, "enum", n), text, field) for n, text in enumerate(field["enum"])
    ]
    check_repeats(document, "enum value", entries(field, "enum", path), fold=False)


def _check_transitions(document: Document, path: KeyPath, field: RawMapping) -> None:
    """Each value gets the enum's own spelling and the steps are sorted, so that two spellings give equal fields."""
    spelled = {value: value for value in field.get("enum") or ()}

    def read(place: KeyPath, text: str | None) -> Value | None:
        value = read_field_value(document, place, text, field, key="transitions")
        return spelled.get(value, value)

    steps: dict[str, list[Value]] = {}
    starts = [((*path, text), read((*path, text), text), ends) for text, ends in field["transitions"].items()]
    for place, start, texts in starts:
        ends = {end for n, text in enumerate(texts or ()) if (end := read((*place, n), text)) is not None}
        if start is not None and ends - {start}:
            steps[str(start).lower() if isinstance(start, bool) else str(start)] = sorted(ends - {start})
    check_repeats(document, "value", ((place, start) for place, start, _ in starts if start is not None), fold=False)
    field["transitions"] = dict(sorted(steps.items()))


def _check_members(document: Document, path: KeyPath, field: RawMapping) -> None:
    inner: DataType = field["type"].parts[0] if field["type"].kind == "array" else field["type"]
    if inner.kind != "struct" and len(field["members"]) > 1:
        document.fault((*path, "members", 1), f"{field['type']} has one member, its item", "Merge the entries.")
        return
    for place, member in entries(field, "members", path):
        if inner.kind != "struct":
            member.setdefault("name", "item")
        type = _member_type(document, place, member, inner) if inner.kind == "struct" else inner
        if type and member.get("type") not in (None, type):
            message = f"`type` is {member['type']}, and the parent's type makes it {type}"
            document.fault((*place, "type"), message, "Leave `type` out of a member.")
        member["type"] = type
        member.setdefault("severity", field.get("severity", "error"))
        check_field(document, place, member)
    check_names(document, "member", entries(field, "members", path))


def _member_type(document: Document, path: KeyPath, member: RawMapping, struct: DataType) -> DataType | None:
    if "name" not in member:
        document.fault(path, "a member has no `name`", f"Name one of {', '.join(struct.names)}.")
    if not member.get("name"):
        return None
    name = next((name for name in struct.names if name.lower() == member["name"].lower()), None)
    if name is None:
        help = did_you_mean(member["name"], struct.names, f"Its members are {', '.join(struct.names)}.")
        document.fault((*path, "name"), f"the type has no member {show_text(member['name'])}", help)
        return None
    member["name"] = name
    return struct.members[name]
