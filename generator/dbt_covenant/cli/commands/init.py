"""`contracts init`."""

import click

from dbt_covenant.cli.options import prints_result
from dbt_covenant.workspace.init import init_project
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@prints_result
def command(workspace: Workspace) -> CommandResult:
    """Set up a dbt project for contracts. Run it again after an upgrade, to update the copy of the dbt package."""
    return init_project(workspace)
