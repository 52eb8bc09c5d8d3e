"""`contracts report`."""

import dataclasses
import datetime as dt
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from dbt_covenant.cli.options import require_contracts_dir, require_dbt_project
from dbt_covenant.cli.terminal import counted, harmless, show
from dbt_covenant.findings import CannotCheck
from dbt_covenant.project.profile import dbt_setting
from dbt_covenant.project.project import Project, load_project
from dbt_covenant.render.files import publications
from dbt_covenant.report import landings, notify, words
from dbt_covenant.report.page import as_html
from dbt_covenant.report.summary import Summary, summarise
from dbt_covenant.report.text import as_text
from dbt_covenant.warehouse.result_log import Log, Warehouse

_DAYS, _MOST_DAYS = 30, 1100
_DATE = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.option("--since", type=_DATE, metavar="YYYY-MM-DD", help=f"The first day. Default: for {_DAYS} days in all.")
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
    first, last = _period(since, today)
    project = load_project(project_dir)
    require_dbt_project(project)
    require_contracts_dir(project)
    if notifying and not notify.has_webhooks(os.environ):
        raise CannotCheck(f"--notify needs an address in {notify.FALLBACK}_<TEAM> or {notify.FALLBACK}")

    # dbt starts in the project's folder, where a relative path would mean another place.
    profiles = profiles_dir or dbt_setting("PROFILES_DIR")
    options = {"--target": target, "--vars": dbt_vars, "--profiles-dir": profiles and str(Path(profiles).absolute())}
    warehouse = Warehouse(project.root, [word for flag, value in options.items() if value for word in (flag, value)])
    log = warehouse.read_log(min(first, last - dt.timedelta(landings.DAYS - 1)), last, notifying)
    summary = _summary(project, log, owners, names, first, last)

    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(harmless(as_html(summary, project.name)), encoding="utf-8")
    new = [entry for entry in summary.violations if entry.id not in log.notified]
    deliveries = notify.notify(new, os.environ, warehouse) if notifying else []
    if style == "json":
        show(_as_json(summary, deliveries))
    else:
        done = [*map(str, deliveries), *(["No new violations to post."] if notifying and not new else [])]
        done += [f"Wrote {html}."] if html else []
        text = harmless("\n\n".join(filter(None, [as_text(summary), "\n".join(done)])))
        show(_fenced(text) if style == "markdown" else text)
    click.get_current_context().exit(1 if any(delivery.error for delivery in deliveries) else 0)


def _period(since: dt.datetime | None, today: dt.datetime | None) -> tuple[dt.date, dt.date]:
    last = (today or dt.datetime.now(dt.timezone.utc)).date()
    if not 1970 < last.year < 9999:
        raise click.UsageError(f"--today {last} is not between 1971 and 9998.")
    first = since.date() if since else last - dt.timedelta(_DAYS - 1)
    if first > last:
        raise click.UsageError(f"--since {first} is after the last day, {last}.")
    if (last - first).days >= _MOST_DAYS:
        raise click.UsageError(f"A report covers at most {_MOST_DAYS:,} days. Give a later --since.")
    return first, last


def _summary(
    project: Project, log: Log, owners: tuple[str, ...], names: tuple[str, ...], first: dt.date, last: dt.date
) -> Summary:
    # The log also knows contracts and teams that are gone.
    known = [(c.name, c.owner.team) for c in project.contracts] + [(e.contract, e.owner) for e in log.entries]
    chosen_names = _chosen("contract", names, (name for name, _ in known))
    chosen_owners = _chosen("owner", owners, (owner for _, owner in known))
    contracts = [c for c in project.contracts if c.name in chosen_names and c.owner.team in chosen_owners]
    kept = {id(contract) for contract in contracts}
    return summarise(
        contracts,
        [publication for publication in publications(project)[0] if id(publication.contract) in kept],
        [entry for entry in log.entries if entry.contract in chosen_names and entry.owner in chosen_owners],
        first,
        last,
        list(_notes(project, log, first, last)),
    )


def _chosen(kind: str, wanted: tuple[str, ...], known: Iterable[str]) -> set[str]:
    present = set(known)
    for name in wanted:
        if name.lower() not in {other.lower() for other in present}:
            raise CannotCheck(f"there is no {kind} `{name}`. There are: {', '.join(sorted(present))}")
    return {name for name in present if not wanted or name.lower() in map(str.lower, wanted)}


def _notes(project: Project, log: Log, first: dt.date, last: dt.date) -> Iterator[str]:
    if log.newest and not any(first <= entry.day <= last for entry in log.entries):
        yield f"The log's last run was on {log.newest}. Choose the days with --since and --today."
    if log.unreadable:
        yield f"Left out {counted(log.unreadable, 'row')} of the log in a newer format. Upgrade dbt-covenant."
    if any(finding.severity == "error" for finding in project.findings):
        yield "Some contracts could not be read, so only their violations are shown. Run `contracts lint`."


def _as_json(summary: Summary, deliveries: list[notify.Delivery]) -> str:
    whole = dataclasses.asdict(summary)
    for producer in whole["producers"]:
        producer["days"] = {str(day): count for day, count in producer["days"].items()}
    for violation, entry in zip(whole["violations"], summary.violations, strict=True):
        violation["id"] = entry.id
    whole |= {"notified": list(map(dataclasses.asdict, deliveries)), "summary": words.headline(summary)}
    return json.dumps({"findings": [], **whole}, indent=2, default=lambda moment: moment.isoformat())


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
