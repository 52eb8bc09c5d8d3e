"""`contracts prove`."""

import click

from dbt_covenant.cli.options import prints_result, scan_options
from dbt_covenant.workspace.prove import prove_contracts
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@click.argument("names", metavar="[CONTRACT]...", nargs=-1)
@prints_result
@scan_options
def command(workspace: Workspace, names: tuple[str, ...]) -> CommandResult:
    """Judge each grain, type, `unique`, `required` and `enum` from the SQL that builds the dataset.

    A promise is proved, unproved (only the data can tell) or refuted (the build must fail). Only a refuted one is an
    error. It needs no warehouse, and never starts dbt. Name a contract to see what its proofs assume.
    `orders` stands for all of its majors, and `orders_v2` for one.
    """
    return prove_contracts(workspace, names)
