"""`contracts infer`."""

from typing import Any

import click

from dbt_covenant.cli.file_options import file_options
from dbt_covenant.cli.options import prints_result
from dbt_covenant.workspace.infer import infer_contracts
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option("--owner", metavar="TEAM", help="The team that produces the data. Default: dbt's owner or group.")
@click.option("--only-read", is_flag=True, help="Keep just the fields that the project's SQL reads, and the keys.")
@click.option("--name", "rename", metavar="NAME", help="The contract's name, if it is not to be the dataset's.")
@click.option("--print", "to_output", is_flag=True, help="Print the YAML, and write no contract.")
@click.option("--target", metavar="NAME", help="The dbt target to profile.")
@click.option("--vars", "variables", metavar="YAML", help="Passed on to dbt.")
@file_options
@prints_result
def command(
    workspace: Workspace,
    names: tuple[str, ...],
    owner: str | None,
    only_read: bool,
    rename: str | None,
    to_output: bool,
    target: str | None,
    variables: str | None,
    **spelling: Any,
) -> CommandResult:
    """Draft an `observed` contract for each NAME, from its data, its dbt tests and the SQL that reads it.

    NAME is a dbt model, a version such as `orders.v2`, a source such as `shop.orders`, or a CSV, JSON or Parquet file.
    """
    result = infer_contracts(
        workspace,
        names,
        owner=owner,
        only_read=only_read,
        rename=rename,
        write=not to_output,
        target=target,
        variables=variables,
        file_options=spelling,
    )
    if result.document is not None:
        click.echo(result.document.encode(), nl=False)
        click.get_current_context().exit(0)
    return result
