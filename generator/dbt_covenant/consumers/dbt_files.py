"""The models, snapshots and analyses of this dbt project."""

from collections.abc import Sequence

from dbt_covenant.contract.model import Consumer
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query


def find_dbt_queries(project: Project, consumers: Sequence[Consumer]) -> list[Query]:
    """All that dbt may build, whether a consumer names it or not."""
    return project.graph.queries
