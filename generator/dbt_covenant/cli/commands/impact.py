"""`contracts impact`."""

import click

from dbt_covenant.cli.options import prints_result, scan_options
from dbt_covenant.workspace.impact import trace_impact
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@click.argument("subject", metavar="CONTRACT[.FIELD]")
@prints_result
@scan_options
def command(workspace: Workspace, subject: str) -> CommandResult:
    """Show who and what depends on a contract or a field, through every downstream model.

    `orders` stands for all of its majors, and `orders_v2` for one.
    """
    return trace_impact(workspace, subject)
