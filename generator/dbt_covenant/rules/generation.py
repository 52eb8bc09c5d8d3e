"""The rules of `contracts generate`."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.findings import Finding, Place
from dbt_covenant.rules.registry import Rule, RuleFamily, declare


class PackageCopy(NamedTuple):
    """The project's copy of the dbt package."""

    state: Literal["current", "unlisted", "missing", "different"]
    folder: str
    # The file that lists the project's packages.
    listed_in: str


@dataclass(frozen=True)
class GenerationContext:
    # By path, why a file cannot be written: `edited`, `foreign` or `link`.
    conflicts: Mapping[str, str]
    # Says where an edit to a generated file should be made instead.
    edit_advice: str
    # By path, what writing would do: `create`, `update` or `delete`. Empty when the files are about to be written.
    stale_files: Mapping[str, str] = field(default_factory=dict)
    wanted_upstreams: Sequence[tuple[Contract, Upstream]] = ()
    known_upstreams: Collection[Upstream] = ()
    # None if the project needs no copy.
    package: PackageCopy | None = None


GENERATION: RuleFamily[[GenerationContext]] = RuleFamily(__name__)

# Rendering finds these faults, so they have no function here.
UNSUPPORTED_FEATURE = declare(
    "unsupported-feature",
    "error",
    summary="The contract asks for something that the project's warehouse cannot give.",
    reason="Leaving it out silently would publish a promise that nothing keeps.",
    remedy="Use the alternative that the message names, or check `dialect` in covenant.yml.",
)
PROJECT_CONFLICT = declare(
    "project-conflict",
    "error",
    summary="The dbt project's own settings or naming macros rule out the files that a contract needs.",
    reason="dbt would refuse to parse the project, or would build the contract under another name or not at all.",
    remedy="Change the setting that the message names, or give the contract another `model` or `schema`.",
    is_fixed=True,
)
INHERITED_SETTING = declare(
    "inherited-setting",
    "warning",
    summary="A setting in dbt_project.yml reaches generated nodes, and does not do there what it does on your own.",
    reason="dbt applies a project's settings to every node below their folder. A contract's tests ignore those that "
    "would change a verdict, and hooks cannot be removed.",
    remedy="Move the setting to your own folders.",
)
INVALID_EXPECTATION = declare(
    "invalid-expectation",
    "error",
    summary="A consumer's `expects` file is not one query on the contract's dataset.",
    reason="The query runs as a test in the producer's build, on the rows that are about to be published.",
    remedy="Write one SELECT that reads the published name and returns the rows that the consumer cannot accept.",
)
MISSING_FILE = declare(
    "missing-file",
    "error",
    summary="A path in `examples` or `expects` matches no file.",
    reason="A file that is not there is not checked, though the contract says that it is.",
    remedy="Add the file, or correct the path. Paths are relative to the dbt project.",
)


@GENERATION.rule(
    "generated-stale",
    "error",
    summary="The generated dbt files are not what the contracts now say.",
    reason="dbt runs the generated files, not the contract. While they differ, the build checks an older promise.",
    remedy="Run `contracts generate`, and commit the result together with the contract.",
)
def check_stale_files(rule: Rule, context: GenerationContext) -> Iterator[Finding]:
    messages = {
        "create": "the contracts call for this file, and it is missing",
        "update": "this file no longer matches the contracts",
        "delete": "no contract calls for this file any more",
    }
    for path, action in context.stale_files.items():
        yield rule.finding(Place(path), messages[action], "Run `contracts generate`, and commit.")


@GENERATION.rule(
    "generated-edited",
    "error",
    summary="A generated file was edited, or a file of yours stands where a generated one must go.",
    reason="Covenant never overwrites or deletes what a person wrote, so it stops before changing anything.",
    remedy="Make the change in the contract and delete the edited file, or move your own file. Then generate again.",
    is_fixed=True,
)
def check_conflicts(rule: Rule, context: GenerationContext) -> Iterator[Finding]:
    wording = {
        "edited": (
            "this generated file was edited, and writing would lose the edit",
            f"{context.edit_advice} Then delete this file, or restore it from git, and run the command again.",
        ),
        "foreign": (
            "Covenant did not write this, and needs its name for a generated file",
            "Rename or move it, and run the command again.",
        ),
        "link": (
            "this is a symbolic link, or lies behind one, and Covenant does not write through links",
            "Remove the link, and run the command again.",
        ),
    }
    for path, obstacle in context.conflicts.items():
        yield rule.finding(Place(path), *wording[obstacle])


@GENERATION.rule(
    "package-outdated",
    "warning",
    summary="The dbt package `covenant` is missing, or is not the one that this command generates for.",
    reason="Generated tests call the package's macros. With another version they may not compile.",
    remedy="Run `contracts init`, then `dbt deps`.",
)
def check_package(rule: Rule, context: GenerationContext) -> Iterator[Finding]:
    if not (package := context.package) or package.state == "current":
        return
    messages = {
        "unlisted": "the generated files need the dbt package covenant, which is not listed",
        "missing": f"the dbt package in {package.folder}/ is missing",
        "different": f"the dbt package in {package.folder}/ differs from the one that this version of `contracts` "
        "generates for",
    }
    yield rule.finding(Place(package.listed_in), messages[package.state], "Run `contracts init`, then `dbt deps`.")


@GENERATION.rule(
    "unknown-upstream",
    "warning",
    summary="`from` names a model or source that the project does not have.",
    reason="dbt cannot parse a project in which a `ref` or `source` leads nowhere.",
    remedy="Correct the name, add the model or source, or run `dbt deps` if a package defines it.",
)
def check_upstreams(rule: Rule, context: GenerationContext) -> Iterator[Finding]:
    by_name = {candidate.name: candidate for candidate in sorted(context.known_upstreams)}
    for contract, upstream in context.wanted_upstreams:
        if upstream in context.known_upstreams:
            continue
        kind = "model, seed or snapshot" if upstream.function == "ref" else "source table"
        close = difflib.get_close_matches(upstream.name, by_name, n=1, cutoff=0.7)
        yield rule.finding(
            contract.at("from"),
            f"{contract.name} is built from {contract.from_}, but the project and its packages have no such {kind}",
            f"Did you mean {by_name[close[0]]}?" if close else "Add it, or run `dbt deps` if a package defines it.",
            contract=contract.name,
            # Nobody wrote this `from`, so it is no model that is yet to come, and dbt could not parse the files.
            severity="error" if contract.odcs and contract.odcs.upstream_assumed else rule.severity,
        )


PACKAGE_OUTDATED = check_package.rule
