"""Each rule on consumers' SQL, with its near miss."""

import pytest

from scan.shop import FIELDS, MAPPING, ORDERS

READS = {"consumers": [{"name": "finance", "sql": ["consumers/*"], "reads": ["status"]}]}
NOBODY = {"consumers": None}
OLD = {"fields": [*FIELDS, {"name": "plan", "type": "string", "deprecated": {"sunset": "2026-06-01"}}]}
DEFINED = {"fields": [*FIELDS, {"name": "rules", "type": "string", "enum": ["v1", "v2"]}], "definition_field": "rules"}
COMING = {"notices": [{"field": "status", "effective": "2026-09-01", "values": ["lost"]}]}
WHOLE = "case status when 'open' then 1 when 'paid' then 2 when 'held' then 3"


@pytest.mark.parametrize(
    ("keys", "sql", "expected"),
    [
        ({}, "select secret from orders", ["undeclared-column secret"]),
        ({}, "select amount from db.main_published.orders_v1", ["undeclared-column amount"]),
        ({}, "select secret from scratch.orders", ["unchecked-consumer"]),
        ({}, "select secret from orders, rates", ["ambiguous-column secret"]),
        ({}, "select r.secret from orders, rates r", []),
        ({}, "select 1 from orders where total > (select max(cap) from rates)", []),
        ({}, "select amount, secret from analytics.stg_orders", ["undeclared-column secret", "bypass"]),
        (NOBODY, "select secret from stg_orders", ["bypass"]),
        ({"producer_sql": ["consumers/*"]}, "select secret from stg_orders", []),
        (READS, "select total from orders", ["undeclared-read total"]),
        (READS, "with o as (select * from orders) select status from o", []),
        (READS, "select * from orders", ["select-star", "undeclared-read order_id"]),
        (NOBODY, "select total from orders", ["unregistered-consumer"]),
        (OLD, "select plan from orders", ["deprecated-field plan"]),
        (OLD, "select total from orders", []),
        ({"status": "deprecated", "sunset": "2027-01-01"}, "select 1 from orders", ["deprecated-field"]),
        ({}, f"select {MAPPING} from orders", ["unbranched-enum status held"]),
        ({}, f"select {WHOLE} end from orders", []),
        (COMING, f"select {WHOLE} end from orders", ["unbranched-enum status lost"]),
        (COMING, f"select {WHOLE} when 'lost' then 4 end from orders", []),
        ({}, f"select {WHOLE} when 'lost' then 4 end from orders", ["unknown-enum-value status lost"]),
        (DEFINED, "select total from orders", ["definition-unpinned rules"]),
        (DEFINED, "select total from orders where rules <> 'v1'", ["definition-unpinned rules"]),
        (DEFINED, "select total from orders where rules = 'v0'", ["definition-unpinned rules"]),
        (DEFINED, "select total from orders where rules = 'v2' or total > 1", ["definition-unpinned rules"]),
        (DEFINED, "with o as (select * from orders) select total from o where rules in ('v2')", []),
        ({}, "select 1 from published.orders_v2", ["pin-mismatch"]),
        ({}, "select 1 from published.refunds_v2", ["unchecked-consumer"]),
        ({}, "select total from orders where (", ["not-analysed"]),
    ],
)
def test_fires_or_stays_silent(shop, keys, sql, expected):
    shop.contract(**keys)
    shop.write("consumers/close.sql", sql)
    assert shop.found() == expected


def test_a_message_ends_the_investigation(shop):
    shop.write("consumers/close.sql", f"select\n    {MAPPING} as label\nfrom published.orders\n")
    run = shop.contracts("scan")
    assert run.code == 1
    assert run.stdout.splitlines() == [
        "consumers/close.sql:2:5: error[unbranched-enum]: "
        "no branch for a value of `orders.status`: held falls to ELSE 'c'",
        f"  2 |     {MAPPING} as label",
        "    |     ^^^^",
        "  help: Add a branch. The owner, checkout (#checkout), can say what each value means.",
        "        If the fallback is right: -- contracts: allow unbranched-enum(held) <reason>",
        "",
        "Analysed 3 of 3 SQL files: 1 field read and 1 enum mapping. Found 1 error.",
    ]


@pytest.mark.parametrize(
    ("keys", "sql", "today", "severity"),
    [
        (OLD, "select plan from orders", "2026-06-01", "warning"),
        (OLD, "select plan from orders", "2026-06-02", "error"),
        ({"status": "retired"}, "select 1 from orders_v1", "2026-06-01", "error"),
        (COMING, f"select {WHOLE} end from orders", "2026-06-01", "warning"),
        ({"status": "draft"}, "select secret from orders", "2026-06-01", "warning"),
        ({}, "select (", "2026-06-01", "error"),
        (NOBODY, "select (", "2026-06-01", "warning"),
    ],
)
def test_severity(shop, keys, sql, today, severity):
    shop.contract(**keys)
    shop.write("consumers/close.sql", sql)
    assert [finding["severity"] for finding in shop.findings("scan", "--today", today)] == [severity]


def test_the_project_can_regrade_a_rule(shop):
    shop.write("consumers/all.sql", "select * from orders")
    shop.write("covenant.yml", "severities: {select-star: error}")
    assert shop.contracts("scan").code == 1


def test_values_are_followed_through_models_and_renames(shop):
    shop.write("models/a.sql", f"select order_id, upper(status) as state from {ORDERS} where status <> 'open'")
    shop.write("models/b.sql", "with a as (select * from {{ ref('a') }}) select lower(state) as phase from a")
    shop.write("consumers/c.sql", "select case phase when 'paid' then 1 when 'open' then 2 end from analytics.b")
    assert shop.found() == ["unbranched-enum status held"]
    assert shop.reads("consumers/c.sql") == set()


def test_a_model_of_known_columns_settles_a_bare_name(shop):
    shop.write("models/rates.sql", "select rate from {{ source('raw', 'fx') }}")
    shop.write("seeds/caps.csv", "cap,floor\n1,0\n")
    shop.write("models/m.sql", f"select rate, cap, secret from {ORDERS}, {{{{ ref('rates') }}}}, {{{{ ref('caps') }}}}")
    assert shop.found() == ["undeclared-column secret"]


def test_a_contract_in_place_is_the_model_itself(shop):
    shop.contract(**{"from": "ref('orders')", "fields": FIELDS[:2]})
    shop.write("models/orders.sql", "select order_id, status, secret from {{ ref('stg_orders') }}")
    shop.write("models/m.sql", f"select secret from {ORDERS}")
    shop.write("consumers/c.sql", f"select {MAPPING} from main.orders")
    assert shop.found() == ["unbranched-enum status held", "undeclared-column secret"]


def test_the_producers_own_models_may_read_upstream(shop):
    shop.contract(consumers=None)
    shop.write("models/stg_refunds.sql", "select secret from {{ ref('stg_orders') }}")
    assert shop.found() == ["bypass"]
    refunds = {"contract": "refunds", "from": "ref('stg_refunds')", "fields": [{"name": "secret", "type": "int"}]}
    shop.contract("refunds", consumers=None, **refunds)
    assert shop.found() == []


def test_the_bare_name_stays_on_the_oldest_major(shop):
    shop.contract("orders_v2", version="2.0.0", status="candidate", fields=FIELDS[:1])
    shop.write("models/old.sql", f"select total from {ORDERS}")
    shop.write("models/new.sql", "select total from {{ ref('orders', v=2) }}")
    assert [(f["rule"], f["file"]) for f in shop.scan()["findings"]] == [("undeclared-column", "models/new.sql")]


def test_a_consumer_has_its_own_dialect_and_folder(shop):
    shop.contract(consumers=[{"name": "bi", "sql": ["bi/**/*.sql", "gone/*.sql"], "dialect": "tsql"}])
    shop.write("bi/q/top.sql", "select top 5 [total] from published.orders\nGO\nselect status from orders\n")
    assert shop.reads("bi/q/top.sql") == {"total", "status"}
    assert [(f["severity"], f["file"]) for f in shop.scan()["findings"]] == [("warning", "contracts/orders.yml")]


@pytest.mark.parametrize(
    "sql",
    [
        "select total from orders where status = '{{ status }}' and order_id > ${since}",
        "select total from {{schema}}.orders where true [[and status = {{status}}]] and order_id = :id",
        "\\timing on\nselect total from orders where status = %(status)s and order_id > 1;\n",
        "{% set a = 1 %}select total, status, order_id from orders limit {{ n }}",
    ],
)
def test_parameters_of_other_tools_are_no_fault(shop, sql):
    shop.write("consumers/c.sql", sql)
    assert (shop.found(), shop.reads("consumers/c.sql")) == ([], {"total", "status", "order_id"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(shop, encoding):
    shop.write("consumers/C.SQL", "-- é\r\nselect secret\r\nfrom orders\r\n".encode(encoding))
    assert [(f["field"], f["line"], f["column"]) for f in shop.scan()["findings"]] == [("secret", 2, 8)]


def test_a_broken_contract_does_not_stop_the_others(shop):
    shop.write("contracts/bad.yml", "contract: [")
    shop.write("consumers/c.sql", "select secret from orders")
    assert sorted(shop.found()) == ["invalid-contract", "undeclared-column secret"]
