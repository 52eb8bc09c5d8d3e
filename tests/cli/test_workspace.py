import datetime as dt
import sys
from contextlib import contextmanager

import pytest

from dbt_covenant.workspace.check import check_project
from dbt_covenant.workspace.export import export_contracts
from dbt_covenant.workspace.generate import generate_files
from dbt_covenant.workspace.infer import infer_contracts
from dbt_covenant.workspace.report import InvalidPeriod, choose_period
from dbt_covenant.workspace.workspace import open_workspace


def test_commands_run_from_python_and_print_nothing(shop, capfd):
    assert "generated-stale" in {finding.rule for finding in check_project(open_workspace(shop.root)).findings}
    assert not generate_files(open_workspace(shop.root)).has_errors
    assert not check_project(open_workspace(shop.root)).has_errors
    assert "order_id" in export_contracts(open_workspace(shop.root), ["orders"], "avro").document
    assert capfd.readouterr() == ("", "")


def test_progress_goes_to_the_callback(shop, capfd):
    steps = []

    @contextmanager
    def record(doing):
        steps.append(doing)
        yield
        steps.append("done")

    file = shop.write("trips.csv", "trip_id\n1\n2\n")
    result = infer_contracts(open_workspace(shop.root, progress=record), [str(file)], write=False)
    assert "contract: trips" in result.document
    assert steps == [f"Profiling {file}", "done"]
    assert not (shop.root / "contracts/trips.yml").exists()
    assert capfd.readouterr() == ("", "")


def test_a_period_is_thirty_days_by_default_and_never_runs_backwards():
    assert choose_period(until=dt.date(2030, 1, 30)) == (dt.date(2030, 1, 1), dt.date(2030, 1, 30))
    with pytest.raises(InvalidPeriod, match="after the last day"):
        choose_period(dt.date(2030, 1, 31), dt.date(2030, 1, 30))


def test_lint_imports_no_other_command_and_no_sql_parser(shop):
    script = (
        "import sys; from dbt_covenant.cli.main import cli\n"
        "cli(['lint'], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    imported = set(shop.run(sys.executable, "-c", script).ok().stderr.split())
    assert "dbt_covenant.rules.lint.units" in imported
    assert not imported & {"sqlglot", "duckdb", "jinja2", "dbt_covenant.analysis.scan", "dbt_covenant.rules.change"}
