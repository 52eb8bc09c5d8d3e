"""A project that the release generated and built is upgraded, first its macros and then its files, and stays whole."""

import shutil
from types import SimpleNamespace

import pytest

from release.shop import BAD, GOOD, TODAY, build, listen_for_posts, open_released_shop

STEPS = ["new macros", "new files"]
STORED = {
    "accepted": "main_covenant.orders_v1__accepted",
    "rejects": "main_covenant.orders_v1__rejects",
    "log": "main.covenant_results",
    "notified": "main.covenant_notified",
    "orders": "main_published.orders",
    "orders_v1": "main_published.orders_v1",
    "customers": "main_published.customers",
    "customers_v2": "main_published.customers_v2",
}
# `seen` and `promised` are left out, because their wording may change.
VERDICT = "check_name, contract, contract_version, owner, rule, field, severity, outcome, judged_day, observed"
VERDICT += ", allowed_low, allowed_high"
NEW_ORDER = "insert into raw.orders select * replace (8 as order_id) from raw.orders where order_id = 7"


def read_stored(shop, columns):
    return {name: shop.query(f"select {columns[name]} from {table} order by all") for name, table in STORED.items()}


def read_verdicts(shop, builds_ago=0):
    builds = "select invocation_id from covenant_results group by all order by max(logged_at) desc"
    chosen = f"invocation_id = ({builds} limit 1 offset {builds_ago})"
    return set(shop.query(f"select {VERDICT} from covenant_results where {chosen}"))


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    """What the release stored, and after each step what a refused and then a published batch left."""
    shop = open_released_shop(tmp_path_factory.mktemp("upgrade"))
    # A later format may add columns, so only the released ones are compared.
    columns = {name: ", ".join(row[0] for row in shop.query(f"describe {table}")) for name, table in STORED.items()}
    released = SimpleNamespace(
        stored=read_stored(shop, columns), verdicts={BAD: read_verdicts(shop), GOOD: read_verdicts(shop, 1)}
    )
    builds = {}
    shop.install()
    for step in STEPS:
        if step == "new files":
            shop.contracts("generate").ok()
        for batch in (BAD, GOOD):
            run = build(shop, batch)
            builds[step, batch] = SimpleNamespace(
                run=run, stored=read_stored(shop, columns), verdicts=read_verdicts(shop)
            )
    return SimpleNamespace(shop=shop, released=released, builds=builds)


each_build = pytest.mark.parametrize(
    ("step", "batch"),
    [
        pytest.param(step, batch, id=f"{step}, {name} batch")
        for step in STEPS
        for name, batch in (("bad", BAD), ("good", GOOD))
    ],
)


@pytest.mark.dbt
@each_build
def test_a_batch_gets_the_verdicts_that_the_release_gave_it(upgrade, step, batch):
    built = upgrade.builds[step, batch]
    assert built.run.code == (0 if batch == GOOD else 1), built.run.output
    assert "error" not in built.run.statuses.values(), built.run.output
    assert upgrade.released.verdicts[batch] - built.verdicts == set()


@pytest.mark.dbt
@each_build
def test_what_the_release_stored_is_whole_and_no_reject_is_kept_twice(upgrade, step, batch):
    before, after = dict(upgrade.released.stored), dict(upgrade.builds[step, batch].stored)
    assert all(before.values())
    assert set(before.pop("log")) < set(after.pop("log"))
    assert after == before


@pytest.mark.dbt
def test_the_upgraded_gate_publishes_new_rows(upgrade, tmp_path):
    shop = open_released_shop(tmp_path / "shop")
    shutil.copytree(upgrade.shop.root, shop.root, dirs_exist_ok=True)
    build(shop, GOOD + NEW_ORDER).ok()
    assert shop.query("select order_id from main_published.orders order by all") == [(id,) for id in range(9)]


@pytest.mark.dbt
def test_the_report_shows_the_old_violations_and_posts_none_again(shop):
    with listen_for_posts() as posts:
        report = shop.install().contracts("report", "--today", TODAY, "--notify", "--format", "json").ok().json
    assert posts == []
    assert {each["id"] for each in report["violations"]} == {
        violation for (violation,) in shop.query("select violation from covenant_notified")
    }


def test_the_baseline_still_lets_its_finding_pass(shop):
    baseline = shop.read("covenant-baseline.yml")
    assert [finding for finding in shop.findings("scan") if finding["severity"] == "error"] == []
    assert shop.read("covenant-baseline.yml") == baseline
    (shop.root / "covenant-baseline.yml").unlink()
    errors = [(each["rule"], each["field"]) for each in shop.findings("scan") if each["severity"] == "error"]
    assert errors == [("undeclared-column", "note")]


def test_init_and_generate_replace_the_released_files_and_leave_the_users_alone(shop):
    def read_own_files():
        return {path: content for path, content in shop.snapshot().items() if path in own}

    own = [path for path in shop.snapshot() if "published" not in path and not path.startswith("vendor")]
    before = read_own_files()
    shop.install().contracts("generate").ok()
    assert shop.findings("generate", "--check") == []
    assert read_own_files() == before
