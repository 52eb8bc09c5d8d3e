"""Writing YAML that is easy to read."""

from functools import lru_cache
from typing import Any

import yaml

_RESOLVER = yaml.resolver.Resolver()


class FlowMap(dict[str, Any]):
    """A mapping that is written on one line."""


class FlowList(list[Any]):
    """A list that is written on one line."""


def in_flow_style(value: object) -> object:
    """The value, marked to be written on one line if it is a list or a mapping."""
    if isinstance(value, dict):
        return FlowMap(value)
    return FlowList(value) if isinstance(value, list) else value


def dump(document: object) -> str:
    """PyYAML's emitter is given events directly, because its representer would be a third of the time of `generate`."""
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(explicit=False)]
    _add_events(document, events)
    events += [yaml.DocumentEndEvent(explicit=False), yaml.StreamEndEvent()]
    return str(yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1_000_000))


def _add_events(value: Any, events: list[yaml.Event]) -> None:
    if isinstance(value, dict):
        events.append(yaml.MappingStartEvent(None, None, True, flow_style=isinstance(value, FlowMap)))
        for key, item in value.items():
            events.append(_scalar_event(key))
            _add_events(item, events)
        events.append(yaml.MappingEndEvent())
    elif isinstance(value, list | tuple):
        events.append(yaml.SequenceStartEvent(None, None, True, flow_style=isinstance(value, FlowList)))
        for item in value:
            _add_events(item, events)
        events.append(yaml.SequenceEndEvent())
    else:
        events.append(_scalar_event(value))


@lru_cache(maxsize=4096, typed=True)
def _scalar_event(value: Any) -> yaml.ScalarEvent:
    node = yaml.representer.SafeRepresenter().represent_data(value)
    style = "|" if "\n" in node.value else '"' if "'" in node.value else None
    # Text that YAML would read as another type needs quotes.
    is_plain = _RESOLVER.resolve(yaml.ScalarNode, node.value, (True, False)) == node.tag  # type: ignore[no-untyped-call]
    return yaml.ScalarEvent(None, node.tag, (is_plain, isinstance(value, str)), node.value, style=style)
