"""What to say when the project's dbt adapter is one that we have no record for."""

import re
from dataclasses import replace

from dbt_covenant.engines.records import ENGINES
from dbt_covenant.findings import Finding
from dbt_covenant.project.project import Project
from dbt_covenant.rules.generation import UNSUPPORTED_FEATURE


def find_unknown_adapter(project: Project) -> str | None:
    """The profile's adapter, if it stands for no dialect and none is set."""
    adapter = project.target.get("type", "")
    # Without a profile, or with a `type` whose Jinja could not be rendered, there is no adapter to name.
    return adapter if not project.known_dialect and re.fullmatch(r"[\w-]+", adapter) else None


def advise_on_dialect(adapter: str) -> str:
    return f"Set `dialect` in covenant.yml to the one whose SQL {adapter} accepts: {', '.join(sorted(ENGINES))}."


def refuse_unknown_adapter(project: Project) -> Finding | None:
    """The error that stops `generate`, if it would write SQL for an adapter that we do not know."""
    contract = next((each for each in project.contracts if each.is_built), None)
    if contract is None or (adapter := find_unknown_adapter(project)) is None:
        return None
    message = f"dbt files cannot be generated for {adapter}, an adapter that Covenant does not know"
    return UNSUPPORTED_FEATURE.finding(contract.at(), message, advise_on_dialect(adapter))


def soften_for_current_files(refusal: Finding) -> Finding:
    """Earlier versions generated DuckDB's SQL for such an adapter. While those files are current, it is a warning."""
    message = f"{refusal.message}. The present ones hold DuckDB's SQL"
    return replace(refusal, message=message, severity="warning")
