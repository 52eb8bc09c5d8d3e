"""Which nodes dbt never builds, on any target and with any vars."""

import re
from functools import cached_property

from dbt_covenant.project.config_layers import SECTIONS, project_layers, yaml_layers
from dbt_covenant.project.jinja.enabled import is_switched_off
from dbt_covenant.project.jinja.syntax import JINJA_COMMENT, JINJA_TAG
from dbt_covenant.project.nodes import Node, Nodes

_ENABLED = re.compile(r"""\benabled['"]?\s*[=:]""")
_ENABLED_IN_PYTHON = re.compile(r"^[ \t]*dbt\.config\s*\([^)#]*\benabled\s*=\s*(\w+)", re.MULTILINE)


class DisabledNodes:
    """Only a plain `false` counts, because a node that a var or a target switches off runs somewhere."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        self._answers: dict[Node, bool] = {}

    def __contains__(self, node: Node) -> bool:
        if node not in self._answers:
            self._answers[node] = self._is_disabled(node)
        return self._answers[node]

    def _is_disabled(self, node: Node) -> bool:
        if (query := self._nodes.query(node)) and "enabled" in query.source:
            if query.kind == "python" and (setting := _ENABLED_IN_PYTHON.search(query.source)):
                return setting[1] == "False"
            if any(map(_ENABLED.search, JINJA_TAG.findall(JINJA_COMMENT.sub("", query.source)))):
                return is_switched_off(query.source)
        layers = project_layers(self._nodes.project, node)
        if node.definition or (node.kind, node.name) in self._named_in_yaml:
            layers += yaml_layers(self._nodes, node)
        return next((layer["enabled"] for layer in reversed(layers) if "enabled" in layer), True) is False

    @cached_property
    def _named_in_yaml(self) -> set[tuple[str, str]]:
        """The nodes whose YAML may set `enabled`. No other YAML has to be parsed."""
        return {
            (kind, str(entry["name"]))
            for kind, section in SECTIONS.items()
            for _, entry in self._nodes.yaml.entries(section, "config", "enabled")
        }
