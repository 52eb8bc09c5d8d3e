"""`contracts diff`."""

import click

from dbt_covenant.cli.options import against_option, prints_result, scan_options
from dbt_covenant.workspace.diff import diff_contracts
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@against_option
@prints_result
@scan_options
def command(workspace: Workspace, against: str | None) -> CommandResult:
    """Classify the changes from the merge base with REF to the working tree, and apply the change policy.

    Untracked files count. The working tree and the index are left as they are.
    """
    return diff_contracts(workspace, against)
