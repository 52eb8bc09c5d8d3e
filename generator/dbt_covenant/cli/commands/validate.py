"""`contracts validate`."""

from pathlib import Path
from typing import Any

import click

from dbt_covenant.cli.file_options import file_options
from dbt_covenant.cli.options import prints_result
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.validate import validate_files
from dbt_covenant.workspace.workspace import Workspace


@click.command()
@click.argument("name", metavar="CONTRACT")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--rejects", type=click.Path(path_type=Path), metavar="FILE", help="Write the rejected rows there.")
@click.option(
    "--raw-rejects", is_flag=True, help="Put no apostrophe before rejected cells that a spreadsheet would run."
)
@click.option("--together", is_flag=True, help="The files are parts of one batch. Default: each is judged alone.")
@click.option(
    "--sample/--whole",
    default=None,
    help="Whether to leave out freshness, volume, drift and null rates. Default: only for events and APIs.",
)
@file_options
@click.option("--now", metavar="TIME", help="The clock, such as 2027-06-01T06:00Z.")
@click.option(
    "--max-rows", type=click.IntRange(1, 100_000), default=10, metavar="N", help="Rows to list for a rule. Default: 10."
)
@prints_result
def command(
    workspace: Workspace,
    name: str,
    files: tuple[str, ...],
    rejects: Path | None,
    raw_rejects: bool,
    together: bool,
    sample: bool | None,
    now: str | None,
    max_rows: int,
    **spelling: Any,
) -> CommandResult:
    """Check CSV, JSON, JSON Lines or Parquet files against a contract, without a warehouse.

    CONTRACT is a name such as `orders`, a major such as `orders_v2`, or a contract's file. A FILE of - is standard
    input.
    """
    return validate_files(
        workspace,
        name,
        files,
        rejects=rejects,
        raw_rejects=raw_rejects,
        together=together,
        sample=sample,
        now=now,
        max_rows=max_rows,
        file_options=spelling,
    )
