"""Whether the project's dbt adapter is one that we have no record for."""

import re

from dbt_covenant.project.project import Project


def find_unknown_adapter(project: Project) -> str | None:
    """The profile's adapter, if it stands for no dialect and none is set."""
    adapter = project.target.get("type", "")
    # Without a profile, or with a `type` whose Jinja could not be rendered, there is no adapter to name.
    return adapter if not project.known_dialect and re.fullmatch(r"[\w-]+", adapter) else None
