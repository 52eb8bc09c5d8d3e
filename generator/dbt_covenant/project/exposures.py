"""The exposures that the user has described to dbt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dbt_covenant.markers import TableKey
from dbt_covenant.project.dbt_yaml import mapping
from dbt_covenant.project.jinja.simple import RELATION, key_of
from dbt_covenant.project.project import Project


class Exposure(NamedTuple):
    name: str
    file: str
    owner: str
    tables: tuple[TableKey, ...]


def exposures(project: Project) -> Iterator[Exposure]:
    for path, entry in project.graph.nodes.yaml.entries("exposures", "depends_on"):
        owner = mapping(entry.get("owner"))
        named = entry["depends_on"] if isinstance(entry["depends_on"], list) else []
        tables = tuple(key_of(match, project.name) for each in named if (match := re.search(RELATION, str(each))))
        yield Exposure(str(entry["name"]), path, str(owner.get("name") or owner.get("email") or ""), tables)
