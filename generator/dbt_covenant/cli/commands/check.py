"""`contracts check`."""

import click

from dbt_covenant.cli.options import against_option, prints_result, scan_options
from dbt_covenant.workspace.check import check_project
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@against_option
@prints_result
@scan_options
def command(workspace: Workspace, against: str | None) -> CommandResult:
    """Run lint, generate --check, scan, prove and diff in one step, and validate each contract's examples.

    It writes nothing, so it suits a pre-commit hook and CI.
    """
    return check_project(workspace, against)
