"""`contracts diff`."""

from contextlib import closing

from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import CannotCheck
from dbt_covenant.project.base import UNSHALLOW, Base, NoBase, find_base
from dbt_covenant.rules.change import run_change_rules
from dbt_covenant.rules.change.names import list_unchecked
from dbt_covenant.rules.change.wording import describe_change
from dbt_covenant.wording import escape_line, format_count
from dbt_covenant.workspace.announcement import describe_versions, write_announcement
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace, report_unreadable_contracts


def diff_contracts(workspace: Workspace, against: str | None = None) -> CommandResult:
    """Judge the changes from the merge base with a branch to the working tree."""
    project = workspace.project
    try:
        return judge_changes(workspace, find_base(project, against))
    except NoBase as missing:
        if not missing.is_new:
            raise CannotCheck(f"there is no base to compare with: {missing}") from None
        return report_unreadable_contracts(project) + report_missing_base(missing)


def report_missing_base(missing: NoBase) -> CommandResult:
    return CommandResult(
        summary=[f"No base to diff against, so changes were not judged: {missing}."], data={"changes": [], "base": None}
    )


def judge_changes(workspace: Workspace, base: Base) -> CommandResult:
    with closing(base.repository):
        review = Review(base, workspace.scanner, workspace.today)
        if not review.pairs and not (base.working.root / base.working.contracts_dir).is_dir():
            raise CannotCheck(f"no {base.working.contracts_dir}/ folder in {base.working.root}, nor on {base.name}")
        findings, markdown = run_change_rules(review), write_announcement(review)
        unchecked = list_unchecked(review)
    changes = [
        {
            "contract": pair.contract.name,
            "field": each.field,
            "change": each.name,
            "level": each.level,
            "major": pair.contract.major,
            "key": each.key,
            "values": each.values,
            "description": describe_change(each),
        }
        for pair in review.pairs
        for each in pair.changes
    ]
    lines = []
    for pair in (pair for pair in review.pairs if pair.changes):
        is_free = pair.old and pair.old.status in ("draft", "candidate")
        lines.append(
            describe_versions(pair) + (f" (a {pair.old.status} changes freely)" if pair.old and is_free else "")
        )
        lines += [f"  {each.level:<8}  {each.name}: {describe_change(each)}" for each in pair.changes]
        lines += [
            f"  {'':<8}  against {pair.beside.version}, {describe_change(each)}"
            for each in pair.differences
            if pair.beside
        ]
    notes = [f"Not checked in this shallow clone: {what}. Run: {UNSHALLOW}" for what in unchecked]
    summary = f"Compared {format_count(len(review.pairs), 'contract')} with {base.name} ({base.commit[:7]})"
    summary += f": {format_count(len(changes), 'change')}."
    data: dict[str, object] = {"changes": changes, "base": {"ref": base.name, "commit": base.commit}}
    result = CommandResult(
        findings, [summary], notes, figure="\n".join(map(escape_line, lines)), markdown=markdown, data=data
    )
    return report_unreadable_contracts(base.working) + result
