"""The walk through a rename, the pre-commit hook and the workflow, as the docs give them."""

import re
import shlex

import pytest
import yaml

from change.repo import Repo
from scratch import REPOSITORY

PAGE = (REPOSITORY / "docs/rename.md").read_text(encoding="utf-8")
START, EXPAND, MIGRATE, CONTRACT = (
    dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", section, re.DOTALL | re.MULTILINE))
    for section in PAGE.split("\n## ")[1:]
)
FILE = "contracts/orders.yml"


@pytest.mark.dbt
def test_each_legal_step_of_a_rename_is_green_and_each_shortcut_red(tmp_path):
    repo = Repo(tmp_path).install()
    repo.write(".gitignore", "target\nlogs\n*.duckdb\n")
    repo.git("init", "-q", "-b", "main")

    def check(day, files):
        repo.edit(files).contracts("generate").ok()
        return repo.contracts("check", "--today", f"2027-{day}")

    def shortcut(day, files):
        output = check(day, files).stdout
        repo.git("stash", "-q", "--include-untracked")
        return re.findall(r"error\[(\S+)\]", output), output

    def step(day, files):
        check(day, files).ok()
        statuses = repo.dbt("build").ok().statuses
        assert repo.query("select revenue from revenue") == [(1200,)]
        repo.git("add", "-A")
        repo.git("commit", "-qm", "Step", env={"GIT_COMMITTER_DATE": f"2027-{day}T12:00:00Z"})
        return statuses

    step("01-01", START)
    rules, output = shortcut("02-01", {FILE: START[FILE].replace("total", "gross_cents")})
    assert rules == ["breaking-change"]
    assert re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1] in output
    assert shortcut("02-01", {FILE: EXPAND[FILE].replace("05-02", "05-01")})[0] == ["sunset-too-soon"]
    assert any("parity" in name for name in step("02-01", EXPAND))
    assert shortcut("05-02", CONTRACT)[0] == ["field-in-use"]
    step("03-01", MIGRATE)
    assert shortcut("05-01", CONTRACT)[0] == ["early-removal"]
    step("05-02", CONTRACT)
    back = (
        CONTRACT[FILE]
        .replace("2.0.0", "2.1.0")
        .replace("fields:", "fields:\n  - {name: total, type: int, unit: euros}")
    )
    assert shortcut("06-01", {FILE: back})[0] == ["incompatible-history", "promise-refuted"]


def test_the_hooks_command_stops_a_commit(repo):
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes())
    repo.install().contracts("generate").ok()
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {hook['entry']}\n").chmod(0o755)
    repo.commit("01-02").edit({"fields.amount": None}).contracts("generate").ok()
    refused = repo.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-am", "Break")
    assert (refused.code, "breaking-change" in refused.output) == (1, True)


def test_the_workflow_annotates_a_pull_request(repo):
    workflow = yaml.safe_load((REPOSITORY / "examples/ci/contracts.yml").read_bytes())
    _, check, summarise = (step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step)
    repo.install().contracts("generate").ok()
    repo.commit("01-02").git("checkout", "-q", "-b", "work")
    repo.edit({"fields.amount": None}).contracts("generate").ok()
    repo.commit("01-03").git("clone", "-q", ".", "../runner")
    runner = Repo(repo.root.with_name("runner"), dbt=False)
    runner.git("checkout", "-q", "--detach", "origin/main")
    runner.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    environment = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": "summary.md"}
    checked = runner.run(*shlex.split(check), env=environment)
    assert checked.code == 1
    assert checked.stdout.startswith("::error file=contracts/payments.yml,")
    runner.run("sh", "-ec", summarise, env=environment).ok()
    assert "### Announcement" in runner.read("summary.md")
