import runpy
import shutil
import sys
import textwrap

import pytest

import warm_dbt
from scratch import REPOSITORY, Scratch

DEMO = runpy.run_path(str(REPOSITORY / "examples/demo.py"))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A copy that nothing else writes to while the demo runs."""
    clone = Scratch(tmp_path_factory.mktemp("clone"), dbt=False)
    DEMO["copy_shop"](clone.root)
    shutil.copy(REPOSITORY / "examples/demo.py", clone.root / "examples")
    return clone


@pytest.fixture(scope="module")
def played(clone):
    before = clone.snapshot()
    python = warm_dbt.executable().with_name("python")
    run = clone.run(python, "examples/demo.py", env={"DBT_TARGET": "the_users_own"})
    return run, before


@pytest.mark.dbt
def test_the_demo_stops_a_bad_batch(played):
    output = played[0].ok().stdout
    assert "see 672 orders" in output
    assert "REFUSED orders 1.1.0" in output
    assert "still see the same 672 orders, and the 3 offending ones are kept" in output


@pytest.mark.dbt
def test_the_demo_leaves_the_clone_as_it_was(clone, played):
    assert clone.snapshot() == played[1]


@pytest.mark.dbt
def test_the_demo_shows_four_failures_before_merge(played):
    output = played[0].stdout
    assert "on_hold falls to ELSE 'void'" in output
    assert "`order_id` can now repeat: the join to shipping_rates" in output
    assert "removed:  NOT is_test" in output
    assert "`total_cents` is computed differently" in output


@pytest.mark.dbt
def test_the_failures_in_the_readme_are_those_that_the_demo_prints(played, blocks):
    failures = blocks("README.md", "text")
    assert failures
    assert [each for each in failures if textwrap.indent(each, "   ") not in played[0].stdout] == []


def test_the_demo_fails_when_a_step_does(tmp_path):
    broken = Scratch(tmp_path, dbt=False)
    DEMO["copy_shop"](broken.root)
    shutil.copy(REPOSITORY / "examples/demo.py", broken.root / "examples")
    broken.write("contracts/orders.yml", "contract: orders\n")
    run = broken.run(sys.executable, "examples/demo.py")
    assert run.code == 1
    assert "`contracts generate` exited with 1, not 0" in run.stderr
    assert "contracts/orders.yml:1" in run.stderr
