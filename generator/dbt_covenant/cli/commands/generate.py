"""`contracts generate`."""

import click

from dbt_covenant.cli.options import prints_result
from dbt_covenant.workspace.generate import generate_files
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@click.option("--check", is_flag=True, help="Show what would change, write nothing, and fail if anything would.")
@prints_result
def command(workspace: Workspace, check: bool) -> CommandResult:
    """Write the dbt models, tests and docs that the contracts call for.

    A file that you wrote or edited is never overwritten or deleted, and a run that fails changes nothing.
    """
    return generate_files(workspace, check)
