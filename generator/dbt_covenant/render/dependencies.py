"""What dbt will find that each model depends on, which decides whether a generated dependency closes a cycle."""

import re
from collections.abc import Iterable, Iterator

from dbt_covenant.consumers.texts import Texts
from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import Finding
from dbt_covenant.markers import REF, TableKey
from dbt_covenant.project.jinja.syntax import JINJA_TAG
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query
from dbt_covenant.project.sql_text import plain_name
from dbt_covenant.rules.generation import PROJECT_CONFLICT

# A name as `ref` takes it, or a macro that passes it on.
_FIRST_ARGUMENT = re.compile(r"""\(\s*['"](\w+)['"]\s*(?:\)|,\s*v)""")


def list_refs(project: Project) -> dict[str, set[str]]:
    """For each model's name, the names that it passes to `ref`. Behind a contract, computed names count too."""
    graph, texts = project.graph, Texts(project.graph)
    upstreams = filter(None, map(graph.published.upstream_key, project.contracts))
    waiting, seen = [*filter(None, map(graph.find_producer, upstreams))], set()
    while waiting:
        if (query := waiting.pop()) in seen:
            continue
        seen.add(query)
        if graph.mentions(query).is_dynamic:
            found = texts.find_tables(query)
            graph.add_reads(query, {*graph.tables(query), *(_guess_tables(query) if found is None else found)})
        waiting += graph.parents(query)
    return graph.ref_names()


def _guess_tables(query: Query) -> set[TableKey]:
    """Any text in its tags may be the name. Testing a reference late costs less than a project that dbt refuses."""
    names = re.findall(r"""['"](\w+)['"]""", " ".join(JINJA_TAG.findall(query.source)))
    return {(REF, plain_name(name)) for name in names}


def find_cycles(contracts: Iterable[Contract], project: Project) -> Iterator[Finding]:
    """The contracts whose upstream model reads the very view that is built from it."""
    graph = project.graph
    for contract in contracts:
        key = graph.published.upstream_key(contract) if contract.publish != "in_place" else None
        model = graph.find_query(key) if key else None
        if not model or not _may_name(model, contract, project):
            continue
        if any(graph.published.by_key.get(table) is contract for table in _list_certain_refs(model, project)):
            yield PROJECT_CONFLICT.finding(
                contract.at("from"),
                f"{contract.name} is built from {model.path}, which reads {contract.model}, and dbt allows no cycle",
                "Let that model read another, or publish the contract under another `model`.",
                contract=contract.name,
            )


def _may_name(model: Query, contract: Contract, project: Project) -> bool:
    """A quick look at the model and the project's own macros, which spares most models the rendering."""
    texts = (model.source, *(macro.source for macro in project.graph.nodes.macros.own if macro.name in model.source))
    return any(contract.model in _FIRST_ARGUMENT.findall(text) for text in texts)


def _list_certain_refs(model: Query, project: Project) -> set[TableKey]:
    return {table for table in Texts(project.graph).find_tables(model) or () if table[0] == REF}
