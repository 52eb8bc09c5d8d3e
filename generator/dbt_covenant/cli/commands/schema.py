"""`contracts schema`."""

import click

from dbt_covenant.cli.terminal import show
from dbt_covenant.workspace.schema import dump_schema


@click.command()
def command() -> None:
    """Print the JSON Schema of a contract, for completion and checking in editors."""
    show(dump_schema())
