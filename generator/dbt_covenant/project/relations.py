"""Where dbt builds a node: the names that the project's `generate_*_name` macros give it on each target."""

import posixpath
import re
from functools import cached_property
from typing import Any, NamedTuple

from dbt_covenant.engines.adapters import dispatch_order
from dbt_covenant.markers import PARAMETER, UNKNOWN_NAME
from dbt_covenant.project.configs import Configs, NodeConfig
from dbt_covenant.project.dbt_yaml import Unrenderable
from dbt_covenant.project.jinja.macros import Macro
from dbt_covenant.project.jinja.naming import naming_macros
from dbt_covenant.project.nodes import Node, Nodes
from dbt_covenant.project.profile import DbtTarget
from dbt_covenant.project.sql_text import Unrendered

PARTS = ("database", "schema", "alias")
# A macro could compare the target's name with a new text on every call.
_MAX_NAMED_TARGETS = 20
_OF_TARGET = "__target__"
_STAND_IN = re.compile(_OF_TARGET, re.IGNORECASE)
# How the renderer reports a call of `exceptions.raise_compiler_error`.
_RAISED = "its Jinja raises an error: "


class RelationName(NamedTuple):
    """Without quotes. A `*` stands for what only dbt knows, as in `*_marts` on a target that the profile lacks."""

    database: str
    schema: str
    identifier: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.identifier}"


class Placement(NamedTuple):
    # None if the node is disabled or ephemeral.
    relation: RelationName | None
    # Which of `PARTS` only dbt can work out, for another reason than that the target is unknown.
    unknown: frozenset[str] = frozenset()


class NamingFailure(NamedTuple):
    reason: str
    # Whether the macro itself raised the error, so that dbt would stop at it too.
    is_raised: bool


class Relations:
    def __init__(self, nodes: Nodes, configs: Configs) -> None:
        self._nodes, self._configs = nodes, configs
        self._relations: dict[Node, dict[str, RelationName]] = {}
        self.failures: dict[Node, NamingFailure] = {}

    def find(self, node: Node) -> dict[str, RelationName]:
        if node not in self._relations:
            found = self._relations[node] = {}
            # The macros add to this list each name that they compare `target.name` with.
            targets = [*self._configs.targets]
            for index, target in enumerate(targets):
                if index == len(self._configs.targets) + _MAX_NAMED_TARGETS:
                    break
                if relation := self._name(node, self._configs.target(target), targets):
                    found[target] = relation
        return self._relations[node]

    def place(self, node: Node, target_name: str) -> Placement:
        target = self._configs.target(target_name)
        # With a stand-in for what the profile does not say, any `*` that is left comes from the node or a macro.
        filled = {key: value.replace(UNKNOWN_NAME, _OF_TARGET) for key, value in target.items()}
        if (relation := self._name(node, filled, [])) is None:
            return Placement(None)
        unknown = frozenset(part for part, name in zip(PARTS, relation, strict=True) if UNKNOWN_NAME in name)
        return Placement(RelationName(*(_STAND_IN.sub(UNKNOWN_NAME, name) for name in relation)), unknown)

    def list_identifiers(self, node: Node) -> list[str]:
        """The names that a node may be built under. Its config is read only if it may have an alias."""
        if node.is_published and not self.own_macros["alias"]:
            return [node.definition[0]["config"]["alias"]]
        if self.own_macros["alias"] or self._configs.may_set_alias(node):
            return [relation.identifier for relation in self.find(node).values()]
        return [node.key[1]]

    def keeps_name(self, node: Node, identifier: str) -> bool:
        """Whether a generated model has its name on every target. A macro may add to it, as with a prefix."""
        found = (relation.identifier.lower() for relation in self.find(node).values())
        return all(identifier.lower() in name and not name.endswith("__current") for name in found)

    def needs_alias(self, plain: Node, aliased: Node, identifier: str) -> bool:
        """Whether a generated model loses its name to the project's macro, and gets it back with an `alias`."""
        if self.keeps_name(plain, identifier):
            return False
        # An alias is also the best guess under a macro that only dbt can run.
        is_unknown = {relation.identifier for relation in self.find(aliased).values()} == {UNKNOWN_NAME}
        return is_unknown or self.keeps_name(aliased, identifier)

    def find_source_identifier(self, node: Node) -> str:
        written = node.definition[-1].get("identifier") or node.name
        try:
            return str(self._configs.render_value(written, self._configs.target(None)))
        except Unrenderable:
            return UNKNOWN_NAME

    def _name(self, node: Node, target: DbtTarget, compared: list[str]) -> RelationName | None:
        config = self._configs.resolve(node, target["name"])
        if node.kind == "source":
            return self._name_source(node, target) if config.enabled else None
        # The macros run even for a node that is off here, because they may name a target on which it is on.
        relation = RelationName(*(self._name_part(part, node, config, target, compared) for part in PARTS))
        is_built = config.enabled and node.kind != "analysis" and config.materialized != "ephemeral"
        return relation if is_built else None

    def _name_source(self, node: Node, target: DbtTarget) -> RelationName:
        def render(written: object) -> str:
            try:
                return str(self._configs.render_value(written, target))
            except Unrenderable:
                return UNKNOWN_NAME

        source, table = node.definition
        return RelationName(
            render(source.get("database") or target["database"]),
            render(source.get("schema") or node.source_name),
            render(table.get("identifier") or node.name),
        )

    def _name_part(self, part: str, node: Node, config: NodeConfig, target: DbtTarget, compared: list[str]) -> str:
        if node.kind == "snapshot" and (fixed := _custom_name(config, f"target_{part}")):
            return fixed
        custom, described = _custom_name(config, part), self._describe_node(node, config, target)
        if macro := self.own_macros[part]:
            try:
                name = self._configs.renderer.call_naming_macro(macro, custom, described, target, compared)
            except Unrendered as failure:
                # A macro may well refuse a target that was only guessed, or a name that is not known here.
                is_known = not any(mark in f"{custom}{target['schema']}" for mark in (UNKNOWN_NAME, _OF_TARGET))
                is_raised = is_known and failure.reason.startswith(_RAISED)
                if is_raised or node not in self.failures:
                    self.failures[node] = NamingFailure(failure.reason.removeprefix(_RAISED), is_raised)
                return UNKNOWN_NAME
        else:
            name = str(naming_macros(lambda: target)[f"generate_{part}_name"](custom, described))
        return name.strip().replace(PARAMETER, UNKNOWN_NAME)

    @cached_property
    def own_macros(self) -> dict[str, Macro | None]:
        return {part: self._find_macro(f"generate_{part}_name") for part in PARTS}

    def _find_macro(self, name: str) -> Macro | None:
        """The project's own, or else the one that dbt's macro of that name dispatches to."""
        macros, project = self._nodes.macros, self._nodes.project
        names = dispatch_order(name, project.target.get("type", project.dialect))
        dispatched = (macros.find(each, package) for package in macros.search_order("dbt") for each in names)
        return macros.find(name, project.name) or next(filter(None, dispatched), None)

    def _describe_node(self, node: Node, config: NodeConfig, target: DbtTarget) -> dict[str, Any]:
        """What a naming macro gets as `node`."""
        project = node.fqn[0]
        # These end in two names: the model and its version, or the file and the snapshot in it.
        has_two_names = node.version or (node.kind == "snapshot" and node.path.lower().endswith(".sql"))
        folders = node.fqn[1 : -2 if has_two_names else -1]
        return {
            "name": node.name,
            "version": node.version,
            "resource_type": node.kind,
            "package_name": project,
            "unique_id": f"{node.kind}.{project}.{node.name}" + (f".v{node.version}" if node.version else ""),
            "fqn": [*node.fqn],
            "path": posixpath.join(*folders, posixpath.basename(node.path)),
            "original_file_path": node.path,
            "database": target["database"],
            "schema": target["schema"],
            "tags": config.get("tags", []),
            "meta": config.get("meta", {}),
            "config": dict.fromkeys((*PARTS, "group")) | dict(config.values),
        }


def _custom_name(config: NodeConfig, key: str) -> str | None:
    if key in config.unknown:
        return UNKNOWN_NAME
    return None if config.get(key) is None else str(config.get(key))
