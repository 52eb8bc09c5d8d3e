import sys

import pytest


def commit(shop):
    shop.install().contracts("generate").ok()
    shop.git("init", "-qb", "main")
    shop.git("add", "-A")
    shop.git("commit", "-qm", "Start")


def test_json_has_a_row_for_each_promise(shop):
    assert shop.proof("grain") == {
        "contract": "orders",
        "major": 1,
        "field": None,
        "rule": "grain",
        "verdict": "proved",
        "reason": "",
        "file": "contracts/orders.yml",
        "line": shop.read("contracts/orders.yml").split("\n").index("grain:") + 1,
        "assumes": ["raw.orders.id is never NULL (dbt test)", "raw.orders.id is unique (dbt test)"],
    }


def test_the_table_names_the_missing_tests_once_for_each_table(shop):
    shop.model("orders", "select id, a, b from raw.orders")
    shop.promise(*(f"name: {name}, type: int, required: true" for name in ("id", "a", "b")))
    shown = shop.contracts("prove").ok().stdout
    assert "why  nothing keeps NULL out of raw.orders (a, b), at models/sources.yml:4\n" in shown
    assert "add  a not_null test on each\n" in shown
    assert "assuming  raw.orders.id is never NULL (dbt test)\n" in shown
    assert "Proved 1 of 6 promises from the SQL (5 left to the data tests)." in shown
    assert "| proved | required | id |" in shop.contracts("prove", "--format", "markdown").stdout


def test_a_computed_key_names_its_line(shop):
    shop.model("orders", "select\n  id % 2 as id\n from raw.orders")
    proof = shop.proof("grain")
    assert (proof["verdict"], proof["file"], proof["line"]) == ("unproved", "models/orders.sql", 2)


def test_an_unknown_name_cannot_be_checked(shop):
    run = shop.contracts("prove", "order")
    assert (run.code, "Did you mean `orders`?" in run.stderr) == (2, True)


def test_a_column_dropped_upstream_is_one_finding_for_all_that_it_breaks(shop):
    shop.model("stg", "select id from raw.orders")
    for name in ("orders", "sales"):
        shop.model(name, "select\n  id,\n  tax\n from @stg")
        shop.promise("name: id, type: int", "name: tax, type: int, required: true", name=name)
    [finding] = shop.findings("prove")
    assert (finding["rule"], finding["file"], finding["line"]) == ("promise-refuted", "models/orders.sql", 3)
    assert (
        "models/stg.sql has no such column\nbreaks:   orders.tax, sales.tax\nalso at:  models/sales.sql:3"
        in finding["message"]
    )
    assert shop.verdict("required", "tax") == "refuted"


@pytest.mark.parametrize(("edited", "rule"), [("orders", "breaking-change"), ("stg", "promise-refuted")])
def test_check_reports_a_dropped_column_once(shop, edited, rule):
    shop.model("stg", "select id, tax from raw.orders")
    shop.model("orders", "select id, tax from @stg")
    shop.promise(
        "name: id, type: int", "name: tax, type: int, required: true, unit: cents, meaning: VAT.", population="All."
    )
    commit(shop)
    shop.write(f"models/{edited}.sql", shop.read(f"models/{edited}.sql").replace(", tax", ""))
    assert [each["rule"] for each in shop.findings("check")] == [rule]


def test_check_leaves_an_unpromised_column_to_scan(shop):
    shop.model("stg", "select 1 as id")
    shop.promise("name: id, type: int", name="base", **{"from": "ref('stg')"})
    shop.model("mart", "select id from @base where tax > 0")
    shop.promise("name: id, type: int", owner={"team": "finance"}, **{"from": "ref('mart')"})
    (shop.root / "models/orders.sql").unlink()
    commit(shop)
    assert [each["rule"] for each in shop.findings("prove")] == ["promise-refuted"]
    assert [each["rule"] for each in shop.findings("check") if each["severity"] == "error"] == ["undeclared-column"]


@pytest.mark.parametrize(("status", "severity"), [("active", "error"), ("draft", "warning")])
@pytest.mark.parametrize("field", ["name: tax, type: int", "name: gross, type: int, from: id + tax"])
def test_a_field_that_the_model_lacks(shop, field, status, severity):
    shop.promise(field, status=status)
    [finding] = shop.findings("prove")
    assert (finding["file"], finding["severity"]) == ("contracts/orders.yml", severity)
    assert finding["message"].startswith("models/orders.sql has no column `tax`")


@pytest.mark.parametrize(
    ("staging", "sql"),
    [
        ("select * from raw.orders", "select id, tax from @stg"),
        ("select 1 as id", "with unused as (select tax from @stg ) select id from @stg"),
        ("select 1 as id", "select id, my_function(tax) as x from @stg"),
        ("select 1 as id", "with a as (select count(*), 1 as id from @stg ) select id, count from a"),
        ("select 1 as id, 2 as id", "select id, id_1 from @stg"),
        ("select 1 as id", "select id {% if target.name == 'old' %}, tax {% endif %} from @stg"),
        (
            "{{ config(post_hook='alter table {{ this }} add column tax int') }} select 1 as id",
            "select id, tax from @stg",
        ),
        ("{{ config(materialized='own') }} select 1 as id", "select id, tax from @stg"),
        ("{{ config(enabled=var('on', false)) }} select 1 as id", "select id, tax from @stg"),
        (
            "select 1 as id {% for v in dbt_utils.get_column_values(source('raw', 'orders'), 'kind') %}"
            ", 1 as {{ v }} {% endfor %}",
            "select id, tax from @stg",
        ),
    ],
)
def test_a_column_that_may_exist_is_not_refuted(shop, staging, sql):
    shop.model("stg", staging)
    shop.model("orders", sql)
    assert shop.findings("prove") == []


def test_a_warm_check_loads_no_parser(shop):
    shop.model("orders", "select {% if true %} id {% endif %} from raw.orders")
    commit(shop)
    shop.contracts("check").ok()
    run = shop.run(sys.executable, "-X", "importtime", "-m", "dbt_covenant", "check").ok()
    assert "Proved 1 of 2 promises" in run.stdout
    assert "sqlglot" not in run.stderr
    assert "jinja2" not in run.stderr
