"""What dbt will find that each model depends on, which decides whether a generated dependency closes a cycle."""

import re

from dbt_covenant.consumers.texts import Texts
from dbt_covenant.markers import REF, TableKey
from dbt_covenant.project.jinja.syntax import JINJA_TAG
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query
from dbt_covenant.project.sql_text import plain_name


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
