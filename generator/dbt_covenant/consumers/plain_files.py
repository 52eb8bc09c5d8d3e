"""SQL files outside dbt."""

from collections.abc import Sequence

from dbt_covenant.contract.model import Consumer
from dbt_covenant.project.files import normalise_path
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query, read_query


def find_plain_queries(project: Project, consumers: Sequence[Consumer]) -> list[Query]:
    """The files in the consumers' folder, and those outside dbt that a consumer names, each in its dialect."""
    in_folder = project.patterns.glob([f"{normalise_path(project.settings.paths.consumers)}/*"])
    dialects = dict.fromkeys(in_folder, project.dialect)
    for dialect, pattern in sorted({(each.dialect or "", pattern) for each in consumers for pattern in each.sql}):
        dialects |= dict.fromkeys(project.patterns.glob([pattern]), dialect or project.dialect)
    dbt_folders = tuple(f"{each}/" for each in (*project.model_paths, *project.snapshot_paths, *project.analysis_paths))
    paths = (path for path in sorted(dialects) if not (project.is_dbt_project and path.startswith(dbt_folders)))
    return [read_query(project, path, "file", "", dialects[path]) for path in paths]
