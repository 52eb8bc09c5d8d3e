"""Reads a loaded document by its expected shape: keys are checked, scalars parsed and shorthands written out.

A value that cannot be read is reported and becomes None, while an empty one is left out. So later checks can tell
"not written" from "already reported", and go on with the rest.
"""

from typing import Any

from dbt_covenant.contract.document import Document, show_text
from dbt_covenant.contract.model import KeyPath
from dbt_covenant.contract.shapes import NOT_FOR_MEMBERS, Listing, Lookup, Record, Shape
from dbt_covenant.contract.spellings import SPELLINGS, ScalarSpelling
from dbt_covenant.contract.suggestions import closest_key


def conform(document: Document, record: Record) -> Document:
    """The parsed document. Its places are keyed by the parsed layout, in which a list may replace a mapping."""
    walk = _Walk(document)
    walk.result.data = walk.read(record, document.data, (), ())
    return walk.result


def _label(path: KeyPath) -> str:
    keys = [key for key in path if isinstance(key, str)]
    if not keys:
        return "the file"
    if isinstance(path[-1], int):
        return f"an entry of {show_text(keys[-1])}"
    return show_text(".".join(keys) if len(keys) == len(path) else keys[-1])


def _is_blank(raw: object, shape: Shape) -> bool:
    exact = isinstance(shape, ScalarSpelling) and shape.exact
    return raw is None or (isinstance(raw, str) and not exact and not raw.strip())


def _is_by_name(raw: object, item: Shape) -> bool:
    """Whether a mapping that stands for a list maps names to entries, rather than being its only entry."""
    if not (isinstance(raw, dict) and isinstance(item, Record) and "name" in item.keys):
        return False
    nested = [isinstance(value, dict | None) for value in raw.values()]
    return all(nested) or (any(nested) and raw.keys().isdisjoint(item.keys))


def _with_name(name: str, entry: object) -> object:
    return {"name": name, **(entry or {})} if isinstance(entry, dict | None) else entry


class _Walk:
    """`path` leads to a value in the result, and `origin` to the same value in the source."""

    def __init__(self, source: Document) -> None:
        self.source = source
        self.result = Document(None, {}, list(source.faults))

    def read(self, shape: Shape, raw: Any, path: KeyPath, origin: KeyPath) -> Any:
        self.result.places[path] = self.source.at(origin)
        if origin in self.source.damaged and not raw:
            return None
        if _is_blank(raw, shape):
            return self.refuse_blank(path, origin)
        if isinstance(shape, ScalarSpelling):
            return self.read_scalar(shape, raw, path)
        if isinstance(shape, Listing):
            return self.read_listing(shape, raw, path, origin)
        if isinstance(shape, Record) and shape.shorthand and isinstance(raw, str):
            raw = {shape.shorthand: raw}
        if not isinstance(raw, dict):
            seen = "a list" if isinstance(raw, list) else show_text(raw)
            keys = ", ".join(shape.required or shape.keys) if isinstance(shape, Record) else ""
            help = f"Write `key: value` for {keys}." if keys else "Write `name: value` for each."
            return self.refuse(path, f"{_label(path)} must be a mapping, and is {seen}", help)
        if isinstance(shape, Lookup):
            return {key: self.read(shape.value, raw[key], (*path, key), (*origin, key)) for key in raw}
        return self.read_record(shape, raw, path, origin)

    def refuse(self, path: KeyPath, message: str, help: str) -> Any:
        self.result.fault(path, message, help)

    def refuse_blank(self, path: KeyPath, origin: KeyPath) -> Any:
        if comment := self.source.comments.get(origin):
            message = f"{_label(path)} is empty, because YAML reads {show_text(comment)} as a comment"
            return self.refuse(path, message, f'Put it in quotes: "{comment}".')
        help = "Give it a value, or remove it."
        if path[-2:-1] == ("enum",):
            help = 'Remove it: NULL is allowed unless the field is `required`. For the word, write "null" in quotes.'
        return self.refuse(path, f"{_label(path)} is null or empty", help)

    def read_scalar(self, spelling: ScalarSpelling, raw: Any, path: KeyPath) -> Any:
        if spelling is SPELLINGS["weekdays"] and isinstance(raw, list):
            raw = ", ".join(map(str, raw))
        if not isinstance(raw, str):
            seen = "a list" if isinstance(raw, list) else "a mapping"
            help = "If it is text that starts with a bracket or holds `: `, put it in quotes."
            return self.refuse(path, f"{_label(path)} must be a single value, and is {seen}", help)
        try:
            if "\0" in raw:
                raise ValueError("it holds a NUL character")
            value = spelling.parse(raw if spelling.exact else raw.strip())
            if value == "" and not spelling.exact:
                raise ValueError("it says nothing")
        except ValueError as error:
            return self.refuse(path, f"{_label(path)} cannot be {show_text(raw)}: {error}", "")
        return value

    def read_listing(self, shape: Listing, raw: Any, path: KeyPath, origin: KeyPath) -> Any:
        if isinstance(raw, list):
            items = [(item, (*origin, n)) for n, item in enumerate(raw)]
        elif _is_by_name(raw, shape.item):
            items = [(_with_name(name, item), (*origin, name)) for name, item in raw.items()]
        elif isinstance(raw, str) and "," in raw and path[-1] != "limitations":
            help = "Write a list in brackets: `[a, b]`. If the comma is part of one value, quote it there."
            return self.refuse(path, f"{_label(path)} is the one text {show_text(raw)}, not a list", help)
        else:
            items = [(raw, origin)]
        return [self.read(shape.item, item, (*path, n), source) for n, (item, source) in enumerate(items)]

    def read_record(self, shape: Record, raw: dict[str, Any], path: KeyPath, origin: KeyPath) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, item in raw.items():
            inner = shape.keys.get(key)
            if inner is None:
                meant = self.refuse_unknown_key(shape, key, (*path, key), (*origin, key))
                if meant and meant not in raw:
                    values[meant] = None
            elif not _is_blank(item, inner) or self.was_lost(inner, (*origin, key)):
                values[key] = self.read(inner, item, (*path, key), (*origin, key))
            else:
                self.result.places[(*path, key)] = self.source.at((*origin, key))
        missing = [key for key in shape.required if key not in values]
        values.update(dict.fromkeys(missing))
        if origin in self.source.damaged:
            self.result.damaged.add(path)
        elif missing:
            keys = ", ".join(map(show_text, missing))
            self.refuse(path, f"{_label(path)} has no {keys}", f"Add {keys}.")
        return values

    def was_lost(self, shape: Shape, origin: KeyPath) -> bool:
        return origin in self.source.damaged or (isinstance(shape, ScalarSpelling) and origin in self.source.comments)

    def refuse_unknown_key(self, shape: Record, key: str, path: KeyPath, origin: KeyPath) -> str | None:
        """Report a key that has no meaning here, and give the one that was probably meant."""
        self.result.places[path] = self.source.at(origin)
        if len(path) == 1 and key.startswith("x-"):
            return None
        if shape.title == "Member" and key in NOT_FOR_MEMBERS:
            self.refuse(path, f"a member cannot have `{key}`", "Use it on a field, or write one of `rules`.")
            return None
        meant = closest_key(key, shape.keys)
        help = f"Did you mean `{meant}`?" if meant else f"The keys here are {', '.join(shape.keys)}."
        if meant == "required" and key.lower().endswith(("nullable", "optional")):
            help += f" It says the opposite: `{key}: false` is `required: true`."
        self.refuse(path, f"unknown key {show_text(key)}", help)
        return meant
