"""The project's own nodes, as Jinja finds them in `graph.nodes` and `graph.sources`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dbt_covenant.project.graph import Graph
from dbt_covenant.project.jinja.stand_ins import Computed, Known, Unknown
from dbt_covenant.project.nodes import Node


def describe_nodes(graph: Graph, note_detail: Callable[[], None]) -> dict[str, Computed]:
    """By their unique ids. `note_detail` is called when more is asked of a node than its name and its place."""
    project = graph.nodes.project.name
    return {
        _unique_id(node, project): Computed(partial(_read_attribute, graph, node, note_detail))
        for node in list_nodes(graph)
    }


def describe_sources(graph: Graph) -> dict[str, Known]:
    """By their unique ids. Only their names are known."""
    project, found = graph.nodes.project.name, {}
    for node in graph.nodes.sources:
        if not graph.is_disabled(node):
            unique_id = f"source.{project}.{node.source_name}.{node.name}"
            names = {"name": node.name, "source_name": node.source_name, "package_name": project}
            found[unique_id] = Known("graph.sources[...]", resource_type="source", unique_id=unique_id, **names)
    return found


def list_nodes(graph: Graph) -> list[Node]:
    nodes = graph.nodes
    return [node for node in (*nodes.models, *nodes.seeds, *nodes.snapshots) if not graph.is_disabled(node)]


def _unique_id(node: Node, project: str) -> str:
    return f"{node.kind}.{project}.{node.name}" + (f".v{node.version}" if node.version else "")


def _read_attribute(graph: Graph, node: Node, note_detail: Callable[[], None], name: str) -> Any:
    project = graph.nodes.project.name
    match name:
        case "name" | "fqn" | "version":
            return getattr(node, name)
        case "resource_type":
            return node.kind
        case "package_name":
            return project
        case "unique_id":
            return _unique_id(node, project)
        case "original_file_path":
            return node.path
        case "path":
            return node.path.partition("/")[2]
        # The parts of the name that `ref` gives, so that a relation made from them is known as this node.
        case "database" | "schema" | "alias" | "identifier":
            return {"database": "warehouse", "schema": node.key[0]}.get(name, node.key[1])
        case "config" | "tags" | "meta":
            note_detail()
            config = Computed(partial(_read_setting, graph, node))
            return config if name == "config" else config[name]
        case "columns":
            note_detail()
            columns = graph.properties(node).columns
            return {each.name: Known("column", name=each.name, data_type=each.data_type) for each in columns}
    return Unknown(f"a node's `{name}` in `graph`")


def _read_setting(graph: Graph, node: Node, name: str) -> Any:
    config = graph.config(node)
    return Unknown(f"the `{name}` setting of {node.name}") if name in config.unknown else config.get(name)
