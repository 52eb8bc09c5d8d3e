"""The flags that commands share, and the way from a `CommandResult` to output and an exit code."""

import datetime as dt
import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dbt_covenant.cli.formats import FORMATS
from dbt_covenant.cli.progress import show_progress
from dbt_covenant.cli.terminal import show
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace, open_workspace


def prints_result(step: Callable[..., CommandResult]) -> Callable[..., None]:
    """Make a command's callback of `step(workspace, **its_own_options)`."""

    @click.option(
        "--project-dir",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The dbt project. Default: the one that you are in.",
    )
    @click.option("--dialect", metavar="NAME", help="The SQL dialect. Default: from covenant.yml or the dbt profile.")
    @click.option(
        "--today", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="The date to judge by. Default: UTC's."
    )
    @click.option("--format", "style", type=click.Choice(list(FORMATS), case_sensitive=False), default="text")
    @functools.wraps(step)
    def run(project_dir: Path | None, dialect: str | None, today: dt.datetime | None, style: str, **own: Any) -> None:
        workspace = open_workspace(project_dir, dialect, today.date() if today else None, show_progress)
        result = step(workspace, **own)
        show(FORMATS[style](result, workspace))
        click.get_current_context().exit(1 if result.has_errors else 0)

    return run


def scan_options(step: Callable[..., CommandResult]) -> Callable[..., CommandResult]:
    """Add the flags of a command that reads SQL, and apply them to its workspace."""

    @click.option("--no-dbt", is_flag=True, help="Never start dbt. A model that needs it is reported as not analysed.")
    @click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of results.")
    @functools.wraps(step)
    def run(workspace: Workspace, no_dbt: bool, no_cache: bool, **own: Any) -> CommandResult:
        return step(replace(workspace, use_dbt=not no_dbt, use_cache=not no_cache), **own)

    return run


against_option = click.option(
    "--against", metavar="REF", help="The branch that the change is for. Default: the pull request's target, or main."
)
