"""Writing YAML that is easy to read."""

from typing import Any

import yaml


class FlowMap(dict[str, Any]):
    """A mapping that is written on one line."""


class FlowList(list[Any]):
    """A list that is written on one line."""


def in_flow_style(value: object) -> object:
    """The value, marked to be written on one line if it is a list or a mapping."""
    if isinstance(value, dict):
        return FlowMap(value)
    return FlowList(value) if isinstance(value, list) else value


class _DbtDumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _DbtDumper, text: str) -> yaml.Node:
    style = "|" if "\n" in text else '"' if "'" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_DbtDumper.add_representer(str, _text)
_DbtDumper.add_representer(FlowMap, lambda dumper, data: dumper.represent_mapping("tag:yaml.org,2002:map", data, True))
_DbtDumper.add_representer(
    FlowList, lambda dumper, data: dumper.represent_sequence("tag:yaml.org,2002:seq", data, True)
)


def dump(document: object) -> str:
    return yaml.dump(document, Dumper=_DbtDumper, sort_keys=False, allow_unicode=True, width=1_000_000)
