"""`contracts infer`."""

import datetime as dt
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from dbt_covenant.analysis.scan import Scanner
from dbt_covenant.cli.commands.init import SCHEMA_FILE
from dbt_covenant.cli.file_options import file_options
from dbt_covenant.cli.options import reporting
from dbt_covenant.cli.progress import progress
from dbt_covenant.cli.report import Report
from dbt_covenant.cli.terminal import counted
from dbt_covenant.findings import CannotCheck
from dbt_covenant.infer import warehouse
from dbt_covenant.infer.draft import Draft
from dbt_covenant.infer.drafting import path_of, relate_drafts, start_draft
from dbt_covenant.infer.file import profile_file
from dbt_covenant.infer.profile import Profile
from dbt_covenant.infer.subjects import Subject, subject_named
from dbt_covenant.project.project import Project
from dbt_covenant.project.transaction import write_all
from dbt_covenant.validate.notation import Spelling


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option("--owner", metavar="TEAM", help="The team that produces the data. Default: dbt's owner or group.")
@click.option("--only-read", is_flag=True, help="Keep just the fields that the project's SQL reads, and the keys.")
@click.option("--name", "rename", metavar="NAME", help="The contract's name, if it is not to be the dataset's.")
@click.option("--print", "to_output", is_flag=True, help="Print the YAML, and write no contract.")
@click.option("--target", metavar="NAME", help="The dbt target to profile.")
@click.option("--vars", "variables", metavar="YAML", help="Passed on to dbt.")
@file_options
@reporting
def command(
    project: Project,
    today: dt.date,
    names: tuple[str, ...],
    owner: str | None,
    only_read: bool,
    rename: str | None,
    to_output: bool,
    target: str | None,
    variables: str | None,
    **spelling: Any,
) -> Report:
    """Draft an `observed` contract for each NAME, from its data, its dbt tests and the SQL that reads it.

    NAME is a dbt model, a source such as `shop.orders`, or a CSV, JSON or Parquet file.
    """
    if any(finding.severity == "error" for finding in project.settings_findings):
        return Report(project.settings_findings, ["Nothing was written."])
    subjects = _subjects(project, names, rename)
    if not to_output:
        _require_new(project, subjects)
    options = [word for pair in (("--target", target), ("--vars", variables)) if pair[1] for word in map(str, pair)]
    profiles = _profiles(project, subjects, today, options, Spelling(**spelling))
    drafts = [start_draft(project, subject, profiles[subject], today, owner) for subject in subjects]
    if any(subject.upstream for subject in subjects):
        with progress("Looking for SQL that reads it" if len(drafts) == 1 else "Looking for SQL that reads them"):
            relate_drafts(project, drafts, Scanner(project), only_read)
    if project.files.read(f"{project.contracts_dir}/{SCHEMA_FILE}"):
        for draft in drafts:
            draft.heading.insert(0, f"yaml-language-server: $schema={SCHEMA_FILE}")
    report = _report(drafts)
    if to_output:
        click.echo("---\n".join(draft.text for draft in drafts).encode(), nl=False)
        click.get_current_context().exit(0)
    # Profiling may have taken long enough for someone to write one.
    _require_new(project, subjects)
    write_all(project.root, {draft.path: draft.text.encode() for draft in drafts})
    return report


def _subjects(project: Project, names: Sequence[str], rename: str | None) -> list[Subject]:
    subjects = list(dict.fromkeys(subject_named(project, name) for name in names))
    if rename is not None:
        if len(subjects) > 1 or not re.fullmatch(r"[A-Za-z_]\w*", rename, re.ASCII):
            raise CannotCheck("--name is for one dataset, and holds letters, digits and underscores")
        return [subjects[0]._replace(name=rename)]
    taken: dict[str, Subject] = {}
    for subject in subjects:
        if (other := taken.setdefault(subject.name.lower(), subject)) is not subject:
            raise CannotCheck(f"{other.origin} and {subject.origin} would both be `{subject.name}`. Use --name on one.")
    return subjects


def _require_new(project: Project, subjects: Sequence[Subject]) -> None:
    for subject in subjects:
        file = project.root / path_of(project, subject)
        held = [
            each.at().file
            for each in project.contracts
            if subject.name.lower() in (each.name.lower(), each.model.lower())
            or (each.publish == "in_place" and each.from_ == subject.origin)
        ]
        if held or file.exists() or file.is_symlink():
            raise CannotCheck(
                f"{held[0] if held else path_of(project, subject)} is already there, and nothing was written. "
                "To see a fresh draft, pass --print."
            )


def _profiles(
    project: Project, subjects: Sequence[Subject], today: dt.date, options: Sequence[str], spelling: Spelling
) -> dict[Subject, Profile]:
    profiles = {}
    for subject in subjects:
        if isinstance(subject.origin, Path):
            with progress(f"Profiling {subject.origin}"):
                profiles[subject] = profile_file(subject.origin, today, spelling)
    if tables := {subject: subject.upstream for subject in subjects if subject.upstream}:
        if warehouse.needs_deps(project):
            with progress("Running `dbt deps`"):
                warehouse.install_packages(project, options)
        named = ", ".join(subject.name for subject in tables) if len(tables) <= 5 else f"{len(tables)} datasets"
        with progress(f"Profiling {named} through dbt"):
            found = warehouse.profile_tables(project, list(tables.values()), today, options)
        profiles |= zip(tables, found, strict=True)
    return profiles


def _report(drafts: Sequence[Draft]) -> Report:
    report = Report(summary=[f"Drafted {counted(len(drafts), 'contract')}."], is_verdict=False)
    for draft in drafts:
        contract = draft.contract()
        tallies = {
            "required": sum(field.required for field in contract.fields),
            "with an enum": sum(bool(field.enum) for field in contract.fields),
            "personal": sum(field.is_personal for field in contract.fields),
        }
        detail = ", ".join(f"{number} {words}" for words, number in tallies.items() if number)
        parts = [counted(len(contract.fields), "field") + (f" ({detail})" if detail else "")]
        parts += [key for key in ("grain", "freshness", "volume") if key in draft.values]
        parts += [counted(len(contract.consumers), "consumer")] if contract.consumers else []
        report.notes.append(f"Wrote {draft.path} from {counted(draft.profile.rows, 'row')}: {', '.join(parts)}.")
        report.notes += [
            f"  {each.name} is taken as text: {each.column.doubt}." for each in draft.fields if each.column.doubt
        ]
        report.notes += [f"  Left out {name}: {why}." for name, why in draft.left_out.items()]
    report.data["files"] = [{"file": draft.path, "action": "create"} for draft in drafts]
    unknown = ", and fill in what is `unknown`" if any(": unknown" in draft.text for draft in drafts) else ""
    report.next_steps.append(f"Read the evidence in the comments{unknown}.")
    if any(draft.subject.upstream for draft in drafts):
        report.next_steps.append("Run `contracts generate`, `dbt build` and `contracts check`.")
    else:
        report.next_steps.append(f"Check the next file with `contracts validate {drafts[0].subject.name} FILE`.")
    return report
