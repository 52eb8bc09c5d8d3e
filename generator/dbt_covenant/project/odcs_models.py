"""Finds the dbt model that an ODCS object stands for. The standard names the table, which is not always the model."""

from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.project.graph import Graph
from dbt_covenant.project.nodes import Node


def link_to_model(contract: Contract, graph: Graph) -> Contract:
    """The contract with its assumed `from` spelled as `ref` takes it. Its published name stays as it is."""
    if not (contract.odcs and contract.odcs.upstream_assumed and contract.from_):
        return contract
    if contract.from_.name in graph.nodes.files or not (found := _find_model(contract.from_.name, contract, graph)):
        return contract
    return contract.model_copy(update={"from_": found, "publish_": contract.publish})


def _find_model(table: str, contract: Contract, graph: Graph) -> Upstream | None:
    nodes = [*graph.nodes.models, *graph.nodes.seeds, *graph.nodes.snapshots]
    table = table.lower()
    found = [node for node in nodes if table in _list_names(node)]
    found = found or [node for node in nodes if _has_alias(node, table, graph)]
    found = found or [node for node in nodes if contract.name.lower() in _list_names(node)]
    found = [node for node in found if not graph.is_disabled(node)]
    if len(found) != 1:
        return None
    is_pinned = found[0].version is not None and found[0].name.lower() != table
    return Upstream("ref", (found[0].name,), found[0].version if is_pinned else None)


def _list_names(node: Node) -> list[str]:
    name = node.name.lower()
    if node.version is None:
        return [name]
    return [f"{name}_v{node.version}", name] if node.is_latest else [f"{name}_v{node.version}"]


def _has_alias(node: Node, table: str, graph: Graph) -> bool:
    # Resolving a config may render the model, which is needless where no alias can be set.
    query, described = graph.nodes.query(node), graph.nodes.yaml.find(f"{node.kind}s", node.name)
    written = f"{query.source if query else ''} {described} {graph.nodes.project.config}".lower()
    return "alias" in written and table in written and (graph.config(node).alias or "").lower() == table
