"""A result log that cannot be written is reported, and fails no build."""

import pytest

pytestmark = pytest.mark.dbt

# It passes, and `tag:covenant` would not.
TEST = ("test", "--select", "rates_v1_types", "--warn-error")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (
            "alter table covenant_results rename to old; create view covenant_results as from old",
            "a view has that name",
        ),
        ("alter table covenant_results drop column seen", "other columns (seen is missing)"),
        ("alter table covenant_results alter seen type int using 1", "other columns (seen is integer, not varchar)"),
        ("alter table covenant_results alter rule set not null", "the table has a constraint, NOT NULL"),
    ],
)
def test_a_log_that_is_not_ours(shop, damage, reason):
    shop.query(damage)
    before = shop.log()
    output = shop.dbt(*TEST).ok().output
    assert "Covenant: NOT LOGGED. 1 verdict did not reach main.covenant_results, because" in output
    assert reason in output
    assert shop.log() == before


def test_a_read_only_database(shop):
    shop.write(
        "profiles.yml", shop.read("profiles.yml").replace("threads: 2", "config_options: {access_mode: READ_ONLY}")
    )
    assert "because the database is read-only" in shop.dbt(*TEST).ok().output


def test_the_log_can_be_switched_off(shop):
    run = shop.dbt(*TEST, vars={"contracts_log": False}).ok()
    assert ("because the var contracts_log is false" in run.output, run.verdicts) == (True, {})


def test_a_log_with_a_later_formats_column_is_written_in_one_statement(shop):
    shop.query("alter table covenant_results add column later int")
    run = shop.dbt("--debug", "test", "--select", "tag:contract_rates")
    assert {row["format_version"] for row in run.verdicts.values()} == {1}
    assert (len(run.verdicts), run.output.count("insert into")) == (2, 1)


def test_descriptions_and_the_version_reach_the_warehouse_as_plain_text(history, awkward):
    def comments(listing, name):
        query = f"select replace(comment, chr(8203), '') from {listing} where schema_name = 'main_published' and {name}"
        return [comment for (comment,) in history.query(query)]

    for view in ("orders", "orders_v1"):
        assert comments("duckdb_views()", f"view_name = '{view}'") == [
            f"{awkward}\n\nContract: orders 1.0.0, active\n\n"
            f"Owner: checkout · Ask: {awkward} · Runbook: https://example.com/~a_/b\n\n"
            "A batch that breaks a promise is held back, and you read the last good one."
        ]
        assert comments("duckdb_columns()", f"table_name = '{view}' order by column_index") == [
            "Unit: UTC time.",
            f"{awkward}\n\nValues: paid.",
            "Values: matching @. Personal data.",
        ]


def test_the_log_is_kept_when_looking_for_it_opened_a_transaction(shop):
    """As it does in dbt-duckdb before 1.12."""
    macro = """{% macro duckdb__list_relations_without_caching(schema) %}
        {% call statement('opening') %}select 1{% endcall %}
        {{ return(dbt.duckdb__list_relations_without_caching(schema)) }}
    {% endmacro %}"""
    shop.write("macros/listing.sql", macro)
    assert sorted(shop.dbt("test", "--select", "tag:contract_rates").verdicts) == [
        "rates_v1_rate_range",
        "rates_v1_types",
    ]
