"""`contracts scan`."""

import click

from dbt_covenant.cli.options import prints_result, scan_options
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.scan import BASELINE, scan_consumers
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@click.option("--update-baseline", is_flag=True, help=f"Let today's findings pass, by writing them to {BASELINE}.")
@prints_result
@scan_options
def command(workspace: Workspace, update_baseline: bool) -> CommandResult:
    """Check consumers' SQL against the contracts: the columns that it reads, and the enum values that it handles."""
    return scan_consumers(workspace, update_baseline)
