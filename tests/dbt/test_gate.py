"""Whatever is selected, retried or killed, readers of a gated contract keep the last good rows, and rejects stay."""

import signal

import pytest
from orders import BAD, BETTER, CHANGED_GATE, FIELDS, GATE, GOOD, REJECTED, load, promise, published, rejects, stalled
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
    assert rejects(shop, "id, size, size__before_11") == [(3, None, 30), (4, "XL", None)]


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
    assert (published(shop), shop.tables_in("main_covenant")) == (BETTER, [left, *CHANGED_GATE])


def test_a_deferred_gate_writes_nothing_to_production(shop):
    save_state(shop)
    shop.query("update main.stg_orders set size = 0")
    shop.dbt("run", "--select", "orders_v1__accepted", "--defer", "--state", "state").ok()
    assert shop.query("select max(size) from ci_covenant.orders_v1__accepted") == [(0,)]
    assert (published(shop), shop.tables_in("main_covenant")) == (GOOD, GATE)


def save_state(shop):
    """What is built so far is production, and the next builds go to the schema `ci`."""
    shop.write("state/manifest.json", shop.read("target/manifest.json").encode())
    shop.use(shop.warehouse, schema="ci")


def test_builds_after_a_clone_write_nothing_to_production(shop):
    save_state(shop)
    history = shop.log()
    shop.dbt("clone", "--state", "state").ok()
    assert shop.tables_in("ci_covenant") == ["orders_v1__accepted", "orders_v1__candidate"]
    shop.query("create view ci_covenant.orders_v1__rejects as select * from main_covenant.orders_v1__rejects")
    shop.query("create view ci.covenant_results as select * from main.covenant_results")

    shop.query("insert into raw.orders values (4, 'gone', 40)")
    assert "because a view has that name" in shop.dbt("run").output
    assert shop.query("select id from ci_covenant.orders_v1__rejects order by id") == [(3,), (4,)]
    shop.query("update raw.orders set status = 'paid'")
    shop.dbt("run").ok()
    assert shop.query("select id from ci_published.orders order by id") == [(1,), (2,), (4,)]
    assert (published(shop), rejects(shop), shop.log()) == (GOOD, REJECTED, history)
    assert shop.tables_in("ci_covenant") == CHANGED_GATE


def test_empty_after_a_clone_changes_the_fields_of_the_clone_alone(shop):
    save_state(shop)
    shop.dbt("clone", "--state", "state").ok()
    promise(shop, FIELDS | {"size": {"type": "string", "from": "'S' || size"}, "note": {"type": "int", "from": "id"}})
    shop.dbt("run", "--empty").ok()
    assert shop.query("select id, size, note from ci_published.orders order by id") == [
        (1, None, None),
        (2, None, None),
    ]
    assert shop.query("select * from main_covenant.orders_v1__accepted order by id") == GOOD


def test_a_sample_is_published_only_where_no_rows_are_accepted(shop):
    load(shop, BAD[2:])
    assert shop.dbt("run", "--sample", "3 days", "--full-refresh").code == 1
    shop.query("update main.stg_orders set status = 'paid'; update raw.orders set status = 'paid'")
    assert "orders 1.0.0: the sample was not published" in shop.dbt("retry").ok().output
    assert (published(shop), shop.tables_in("main_covenant")) == (GOOD, GATE)
    shop.use(shop.warehouse, schema="ci")
    assert "the sample was published" in shop.dbt("run", "--sample", "3 days").ok().output
    assert shop.query("select * from ci_published.orders") == BETTER[2:]


def test_no_view_casts_accepted_rows_to_a_type_that_they_do_not_fit(shop):
    promise(shop, FIELDS | {"status": {"type": "int", "from": "length(status)"}})
    for flags in (["--empty"], ["--select", "orders.v1"]):
        assert "and the contract now promises integer. Readers keep what they had." in shop.dbt("run", *flags).output
        assert published(shop) == GOOD


def test_a_refusal_does_not_claim_to_protect_a_view_that_reads_upstream(shop):
    shop.contract("orders", FIELDS, publish="view")
    shop.generate()
    shop.dbt("run").ok()
    promise(shop)
    shop.query("insert into raw.orders values (3, 'lost', 30)")
    output = shop.dbt("run").output
    assert "main_published.orders_v1 is not behind the gate until a batch passes" in output
    assert ("readers keep" in output, published(shop)) == (False, BAD)


def test_a_reject_is_kept_once_as_its_fields_widen_narrow_and_go(shop):
    load(shop, BAD)
    wider = FIELDS | {"size": {"type": "decimal(12,2)"}}
    for fields in (wider, FIELDS, {name: FIELDS[name] for name in ("id", "status")}):
        promise(shop, fields)
        assert "readers keep the last accepted rows." in shop.dbt("run").output
        assert rejects(shop) == REJECTED


def test_the_gate_holds_under_a_naming_macro_and_keeps_a_reject_of_a_thousand_fields(shop):
    shop.write(
        "macros/alias.sql",
        "{% macro generate_alias_name(alias, node) %}"
        "{{ (alias or node.name ~ ('_v' ~ node.version if node.version else '')) | replace('__', '_x_') }}"
        "{% endmacro %}",
    )
    load(shop, BAD)
    promise(shop, FIELDS | {f"c{number}": {"type": "int", "from": "size"} for number in range(1000)})
    assert shop.dbt("run").verdicts["orders_v1_gate"]["outcome"] == "failed"
    assert shop.query("select id, c999 from main_covenant.orders_v1_x_rejects") == [(3, 30)]


def test_rejects_stay_in_the_table_that_the_release_named_after_the_alias(shop):
    shop.write(
        "macros/alias.sql",
        "{% macro generate_alias_name(alias, node) %}"
        "{{ 'x_' ~ node.fqn[-1] if '__candidate' in node.name else"
        " alias or node.name ~ ('_v1' if node.version else '') }}"
        "{% endmacro %}",
    )
    shop.query("alter table main_covenant.orders_v1__rejects rename to x_orders_v1__rejects")
    load(shop, [*GOOD, (4, "gone", 40)])
    assert shop.dbt("run").code == 1
    assert shop.query("select id from main_covenant.x_orders_v1__rejects order by id") == [(3,), (4,)]
