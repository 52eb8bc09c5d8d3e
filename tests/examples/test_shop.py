import runpy

import duckdb
import pytest

from scratch import REPOSITORY, Scratch

# Five minutes past midnight in Chicago, after the day of 23 hours on which daylight saving time began.
AWKWARD_MOMENT = "2027-03-15T05:05:00Z"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    shop = Scratch(tmp_path_factory.mktemp("shop"), dbt=False)
    runpy.run_path(str(REPOSITORY / "examples/demo.py"))["copy_shop"](shop.root)
    shop.contracts("generate").ok()
    shop.dbt("--warn-error", "build", vars={"contracts_now": AWKWARD_MOMENT}).ok()
    with duckdb.connect(str(shop.root / "covenant_shop.duckdb")) as database:
        yield database


def test_the_contracts_lint_cleanly(repository):
    assert repository.findings("lint") == []


def test_the_committed_files_are_what_the_contracts_generate(repository):
    assert repository.findings("generate", "--check") == []


@pytest.mark.dbt
def test_every_promise_is_checked_and_kept_just_after_a_short_day(database):
    assert database.execute("select distinct outcome from covenant_results").fetchall() == [("passed",)]
    volume = "select cast(judged_day as text), observed from covenant_results where check_name = 'orders_v1_volume'"
    assert database.execute(volume).fetchall() == [("2027-03-14", 46)]


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("consumers/*/*.sql")), ids=lambda path: path.stem)
@pytest.mark.dbt
def test_sql_outside_dbt_runs_on_what_is_published(database, path):
    assert database.execute(path.read_text(encoding="utf-8")).fetchall()
