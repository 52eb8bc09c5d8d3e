"""A server has other people on it: readers, their views and grants, and other builds."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from orders import BAD, BETTER, CHANGED_GATE, FIELDS, GOOD, REJECTED, load, promise, published, rejects, stalled
from warehouses import ENGINE

pytestmark = [
    pytest.mark.dbt,
    pytest.mark.skipif(ENGINE.name != "postgres", reason="It needs COVENANT_ENGINE=postgres."),
]


def share(shop, view):
    """An analyst is granted a published view, and builds one of their own on it."""
    shop.query(f"grant usage, create on schema main_published to analyst; grant select on {view} to analyst")
    as_analyst(shop, f"create view {view}_of_mine as select id, size from {view}")


def as_analyst(shop, sql):
    return shop.warehouse.execute(sql, user="analyst")[1]


def test_a_reader_who_polls_sees_only_whole_batches(shop):
    share(shop, "main_published.orders")
    seen, finished = set(), threading.Event()

    def poll():
        with shop.warehouse.connect("analyst") as cursor:
            while not finished.wait(0.002):
                cursor.execute("select count(*), sum(size), min(status) from main_published.orders")
                seen.add(cursor.fetchone())

    with ThreadPoolExecutor() as threads:
        reader = threads.submit(poll)
        try:
            for size, status, code in ((1, "paid", 0), (2, "lost", 1), (3, "paid", 0)):
                load(shop, [(id, status, size) for id in range(2000)])
                assert shop.dbt("build", vars={"contracts_accept": {"orders": "volume"}}).code == code
        finally:
            finished.set()
    reader.result()
    assert seen == {(2, 30, "paid"), (2000, 2000, "paid"), (2000, 6000, "paid")}


def test_peoples_views_and_grants_survive_a_full_refresh_and_a_new_field(shop):
    shop.contract("plain", FIELDS, table="orders")
    promise(shop)
    shop.dbt("build", "--select", "tag:contract_plain").ok()
    views = [f"main_published.{name}" for name in ("orders", "orders_v1", "plain", "plain_v1")]
    for view in views:
        share(shop, view)
    fields = {"note": {"type": "string"}} | FIELDS
    shop.contract("plain", fields, table="orders")
    promise(shop, fields)
    shop.query("alter table raw.orders add note text default 'new'; update raw.orders set size = 7")
    shop.dbt("build", "--full-refresh").ok()
    for view in views:
        assert as_analyst(shop, f"select distinct size, note from {view} join {view}_of_mine using (size)") == [
            (7, "new")
        ]


def test_a_change_of_type_names_the_views_in_its_way_and_then_keeps_the_grants(shop):
    share(shop, "main_published.orders")
    promise(shop, FIELDS | {"size": {"type": "bigint"}})
    load(shop, BETTER)
    assert "dbt does not manage are built on it: main_published.orders_of_mine." in shop.dbt("build").output
    assert as_analyst(shop, "select count(*) from main_published.orders_of_mine") == [(2,)]
    as_analyst(shop, "drop view main_published.orders_of_mine")
    as_analyst(shop, "create table main_published.notes (id int)")
    as_analyst(shop, "create policy known on main_published.notes using (id in (select id from main_published.orders))")
    assert "policy known on table main_published.notes depends on view" in shop.dbt("build").output
    as_analyst(shop, "drop policy known on main_published.notes")
    shop.dbt("build").ok()
    assert as_analyst(shop, "select * from main_published.orders order by id") == BETTER


def test_a_decimal_that_is_not_a_number_is_outside_a_range(shop):
    shop.contract("fees", {"fee": {"type": "decimal(9,2)", "min": 0}}, publish="in_place")
    shop.load(fees="select cast(fee as numeric(9,2)) as fee from (values ('NaN'), ('0')) as fees (fee)")
    shop.generate()
    verdicts = shop.dbt("test", "--select", "tag:contract_fees").verdicts
    assert verdicts["fees_v1_fee_range"]["seen"] == "1 row: 'NaN' (1 row)"


def gates(shop):
    return [row["seen"] for row in shop.log() if row["rule"] == "gate"][2:]


def test_a_second_build_waits_its_turn_while_readers_go_on(shop):
    later = [(id, status, 0) for id, status, _ in BETTER]
    load(shop, BETTER)
    with ThreadPoolExecutor() as threads, stalled(shop, "orders_v1__accepted") as first:
        load(shop, later)
        # dbt's own views cannot be built twice at once.
        second = threads.submit(shop.dbt, "build", "--exclude", "report")
        while not shop.query("select 1 from pg_locks where not granted") and not second.done():
            time.sleep(0.05)
        assert (second.done(), published(shop)) == (False, GOOD)
    assert (first.returncode, second.result().code) == (0, 0), first.output + second.result().output
    assert (published(shop), rejects(shop), shop.tables_in("main_covenant")) == (later, REJECTED, CHANGED_GATE)
    assert gates(shop) == ["the batch was published"] * 2


def test_a_slow_build_does_not_publish_over_a_later_batch(shop):
    load(shop, [BETTER[0], BETTER[2]])
    with stalled(shop, "orders_v1__accepted", before="begin") as slow:
        load(shop, BETTER)
        shop.dbt("build").ok()
    assert (slow.returncode, published(shop), shop.tables_in("main_covenant")) == (0, BETTER, CHANGED_GATE), slow.output
    assert gates(shop) == ["the batch was published", "another run had published a later batch"]


def test_a_log_that_may_not_be_written_is_said_and_the_gate_still_holds(shop):
    shop.query("revoke insert on main.covenant_results from builder")
    load(shop, BAD)
    run = shop.dbt("build")
    assert (run.code, published(shop)) == (1, GOOD)
    assert "did not reach main.covenant_results, because builder may not insert into it" in run.output


def list_grants(shop):
    return shop.query(
        "select table_schema, table_name, privilege_type from information_schema.role_table_grants"
        " where grantee = 'analyst' and table_name like 'orders%' order by 1, 2, 3"
    )


def test_a_grant_on_every_model_reaches_the_published_views_and_nothing_of_the_gate(shop):
    shop.query("grant select on main_covenant.orders_v1__candidate to analyst")
    project = yaml.safe_load(shop.read("dbt_project.yml"))
    shop.write("dbt_project.yml", project | {"models": {"+grants": {"select": ["analyst"], "trigger": ["analyst"]}}})
    shop.dbt("run").ok()
    shop.write("state/manifest.json", shop.read("target/manifest.json").encode())
    shop.use(shop.warehouse, schema="ci")
    shop.dbt("clone", "--state", "state").ok()
    assert {grant[:2] for grant in list_grants(shop)} == {
        (schema, view) for schema in ("ci_published", "main_published") for view in ("orders", "orders_v1")
    }


def test_a_table_gives_its_name_and_its_readers_to_the_view_once_nothing_is_in_the_way(shop):
    table = "main_published.orders"
    shop.query(f"drop view {table} cascade; create table {table} as select * from raw.orders")
    share(shop, table)
    shop.query(f"grant delete on {table} to analyst; alter table {table} enable row level security")
    assert f"{table} has row-level security" in shop.dbt("run").output
    shop.query(f"alter table {table} disable row level security")
    assert f"dbt does not manage are built on it: {table}_of_mine." in shop.dbt("run").output
    assert as_analyst(shop, f"select count(*) from {table}_of_mine") == [(2,)]
    as_analyst(shop, f"drop view {table}_of_mine")
    load(shop, BETTER)
    shop.dbt("run").ok()
    assert as_analyst(shop, f"select * from {table} order by id") == BETTER
    assert list_grants(shop) == [("main_published", "orders", "SELECT")]


def test_long_names_fit_in_stored_failures_and_in_the_rejects(shop):
    long = "a_name_that_takes_up_all_of_the_bytes_that_postgres_allows_for_"
    field = {"type": "int", "from": "size", "required": True, "min": 0}
    shop.contract("own", {"id": {"type": "int"}}, table="orders", model=long[:60], grain=["id"], publish="in_place")
    promise(shop, FIELDS | {long: field})
    shop.dbt("build", "--store-failures").ok()
    promise(shop, FIELDS | {long: {"type": "string", "from": "status"}})
    shop.dbt("run").ok()
    assert rejects(shop, f"id, {long}, {long[:44]}__before_12_12") == [(3, None, None)]
