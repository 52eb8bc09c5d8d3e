"""`contracts generate`."""

import difflib
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.findings import CannotCheck, Finding, Place
from dbt_covenant.project import generated, vendor
from dbt_covenant.project.packages import packages_file
from dbt_covenant.project.project import Project
from dbt_covenant.project.upstream import own_upstreams, package_upstreams
from dbt_covenant.render.files import render
from dbt_covenant.rules.generation import GENERATED_STALE, PACKAGE_OUTDATED, UNKNOWN_UPSTREAM
from dbt_covenant.rules.registry import apply_severities
from dbt_covenant.wording import format_count
from dbt_covenant.workspace.adapter import find_unknown_adapter, refuse_unknown_adapter, soften_for_current_files
from dbt_covenant.workspace.conflicts import conflict_findings
from dbt_covenant.workspace.lint import run_lint_rules
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace, require_contracts_dir, require_dbt_project

# With one of these, the output would be wrong or would publish what it must not. Other rules are policy, for `lint`.
_STOPPING = ("invalid-contract", "name-collision", "prohibited-field", "unknown-reference", "not-enforced")
_STALE = {
    "create": "the contracts call for this file, and it is missing",
    "update": "this file no longer matches the contracts",
    "delete": "no contract calls for this file any more",
}


def generate_files(workspace: Workspace, check: bool = False) -> CommandResult:
    """With `check`, compare the files with the contracts and write nothing."""
    project = workspace.project
    require_dbt_project(project)
    require_contracts_dir(project)
    linted = run_lint_rules(workspace)
    return compare_generated_files(project, linted) if check else _write_files(project, linted)


def compare_generated_files(project: Project, linted: CommandResult) -> CommandResult:
    """`generate --check`, given the result of `run_lint_rules`."""
    result, planned = _plan_files(project, linted)
    if refusal := refuse_unknown_adapter(project):
        # Stale files are not listed, because `generate` would refuse to mend them.
        planned = planned if planned and not planned.changes else None
        result.findings.append(soften_for_current_files(refusal) if planned else refusal)
    if planned is None:
        return result + CommandResult(summary=["The generated files were not compared."])
    stale = [
        GENERATED_STALE.finding(Place(change.path), _STALE[change.action], "Run `contracts generate`, and commit.")
        for change in planned.changes
    ]
    compared = len(planned.changes) + len(planned.conflicts) + len(planned.unchanged)
    return result + CommandResult(
        apply_severities(stale, project.settings),
        [f"Compared {format_count(compared, 'generated file')} with the contracts."],
        diff="".join(line for change in planned.changes for line in _diff_file(change)),
        data={"files": _list_changes(planned)},
    )


def _write_files(project: Project, linted: CommandResult) -> CommandResult:
    result, planned = _plan_files(project, linted)
    if refusal := refuse_unknown_adapter(project):
        result.findings.append(refusal)
    if planned is None or result.has_errors:
        return result + CommandResult(summary=["Nothing was written."])
    generated.apply(project.root, planned)
    built = sum(contract.is_built for contract in project.contracts)
    counts = Counter(f"{change.action}d" for change in planned.changes) + Counter(unchanged=len(planned.unchanged))
    outcome = ", ".join(f"{format_count(count, 'file')} {action}" for action, count in counts.items()) or "no files"
    folders = [f"{d}/" for d in planned.directories if any(c.path.startswith(f"{d}/") for c in planned.changes)]
    where = f" in {' and '.join(folders)}" if folders else ""
    return result + CommandResult(
        summary=[f"Generated {format_count(built, 'contract')}{where}: {outcome}."],
        next_steps=[_suggest_next_step(project, result)] if planned.changes or not project.contracts else [],
        data={"files": _list_changes(planned)},
    )


def _plan_files(project: Project, linted: CommandResult) -> tuple[CommandResult, generated.Plan | None]:
    """The findings that writing and `--check` share. There is no plan if the contracts have a fault that stops it."""
    result = CommandResult(data={"files": [], "not_built": []})
    result.findings += [finding for finding in linted.findings if finding.rule in _STOPPING]
    if result.has_errors:
        return result, None
    _require_output_inside(project)
    bodies, faults = render(project)
    result.findings += faults
    if result.has_errors:
        return result, None
    planned = generated.plan(project.root, bodies, (project.published_dir, project.tests_dir))
    result.findings += conflict_findings(planned, "Make the change in the contract.")
    result.findings += apply_severities([*_unknown_upstreams(project), *_outdated_package(project)], project.settings)
    if bodies and not project.known_dialect and not find_unknown_adapter(project):
        result.notes.append(f"Assumed the dialect {project.dialect}. Set `dialect` in covenant.yml.")
    left_out = [(contract, _explain_not_built(contract)) for contract in project.contracts if not contract.is_built]
    result.notes += [f"Not built: {contract.name} {contract.version}, {reason}." for contract, reason in left_out]
    result.data["not_built"] = [
        {"contract": contract.name, "version": str(contract.version), "reason": reason} for contract, reason in left_out
    ]
    return result, planned


def _require_output_inside(project: Project) -> None:
    """Files that dbt does not read would look like protection, and give none."""
    for folder, key, paths in (
        (project.published_dir, "model-paths", project.model_paths),
        (project.tests_dir, "test-paths", project.test_paths),
    ):
        if not any(PurePosixPath(folder).is_relative_to(path) for path in paths):
            raise CannotCheck(
                f"dbt would not read {folder}/, which is outside `{key}` in dbt_project.yml. "
                "Add it there, or change `paths` in covenant.yml."
            )


def _explain_not_built(contract: Contract) -> str:
    if contract.status in ("draft", "retired"):
        return f"because its status is {contract.status}"
    return f"because it is an {contract.kind} contract without `from`"


def _unknown_upstreams(project: Project) -> Iterator[Finding]:
    known = own_upstreams(project)
    missing: list[tuple[Contract, Upstream]] = []
    for contract in project.contracts:
        if (upstream := contract.from_) is None or not contract.is_built:
            continue
        if upstream.function == "ref":
            # A ref that names another project may be to one that only the dbt platform can see.
            if upstream.arguments[:-1] not in ((), (project.name,)):
                continue
            upstream = Upstream("ref", (upstream.name,))
        if upstream not in known:
            missing.append((contract, upstream))
    if missing:
        known |= package_upstreams(project)
    by_name = {candidate.name: candidate for candidate in sorted(known)}
    for contract, upstream in missing:
        if upstream in known:
            continue
        kind = "model, seed or snapshot" if upstream.function == "ref" else "source table"
        close = difflib.get_close_matches(upstream.name, by_name, n=1, cutoff=0.7)
        yield UNKNOWN_UPSTREAM.finding(
            contract.at("from"),
            f"{contract.name} is built from {contract.from_}, but the project and its packages have no such {kind}",
            f"Did you mean {by_name[close[0]]}?" if close else "Add it, or run `dbt deps` if a package defines it.",
            contract=contract.name,
        )


def _outdated_package(project: Project) -> Iterator[Finding]:
    how = vendor.installation(project)
    if how == "elsewhere" or not any(contract.is_built for contract in project.contracts):
        return
    place, remedy = Place(packages_file(project.files)), "Run `contracts init`, then `dbt deps`."
    if how is None:
        yield PACKAGE_OUTDATED.finding(
            place, "the generated files need the dbt package covenant, which is not listed", remedy
        )
        return
    copy = vendor.plan_copy(project)
    if copy.changes or copy.conflicts:
        is_absent = not (project.root / vendor.VENDOR_DIR).is_dir()
        state = "is missing" if is_absent else "differs from the one that this version of `contracts` generates for"
        yield PACKAGE_OUTDATED.finding(place, f"the dbt package in {vendor.VENDOR_DIR}/ {state}", remedy)


def _suggest_next_step(project: Project, result: CommandResult) -> str:
    if not project.contracts:
        return f"Write a contract in {project.contracts_dir}/."
    if any(finding.rule == PACKAGE_OUTDATED.name for finding in result.findings):
        return "Run `contracts init`, `dbt deps` and `dbt build`."
    is_installed = project.name == vendor.PACKAGE or (project.root / project.packages_path / vendor.PACKAGE).exists()
    return f"Run {'' if is_installed else '`dbt deps` and '}`dbt build`, and commit the generated files."


def _list_changes(planned: generated.Plan) -> list[dict[str, str]]:
    return [{"file": change.path, "action": change.action} for change in planned.changes]


def _diff_file(change: generated.Change) -> Iterator[str]:
    old, new = ((data or b"").decode(errors="replace").split("\n") for data in (change.old, change.new))
    lines = difflib.unified_diff(
        old if old[-1] else old[:-1],
        new if new[-1] else new[:-1],
        "/dev/null" if change.old is None else f"a/{change.path}",
        "/dev/null" if change.new is None else f"b/{change.path}",
        lineterm="",
    )
    return (f"{line}\n" for line in lines)
