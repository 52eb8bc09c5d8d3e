"""The settings of the user's own models that generated nodes have to respect."""

import re
from functools import cached_property
from typing import NamedTuple

from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.model import Contract, Field, Upstream
from dbt_covenant.findings import CannotCheck
from dbt_covenant.markers import TableKey
from dbt_covenant.project.config_layers import merge_layers, project_layers, yaml_layers
from dbt_covenant.project.configs import NodeConfig
from dbt_covenant.project.nodes import Node
from dbt_covenant.project.project import Project
from dbt_covenant.project.sql_text import relation_key

_SETTING = re.compile(r"private|event_time|enabled")
_COMPUTED_SWITCH = re.compile(r"""\benabled['"]?\s*[=:]\s*(?![Tt]rue\b|\s)""")


class UpstreamSettings(NamedTuple):
    is_private: bool = False
    group: str | None = None
    event_time: str | None = None
    # Whether it is off on every target, and whether a target or a var decides.
    is_disabled: bool = False
    is_switchable: bool = False
    # The package that lets no other project read it.
    restricted_by: str | None = None

    @property
    def can_be_exposed(self) -> bool:
        """dbt cannot parse an exposure that names a private model, or one that is off."""
        return not (self.is_private or self.is_disabled or self.is_switchable)


class Upstreams:
    def __init__(self, project: Project) -> None:
        self._project, self._graph = project, project.graph
        self._settings: dict[Upstream, UpstreamSettings] = {}

    def settings(self, upstream: Upstream | None) -> UpstreamSettings:
        if upstream is None or not self._project.is_dbt_project:
            return UpstreamSettings()
        if upstream not in self._settings:
            self._settings[upstream] = self._read_settings(upstream)
        return self._settings[upstream]

    def find_node(self, upstream: Upstream | None) -> Node | None:
        """The project's own node of that name, enabled or not."""
        if upstream is None:
            return None
        key, nodes = self._key(upstream), self._graph.nodes
        found = (nodes.by_source if upstream.function == "source" else nodes.by_ref).get(key, [])
        return self._graph.find(key) if len(found) > 1 and self._graph.find(key) else next(iter(found), None)

    def find_event_time(self, contract: Contract) -> Field | None:
        """The field that publishes upstream's `event_time`, which may have come through other contracts."""
        chain = [contract]
        while (source := self._find_publisher(chain[-1].from_)) and not any(source is each for each in chain):
            chain.append(source)
        column, field = (self.settings(chain[-1].from_).event_time or "").strip('"`').lower(), None
        for each in reversed(chain) if column else ():
            passing = [field for field in each.fields if (upstream_column(field) or "").lower() == column]
            # Of a renamed field and its deprecated twin, the one that stays is the better choice.
            field = min(passing, key=lambda field: field.deprecated is not None, default=each.field(column))
            if field is None:
                return None
            column = field.name.lower()
        return field

    def _find_publisher(self, upstream: Upstream | None) -> Contract | None:
        contract = self._graph.published.by_key.get(self._key(upstream)) if upstream else None
        return contract if contract and contract.publish != "in_place" else None

    def _key(self, upstream: Upstream) -> TableKey:
        return relation_key(upstream.function, upstream.arguments, upstream.version, self._project.name)

    def _read_settings(self, upstream: Upstream) -> UpstreamSettings:
        if not (node := self.find_node(upstream)):
            return UpstreamSettings() if self._find_publisher(upstream) else self._read_from_package(upstream)
        # Resolving a config may load Jinja, so it waits until some text that configures the node has one of the words.
        written = self._gather_config_text(node)
        if not _SETTING.search(written):
            return UpstreamSettings()
        config, is_disabled = self._graph.config(node), self._graph.is_disabled(node)
        is_switchable = not is_disabled and bool(_COMPUTED_SWITCH.search(written))
        return UpstreamSettings(config.access == "private", config.group, config.event_time, is_disabled, is_switchable)

    def _gather_config_text(self, node: Node) -> str:
        nodes = self._graph.nodes
        layers = project_layers(self._project, node)
        if self._yaml_has_settings:
            layers += yaml_layers(nodes, node)
        query = nodes.query(node)
        source = query.source if query and "config" in query.source else ""
        called = (text for name, text in self._configuring_macros.items() if query and name in query.source)
        return " ".join([repr(merge_layers(layers)), source, *called])

    @cached_property
    def _yaml_has_settings(self) -> bool:
        return any(map(_SETTING.search, self._graph.nodes.yaml.texts.values()))

    @cached_property
    def _configuring_macros(self) -> dict[str, str]:
        own = self._graph.nodes.macros.own
        return {macro.name: macro.source for macro in own if re.search(r"\bconfig\s*\(", macro.source)}

    def _read_from_package(self, upstream: Upstream) -> UpstreamSettings:
        """Whether a package's model is on depends on the vars of the project that installs it, and is left to dbt."""
        is_ref = upstream.function == "ref"
        bare = upstream._replace(arguments=(upstream.name,)) if is_ref else upstream
        for package in self._packages:
            try:
                is_meant = not is_ref or upstream.arguments[:-1] in ((), (package.name,))
                if not (is_meant and (node := package.graph.find(self._key(bare)))):
                    continue
                overrides = project_layers(self._project, node)
                config = NodeConfig(merge_layers([package.graph.config(node).values, *overrides]))
            except CannotCheck:
                continue
            is_closed = package.config.get("restrict-access") is True and config.access in ("private", "protected")
            closed_by = package.name if is_closed else None
            return UpstreamSettings(
                config.access == "private", config.group, config.event_time, restricted_by=closed_by
            )
        return UpstreamSettings()

    @cached_property
    def _packages(self) -> list[Project]:
        # Covenant's own package has no models for other projects, and its paths would need Jinja.
        return [package for package in self._project.installed_packages() if package.config.get("name") != "covenant"]
