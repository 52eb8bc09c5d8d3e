import pytest

from dbt_covenant.engines.records import RECORDS

ENFORCED = {"materialized": "table", "contract": {"enforced": True}}


@pytest.mark.parametrize(
    ("config", "verdict"),
    [
        ("{}", "proved"),
        ("{severity: warn}", "unproved"),
        ("{where: id > 0}", "unproved"),
        ("{error_if: '>5'}", "unproved"),
        ("{enabled: false}", "unproved"),
    ],
)
def test_only_a_test_that_blocks_on_every_row_counts(shop, config, verdict):
    shop.sources(orders=f"{{name: id, data_tests: [not_null, {{unique: {{config: {config}}}}}]}}")
    assert shop.verdict("grain") == verdict


@pytest.mark.parametrize(("publish", "verdict"), [("view", "proved"), ("in_place", "unproved")])
def test_a_test_on_the_dataset_itself_proves_nothing(shop, publish, verdict):
    shop.sources(orders="{name: id}")
    tested = {"name": "orders", "columns": [{"name": "id", "data_tests": ["unique", "not_null"]}]}
    shop.write("models/orders.yml", {"models": [tested]})
    shop.promise("name: id, type: int", grain=["id"], publish=publish)
    assert shop.verdict("grain") == verdict


@pytest.mark.parametrize(
    ("dialect", "config", "verdict"),
    [("postgres", ENFORCED, "proved"), ("snowflake", ENFORCED, "unproved"), ("postgres", {}, "unproved")],
)
def test_a_constraint_counts_where_the_engine_enforces_it(shop, dialect, config, verdict):
    shop.model("stg", "select other as id from raw.orders")
    shop.model("orders", "select id from @stg")
    columns = [{"name": "id", "data_type": "int", "constraints": [{"type": "primary_key"}]}]
    shop.write("models/stg.yml", {"models": [{"name": "stg", "config": config, "columns": columns}]})
    assert shop.verdict("grain", None, "--dialect", dialect) == verdict


@pytest.mark.parametrize(("grain", "verdict"), [("id", "unproved"), ("dbt_scd_id", "proved")])
def test_a_snapshot_has_one_row_for_each_version(shop, grain, verdict):
    config = {"unique_key": "id", "strategy": "check", "check_cols": "all"}
    snapshot = {"name": "history", "relation": "source('raw', 'orders')", "config": config}
    shop.write("snapshots/history.yml", {"snapshots": [snapshot]})
    shop.model("orders", f"select {grain} as id from @history")
    assert shop.verdict("grain") == verdict


@pytest.mark.parametrize(
    ("config", "verdict"),
    [("", "unproved"), ("unique_key='id'", "proved"), ("unique_key='id', incremental_strategy='append'", "unproved")],
)
def test_an_incremental_model_keeps_a_key_only_by_its_unique_key(shop, config, verdict):
    shop.model("orders", f"{{{{ config(materialized='incremental', {config}) }}}} select id from raw.orders")
    assert shop.verdict("grain") == verdict


@pytest.mark.parametrize(("column", "verdict"), [("id", "proved"), ("other", "unproved")])
def test_a_hash_of_a_key_is_a_key_and_says_so(shop, column, verdict):
    shop.model("orders", f"select md5(cast(coalesce(cast({column} as text), '_null_') as text)) as id from raw.orders")
    shop.promise("name: id, type: string", grain=["id"])
    proof = shop.proof("grain")
    assert (proof["verdict"], any("hash" in each for each in proof["assumes"])) == (verdict, verdict == "proved")


@pytest.mark.parametrize("is_tested", [True, False])
def test_relationships_make_a_left_join_always_match(shop, is_tested):
    test = ", {relationships: {to: \"source('raw', 'shops')\", field: id}}" if is_tested else ""
    shop.sources(
        orders=f"{{name: shop, data_tests: [not_null{test}]}}",
        shops="{name: id, data_tests: [unique]}, {name: city, data_tests: [not_null]}",
    )
    shop.model("orders", "select s.city from raw.orders o left join raw.shops s on o.shop = s.id")
    shop.promise("name: city, type: string, required: true")
    assert shop.verdict("required", "city") == ("proved" if is_tested else "unproved")


@pytest.mark.parametrize(
    ("keys", "status", "verdict"),
    [("", "active", "proved"), (", severity: warn", "active", "unproved"), ("", "draft", "unproved")],
)
def test_another_contract_counts_where_it_blocks(shop, keys, status, verdict):
    shop.promise(
        f"name: a, type: int, required: true{keys}", name="base", status=status, **{"from": "source('raw', 'orders')"}
    )
    shop.model("orders", "select a from @base")
    shop.promise("name: a, type: int, required: true")
    assert shop.verdict("required", "a") == verdict


# `a` may be NULL, and `id` may not.
NEVER_NULL = {
    "concat('x', a)": {"duckdb", "postgres", "tsql"},
    "greatest(id, a)": {"duckdb", "postgres", "redshift", "spark", "databricks", "tsql"},
    "id / id": set(RECORDS) - {"duckdb", "spark", "databricks"},
    "cast(id as int)": set(RECORDS) - {"spark", "databricks"},
    "coalesce(a, id)": set(RECORDS),
    "own_function(id)": set(),
}


@pytest.mark.parametrize("dialect", sorted(RECORDS))
def test_each_engine_has_its_own_nulls(shop, dialect):
    items = ", ".join(f"{sql} as c{n}" for n, sql in enumerate(NEVER_NULL))
    shop.model("orders", f"select {items} from raw.orders")
    shop.promise(*(f"name: c{n}, type: int, required: true" for n in range(len(NEVER_NULL))))
    rows = shop.contracts("prove", "--dialect", dialect, "--format", "json").json["proofs"]
    verdicts = [row["verdict"] == "proved" for row in rows if row["rule"] == "required"]
    assert dict(zip(NEVER_NULL, verdicts, strict=True)) == {sql: dialect in each for sql, each in NEVER_NULL.items()}
