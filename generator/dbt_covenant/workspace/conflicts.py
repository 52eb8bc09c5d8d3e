"""Findings for the files that stand in the way of a plan."""

from dbt_covenant.findings import Finding, Place
from dbt_covenant.project.generated import Plan
from dbt_covenant.rules.generation import GENERATED_EDITED


def conflict_findings(planned: Plan, instead: str) -> list[Finding]:
    """`instead` says where an edit belongs."""
    wording = {
        "edited": (
            "this generated file was edited, and writing would lose the edit",
            f"{instead} Then delete this file, or restore it from git, and run the command again.",
        ),
        "foreign": (
            "Covenant did not write this, and needs its name for a generated file",
            "Rename or move it, and run the command again.",
        ),
        "link": (
            "this is a symbolic link, or lies behind one, and Covenant does not write through links",
            "Remove the link, and run the command again.",
        ),
    }
    return [GENERATED_EDITED.finding(Place(path), *wording[obstacle]) for path, obstacle in planned.conflicts.items()]
