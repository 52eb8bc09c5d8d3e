"""Whatever is selected, retried or killed, readers of a gated contract keep the last good rows, and rejects stay."""

import signal

import pytest
from orders import BAD, BETTER, FIELDS, GATE, GOOD, REJECTED, load, promise, published, rejects, stalled
from warehouses import ENGINE

pytestmark = pytest.mark.dbt


def test_no_node_alone_lets_a_bad_batch_through(shop):
    load(shop, BETTER)
    shop.dbt("build", "--select", "stg_orders", "orders_v1__candidate").ok()
    assert (published(shop), shop.tables_in("main_covenant")) == (GOOD, GATE)

    # The candidate has just passed, but on other rows than it now shows.
    shop.query("update main.stg_orders set status = 'lost' where id = 3")
    nodes = {"orders_v1__accepted": 1, "orders_v1__candidate": 0, "orders.v1": 0, "orders__current": 0}
    for node, code in nodes.items():
        assert shop.dbt("run", "--select", node).code == code
        assert (published(shop), rejects(shop), shop.tables_in("main_covenant")) == (GOOD, REJECTED, GATE)


@pytest.mark.skipif(ENGINE.name == "postgres", reason="There a view holds the types of its table fast.")
def test_the_gate_alone_checks_types(shop):
    shop.query("alter table main.stg_orders alter size type double; update main.stg_orders set size = 1.6")
    assert "size is double, not integer" in shop.dbt("run", "--select", "orders_v1__accepted").output
    assert published(shop) == GOOD


def test_retry_publishes_only_once_the_batch_is_mended(shop):
    load(shop, BAD)
    assert (shop.dbt("build").code, shop.dbt("retry").code, published(shop)) == (1, 1, GOOD)
    shop.query("update main.stg_orders set status = 'paid'")
    assert shop.dbt("retry").ok().statuses["report"] == "success"
    assert published(shop) == BETTER


def test_build_with_full_refresh_refuses_a_bad_batch_and_keeps_each_reject_once(shop):
    load(shop, [*BAD[1:], (4, "gone", 40)])
    history = shop.log()
    run = shop.dbt("build", "--full-refresh")
    assert (run.code, run.statuses["report"], run.verdicts["orders_v1_gate"]["outcome"]) == (1, "skipped", "failed")
    assert (published(shop), rejects(shop)) == (GOOD, [*REJECTED, ("enum", 4, "gone")])
    assert shop.log()[: len(history)] == history


def test_rejects_keep_a_column_whose_type_changed(shop):
    promise(shop, FIELDS | {"size": {"type": "string"}})
    load(shop, [(1, "paid", "S"), (4, "gone", "XL")])
    assert (shop.dbt("build").code, published(shop)) == (1, GOOD)
    assert rejects(shop, "id, size, size__before_8") == [(3, None, 30), (4, "XL", None)]


def test_readers_can_read_between_the_removal_of_a_field_and_the_new_views(shop):
    load(shop, BETTER)
    promise(shop, {name: FIELDS[name] for name in ("id", "status")})
    shop.dbt("run", "--select", "+orders_v1__accepted").ok()
    assert published(shop) == [(id, status, None) for id, status, _ in BETTER]


def test_a_process_killed_while_it_publishes_loses_nothing(shop):
    load(shop, BETTER)
    with stalled(shop, "orders_v1__accepted") as process:
        process.kill()
    assert (process.returncode, published(shop), rejects(shop)) == (-signal.SIGKILL, GOOD, REJECTED)

    [left] = set(shop.tables_in("main_covenant")) - set(GATE)
    _, owner, started, run = left.split("_")
    shop.query(f"create table main_covenant.batch_{owner}_{int(started) - 90000}_{run} as select 1")
    shop.dbt("build").ok()
    assert (published(shop), shop.tables_in("main_covenant")) == (BETTER, [left, *GATE])


def test_a_deferred_gate_writes_nothing_to_production(shop):
    shop.write("state/manifest.json", shop.read("target/manifest.json").encode())
    shop.use(shop.warehouse, schema="ci")
    shop.query("update main.stg_orders set size = 0")
    shop.dbt("run", "--select", "orders_v1__accepted", "--defer", "--state", "state").ok()
    assert shop.query("select max(size) from ci_covenant.orders_v1__accepted") == [(0,)]
    assert (published(shop), shop.tables_in("main_covenant")) == (GOOD, GATE)
