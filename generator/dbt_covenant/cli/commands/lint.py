"""`contracts lint`."""

import click

from dbt_covenant.cli.options import prints_result
from dbt_covenant.workspace.lint import lint_contracts
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@prints_result
def command(workspace: Workspace) -> CommandResult:
    """Check the contracts alone: that they can be read, agree with each other and follow the project's policy."""
    return lint_contracts(workspace)
