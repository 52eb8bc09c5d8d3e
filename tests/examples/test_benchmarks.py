import shutil
import sys

from scratch import Scratch


def test_a_synthetic_project_has_the_size_asked_for_and_no_findings(repository, tmp_path):
    folder = tmp_path / "synthetic"
    sizes = ("--contracts", "3", "--fields", "12", "--models", "8")
    repository.run(sys.executable, "benchmarks/synthetic.py", str(folder), *sizes).ok()
    project = Scratch(folder, dbt=False).install()
    assert "3 contracts with 36 fields" in project.contracts("lint").stdout
    assert project.findings("generate") == project.findings("scan") == []


def test_a_part_writes_its_table_into_the_page_and_leaves_the_rest(repository, scratch):
    shutil.copytree(repository.root / "benchmarks", scratch.root / "benchmarks")
    start, end = "<!-- figures: diff -->\n", "<!-- end of figures -->\nText\n<!-- end of figures -->\n"
    scratch.write("docs/benchmarks.md", start + end)
    command = "benchmarks/run.py diff --runs 1 --no-tenfold --write"
    table = scratch.run(sys.executable, *command.split()).ok().stdout.split("\n\n")[1]
    assert "\n| `diff`, one contract | " in table
    assert scratch.read("docs/benchmarks.md") == start + table + end
