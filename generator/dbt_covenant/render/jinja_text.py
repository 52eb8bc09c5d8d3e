"""Text on its way through dbt's Jinja, which must come out as it went in."""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from dbt_covenant.checks.check import Template

# Jinja opens a tag at these, and turns a carriage return into a line feed. The escape of either starts with a brace.
_SPECIAL = re.compile(r"\{(?=[{%#\r])|\r")
# dbt evaluates a test argument that looks like one of its own calls.
_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(")


def escape(text: str, renders: int = 1) -> str:
    """Text that is itself again after dbt has rendered it so many times. A template runs in the last of them."""
    for _ in range(renders - 1 if isinstance(text, Template) else renders):
        text = _SPECIAL.sub(lambda match: "{{ " + json.dumps(match[0]) + " }}", text)
        if _CALL.match(text):
            text = '{{ "" }}' + text
    return str(text)


def escape_all(value: object, renders: int) -> object:
    """The same for every string among the values of nested lists and mappings."""
    if isinstance(value, str):
        return escape(value, renders)
    if isinstance(value, dict):
        return type(value)((key, escape_all(item, renders)) for key, item in value.items())
    if isinstance(value, list):
        return type(value)(escape_all(item, renders) for item in value)
    return value


def expression(value: object, indent: str | None = None) -> str:
    """A value as a Jinja expression. With `indent`, a list or mapping has one item a line."""
    if isinstance(value, str):
        quoted = json.dumps(value, ensure_ascii=False)
        return quoted if "'" in value else f"'{quoted[1:-1]}'"
    if isinstance(value, Mapping):
        return _join("{", [f"{expression(key)}: {expression(item)}" for key, item in value.items()], "}", indent)
    if isinstance(value, Sequence):
        return _join("[", [expression(item) for item in value], "]", indent)
    return format(value, "f") if isinstance(value, Decimal) else str(value).lower()


def call(macro: str, *arguments: str) -> str:
    """A macro call with one argument a line."""
    return "{{ " + _join(f"{macro}(", list(arguments), ")", "") + " }}"


def _join(opener: str, items: list[str], closer: str, indent: str | None) -> str:
    if indent is None or not items:
        return opener + ", ".join(items) + closer
    return opener + ",".join(f"\n{indent}    {item}" for item in items) + f"\n{indent}{closer}"
