"""Writes YAML whose scalars have the same types under YAML 1.1 and 1.2."""

import re
from decimal import Decimal
from typing import Any

import yaml

_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_][ -~]*|\d+\.\d+\.\d+", re.IGNORECASE | re.ASCII)
_NO_WRAPPING = 2**30


class _PortableDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _text(dumper: _PortableDumper, text: str) -> yaml.Node:
    style = None if _PLAIN.fullmatch(text) else "'" if "\\" in text and text.isprintable() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _number(dumper: _PortableDumper, number: Decimal) -> yaml.Node:
    digits = f"{number:f}"
    return dumper.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in digits else 'int'}", digits)


def _list(dumper: _PortableDumper, items: list[object]) -> yaml.Node:
    is_short = len(str(items)) < 100 and not any(isinstance(item, dict | list) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_PortableDumper.add_representer(str, _text)
_PortableDumper.add_representer(Decimal, _number)
_PortableDumper.add_representer(list, _list)


def dump_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_PortableDumper, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)


class _InlineDumper(_PortableDumper):
    pass


_InlineDumper.add_representer(list, yaml.SafeDumper.represent_list)


def dump_inline(data: object) -> str:
    """Any value on one line."""
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": _NO_WRAPPING}
    return str(yaml.dump([data], Dumper=_InlineDumper, default_flow_style=True, **options)).strip()[1:-1]


def serialize_yaml(node: yaml.Node) -> str:
    """Nodes from the safe loader, with each scalar quoted as it was."""
    text: str = yaml.serialize(node, Dumper=_PortableDumper, allow_unicode=True, width=_NO_WRAPPING)
    return text
