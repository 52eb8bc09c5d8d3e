"""Profiling models and sources where they are, in one run of the project's dbt."""

import datetime as dt
import json
from collections.abc import Sequence

from dbt_covenant.contract.model import Upstream
from dbt_covenant.findings import CannotCheck
from dbt_covenant.infer.profile import Profile, find_upstreams, profile_arguments
from dbt_covenant.infer.subjects import write_selector
from dbt_covenant.project import vendor
from dbt_covenant.project.dbt import run_dbt
from dbt_covenant.project.project import Project
from dbt_covenant.warehouse.operation import run_operation, shorten_output

_MARK = "covenant-profile: "
_WHY_MISSING = {
    "node": "dbt does not know {0}. It may be disabled for this target.",
    "table": "{0} is ephemeral, so there is no table to look at. Make it a view, or name a model that reads it.",
    "build": "{0} is not in the warehouse yet. Run `dbt build --select +{0}` first.",
}


def needs_deps(project: Project) -> bool:
    if vendor.installation(project) is None:
        raise CannotCheck("profiling needs the dbt package covenant. Run `contracts init` first.")
    return project.name != vendor.PACKAGE and not (project.root / project.packages_path / vendor.PACKAGE).exists()


def install_packages(project: Project, options: Sequence[str]) -> None:
    done = run_dbt(project.root, ["deps", "--project-dir", ".", *options])
    if done.returncode:
        raise CannotCheck(f"`dbt deps` failed: {shorten_output(done.stdout)}")


def profile_tables(
    project: Project, upstreams: Sequence[Upstream], today: dt.date, options: Sequence[str]
) -> list[Profile]:
    asked: dict[str, object] = {"names": [upstream.arguments for upstream in upstreams], **profile_arguments(today)}
    # Left out when it is not needed, because an older copy of the package does not take it.
    if any(upstream.version for upstream in upstreams):
        asked["versions"] = [upstream.version for upstream in upstreams]
    output = run_operation(project.root, "profile", asked, options, "profile the data")
    # Spark draws its progress bar on the same line.
    if not (printed := output.partition(_MARK)[2]):
        raise CannotCheck(f"dbt did not print the profile. It said: {shorten_output(output)}")
    profiles = []
    for upstream, answer in zip(upstreams, json.JSONDecoder().raw_decode(printed)[0], strict=True):
        if "lacks" in answer:
            raise CannotCheck(_WHY_MISSING[answer["lacks"]].format(write_selector(upstream)))
        profile = Profile.model_validate(answer)
        # dbt attaches a relationships test between two sources to both, so only its `model` tells whose it is.
        profile.tests = [
            test
            for test in profile.tests
            if any(each.arguments == upstream.arguments for each in find_upstreams(test.arguments.get("model")))
        ]
        profiles.append(profile)
    return profiles
