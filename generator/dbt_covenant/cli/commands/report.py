"""`contracts report`."""

import datetime as dt
import json
from pathlib import Path

import click

from dbt_covenant.cli.formats.markdown import fence_code
from dbt_covenant.cli.terminal import show
from dbt_covenant.wording import escape_controls
from dbt_covenant.workspace.report import DEFAULT_DAYS, InvalidPeriod, choose_period, report_results
from dbt_covenant.workspace.workspace import open_workspace

_DATE = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.option(
    "--since", type=_DATE, metavar="YYYY-MM-DD", help=f"The first day. Default: for {DEFAULT_DAYS} days in all."
)
@click.option("--today", type=_DATE, metavar="YYYY-MM-DD", help="The last day. Default: UTC's.")
@click.option("--owner", "owners", multiple=True, metavar="TEAM", help="Only this producer. Repeatable.")
@click.option("--contract", "names", multiple=True, metavar="NAME", help="Only this contract. Repeatable.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write one self-contained page.")
@click.option(
    "--notify", "notifying", is_flag=True, help="Post new violations to the webhook in COVENANT_WEBHOOK_<TEAM>."
)
@click.option("--format", "style", type=click.Choice(["text", "json", "markdown"], False), default="text")
@click.option("--project-dir", type=click.Path(path_type=Path), metavar="DIR", help="Default: the one that you are in.")
@click.option("--target", metavar="NAME", help="The dbt target that holds the log.")
@click.option("--profiles-dir", metavar="DIR", help="Where dbt finds profiles.yml.")
@click.option("--vars", "dbt_vars", metavar="YAML", help="dbt vars, such as '{contracts_log_schema: audit}'.")
def command(
    since: dt.datetime | None,
    today: dt.datetime | None,
    owners: tuple[str, ...],
    names: tuple[str, ...],
    html: Path | None,
    notifying: bool,
    style: str,
    project_dir: Path | None,
    target: str | None,
    profiles_dir: str | None,
    dbt_vars: str | None,
) -> None:
    """Show violations, landing times, volume and coverage from the result log.

    It reads the log through the project's dbt. Violations do not fail it; a webhook that fails does.
    """
    try:
        first, last = choose_period(since.date() if since else None, today.date() if today else None)
    except InvalidPeriod as error:
        raise click.UsageError(str(error)) from None
    result = report_results(
        open_workspace(project_dir),
        first,
        last,
        owners=owners,
        names=names,
        html=html,
        notifying=notifying,
        target=target,
        profiles_dir=profiles_dir,
        dbt_vars=dbt_vars,
    )
    if style == "json":
        show(json.dumps({"findings": [], **result.data}, indent=2, default=lambda moment: moment.isoformat()))
    else:
        show(fence_code(result.text, "text") if style == "markdown" else escape_controls(result.text))
    click.get_current_context().exit(1 if result.has_failed_webhook else 0)
