"""dbt's Jinja: rendered by us where that is faithful, and by dbt otherwise."""

import pytest

from scan.shop import MAPPING, ORDERS

MACROS = """
{# {% macro label(column) %}an example, and no macro{% endmacro %} #}
{% macro label(column) %}{{ return(adapter.dispatch('label')(column)) }}{% endmacro %}
{% macro default__label(column) %}{{ column }}{% endmacro %}
{% macro duckdb__label(column) -%} case {{ column }} when 'open' then 1 when 'paid' then 2 end {%- endmacro %}
{% macro live_orders() %}{{ ref('orders') }}{% endmacro %}
{% macro names(relation) %}
{{ adapter.get_columns_in_relation(relation) | map(attribute='name') | join(', ') }}{% endmacro %}
"""
ASKING = "{% set found = selected_resources | list %}select\n    secret\nfrom " + ORDERS


@pytest.mark.parametrize(
    ("sql", "fields"),
    [
        ("{{ config(materialized='table') }}select total from {{ref(\"shop\", 'orders', version=1)}}", "total"),
        ("select orders.total from {{- ' ' ~ ref('orders') }} {# status #}", "total"),
        ("select total from {{ live_orders() }}", "total"),
        ("{% set name = 'ord' ~ 'ers' %}select total from {{ ref(name) }}", "total"),
        ("select {{ var('column') }} from {{ var('table') }}", "status"),
        (
            "select {{ var('other', 'total') }} from " + ORDERS + " where order_id > {{ var('unset') }}",
            "total order_id",
        ),
        ("select {{ dbt.datediff('total', 'order_id', 'day') }} from " + ORDERS, "total order_id"),
        ("select {{ names(ref('orders')) }} from " + ORDERS, "order_id status total"),
        (
            "select total from (select {{ dbt_utils.star(ref('orders'), except=['gone']) }} from " + ORDERS + ")",
            "total",
        ),
        ("select total from ({{ dbt_utils.union_relations([ref('orders'), ref('orders')]) }})", "total"),
        ("select total from main_published.orders", "total"),
        ("{{ config(enabled=false) }} select total from " + ORDERS, ""),
        ("-- {{ config({'enabled': False}) }}\nselect total from " + ORDERS, ""),
        ("{% do config(tags=['a'], enabled=false) %} select total from " + ORDERS, ""),
        ("-- config(enabled=false)\nselect total from " + ORDERS, "total"),
        ("{% if var('off', 0) %}{{ config(enabled=false) }}{% endif %} select total from " + ORDERS, "total"),
        ("{{ config(meta={'enabled': false}) }} select total from " + ORDERS, "total"),
        ("{{ config(enabled=var('on', false)) }} select total from " + ORDERS, "total"),
        (
            "select total from " + ORDERS + " {% if is_incremental() %} where order_id > (select max(total) from "
            "{{ this }}) {% else %} where status = 'open' {% endif %}",
            "total order_id status",
        ),
    ],
)
def test_renders_without_dbt(shop, sql, fields):
    shop.write(
        "dbt_project.yml", shop.read("dbt_project.yml") + "vars: {column: status, table: \"{{ ref('orders') }}\"}"
    )
    shop.write("macros/all.sql", MACROS)
    shop.write("models/m.sql", sql)
    assert shop.reads("models/m.sql") == set(fields.split())
    assert set(shop.found()) <= ({"select-star"} if fields else {"unchecked-consumer"})


@pytest.mark.parametrize(
    ("sql", "is_read"),
    [
        ("select o.total from {{ var('schema') }}_published.orders o", True),
        ("select o.total from days d, main_published.orders o", True),
        ("select o.total from {% if true %} published.orders {% else %} days {% endif %} o", True),
        ("select d.day, d.orders from days d, scratch.orders", False),
    ],
)
def test_a_table_that_is_written_out_is_found(shop, sql, is_read):
    shop.contract(consumers=None)
    shop.write("models/m.sql", sql)
    report = shop.scan("--no-dbt")
    assert ([each["field"] for each in report["reads"]], report["coverage"]["out_of_reach"]) == (
        (["total"], 1) if is_read else ([], 2)
    )


@pytest.mark.parametrize(("config", "fields"), [("", set()), ("{{ config(enabled=true) }}", {"total"})])
def test_a_model_that_the_project_switches_off(shop, config, fields):
    shop.write("dbt_project.yml", shop.read("dbt_project.yml") + "models: {shop: {m: {+enabled: false}}}")
    shop.write("models/m.sql", f"{config} select total, total > 0 as enabled from {ORDERS}")
    assert shop.reads("models/m.sql") == fields


@pytest.mark.parametrize(
    ("column", "fields"),
    [
        ("{% if target.name == 'prod' %} status {% else %} total {% endif %}", "status total"),
        ("{{ 'status' if target.name != 'dev' else 'total' }}", "status total"),
        ("{{ 'status' if target.name | lower in ['ci', 'prod'] else 'total' }}", "status total"),
        ("{{ 'status' if 'prod' in target.name else 'total' }}", "status total"),
        ("{{ in_prod('status') }} total", "status total"),
        ("{% if target.name == 'dev' %} total {% elif target.name == 'prod' %} status {% endif %} / 2", "status total"),
        ("{{ 'status,' if target.name == 'prod' and is_incremental() }} total", "status total"),
        ("{% if target.name == 'prod' %}{{ run_query('select 1') }} status, {% endif %} total", "total"),
        ("{{ 'status' if target.type == 'spark' else 'total' }}, '{{ target.name }}'", "total"),
    ],
)  # fmt: skip
def test_each_target_that_a_model_names_is_checked(shop, column, fields):
    shop.write("macros/m.sql", "{% macro in_prod(x) %}{{ x ~ ',' if target.name.startswith('prod') }}{% endmacro %}")
    shop.write("models/m.sql", f"select {column} from {ORDERS}")
    assert (shop.reads("models/m.sql"), shop.found()) == (set(fields.split()), [])


def test_findings_point_into_the_users_file(shop):
    shop.write("macros/all.sql", MACROS)
    shop.write(
        "models/m.sql",
        """
        {{ config(
            materialized='table'
        ) }}
        select
            {% for each in ['open', 'lost'] -%}
            sum(case when status = '{{ each }}' then total end),
            {% endfor -%}
            {{ label('status') }},  secret
        from {{ ref('orders') }}
        """,
    )
    assert [(f["rule"], f["line"], f["column"]) for f in shop.scan()["findings"]] == [
        ("unknown-enum-value", 6, 28),
        ("unbranched-enum", 8, 5),
        ("undeclared-column", 8, 29),
    ]


def test_snapshots_and_analyses_are_consumers(shop):
    shop.contract(consumers=[{"name": "finance", "sql": ["snapshots/*", "snapshots/*.yml", "analyses/*", "models/*"]}])
    shop.write("snapshots/s.sql", f"\n{{% snapshot history %}}\nselect status, a from {ORDERS}\n{{% endsnapshot %}}")
    shop.write("snapshots/s.yml", {"snapshots": [{"name": "copy", "relation": "ref('orders')"}]})
    shop.write("analyses/a.sql", f"select dbt_valid_to, {MAPPING} from {{{{ ref('history') }}}}")
    assert shop.found() == ["unbranched-enum status held", "undeclared-column a", "select-star"]
    assert "`relation`" in shop.scan()["findings"][-1]["help"]


def test_only_sql_that_can_reach_a_contract_is_analysed(shop):
    shop.contract(consumers=None)
    shop.write("models/far.sql", "select ( {% for")
    report = shop.scan()
    assert (report["findings"], report["coverage"]["out_of_reach"]) == ([], 2)


@pytest.mark.parametrize(
    ("path", "content", "says"),
    [
        ("consumers/bad.sql", b"\x89PNG\r\n\x00\x00", "binary|UTF-8"),
        ("consumers/bad.sql", "select 'total from orders", "never closed"),
        ("consumers/bad.sql", "select 1" + " + 1" * 300_000, "longer than"),
        ("consumers/bad.sql", "select " + "(" * 3000 + "1" + ")" * 3000, "too deeply"),
        ("consumers/bad.sql", "Dear finance, see below", "parsed|no SQL"),
        ("models/bad.sql", "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "steps"),
        ("models/bad.sql", "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "too deeply"),
        ("models/bad.sql", "{{ 'x' * 10 ** 10 }}", "characters"),
        ("models/bad.sql", "\n{% if %}", "cannot be read"),
        ("models/bad.sql", "{{ ''.__class__.__mro__ }}", "unsafe"),
        ("models/bad.sql", ASKING, "selected_resources"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_one_finding_and_the_rest_is_checked(shop, path, content, says):
    shop.write(path, content)
    shop.write("models/good.sql", f"select secret from {ORDERS}")
    report = shop.scan("--no-dbt")
    bad, good = report["findings"]
    assert (bad["rule"], bad["file"], good["rule"]) == ("not-analysed", path, "undeclared-column")
    assert any(word in bad["message"] for word in says.split("|")), bad["message"]
    assert report["coverage"]["not_analysed"] == 1


def test_a_python_model_can_only_be_declared(shop):
    shop.write("models/py.py", "def model(dbt, session):\n    return dbt.ref('orders')\n")
    assert shop.found() == ["unchecked-consumer", "not-analysed"]
    shop.write("models/off.py", "def model(dbt, session):\n    dbt.config(enabled=False)\n    dbt.ref('orders')\n")
    shop.contract(consumers=[{"name": "science", "sql": ["models/py.py"], "reads": ["total"]}])
    assert shop.found() == []


def test_a_long_chain_and_a_cycle(shop):
    shop.write("models/m0.sql", f"select status from {ORDERS}")
    for n in range(1, 1200):
        shop.write(f"models/m{n}.sql", f"select * from {{{{ ref('m{n - 1}') }}}}")
    shop.write("models/a.sql", f"select {MAPPING} from {{{{ ref('m1199') }}}}, {{{{ ref('b') }}}} b")
    shop.write("models/b.sql", "select 1 as one from {{ ref('a') }}")
    assert shop.found() == ["unbranched-enum status held"]


@pytest.mark.dbt(warm=False)
def test_dbt_compiles_what_we_cannot_and_its_own_run_is_reused_while_current(shop, monkeypatch):
    shop.install().contracts("generate").ok()
    shop.write("models/thin.sql", "{{ config(materialized='ephemeral') }} select status, total from " + ORDERS)
    shop.write("models/m.sql", ASKING + "\nunion all select {{ 'hidden' }} from " + ORDERS)
    shop.write("models/n.sql", f"{{% do selected_resources | list %}}select {MAPPING} from {{{{ ref('thin') }}}}")

    def places(*options):
        return [
            (f["file"], f["line"], "compiled SQL" in f["message"], f["rule"]) for f in shop.scan(*options)["findings"]
        ]

    expected = [
        ("models/m.sql", 1, True, "undeclared-column"),
        ("models/m.sql", 2, False, "undeclared-column"),
        ("models/n.sql", 1, True, "unbranched-enum"),
    ]
    assert places() == expected
    assert not (shop.root / "target").exists()

    shop.dbt("compile", "--select", "m", "n").ok()
    monkeypatch.setenv("COVENANT_DBT", "no-such-dbt")
    assert places() == expected
    assert shop.reads("models/n.sql") == set()
    shop.write("models/m.sql", ASKING)
    assert "no-such-dbt" in shop.scan()["findings"][0]["message"]
