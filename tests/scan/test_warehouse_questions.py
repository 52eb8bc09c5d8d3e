"""Jinja that asks the warehouse, or replaces dbt's own functions, rendered without dbt."""

import pytest

from dbt_covenant.consumers.texts import Texts
from dbt_covenant.project.files import DiskFiles
from dbt_covenant.project.project import Project
from dbt_covenant.sql.schema import Schema
from scan.shop import MAPPING, ORDERS

FX = "{{ source('raw', 'fx') }}"
UNKNOWN_COLUMNS = Schema()
MACROS = """
{% macro pad(relation, wanted) %}
  {%- set have = adapter.get_columns_in_relation(relation) | map(attribute='name') | map('lower') | list -%}
  {%- for name in wanted %}{{ name if name in have else 'null' }} as {{ name }}{{ ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{% macro all_but(relation, left_out) %}
  {%- for column in adapter.get_columns_in_relation(relation) if column.name not in left_out -%}
    {{ column.name }}{{ ', ' if not loop.last }}
  {%- endfor -%}
{% endmacro %}

{% macro values_of(relation, column) %}
  {% if not execute %}{{ return([]) }}{% endif %}
  {% do shop._insist_on_relation(relation) %}
  {% call statement('seen', fetch_result=true) %}select distinct {{ column }} from {{ relation }}{% endcall %}
  {{ return(load_result('seen')['data'] | map('first') | list) }}
{% endmacro %}

{% macro _insist_on_relation(given) %}
  {% if given is not mapping or given.get('metadata', {}).get('type') != 'Relation' %}
    {{ exceptions.raise_compiler_error('no relation') }}
  {% endif %}
{% endmacro %}

{% macro spread(column, values) %}
  {%- for value in values %}count(case when {{ column }} = '{{ value }}' then 1 end) as n_{{ value }}
  {{- ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{% macro one_value(sql) %}{{ return(run_query(sql).columns[0].values()[0]) }}{% endmacro %}
"""


@pytest.fixture
def shop(shop):
    shop.write("macros/all.sql", MACROS)
    return shop


def render(shop, sql, columns=UNKNOWN_COLUMNS):
    shop.write("models/m.sql", sql)
    graph = Project(shop.root, DiskFiles(shop.root)).graph
    model = next(query for query in graph.queries if query.name == "m")
    rendered = Texts(graph).render_query(model, lambda table: columns)
    assert rendered.failure is None
    return [(" ".join(text.sql.split()), text.is_guess, text.has_stand_ins) for text in rendered.texts]


@pytest.mark.parametrize(
    ("columns", "fields"),
    [
        ("{{ 'status' if load_relation(source('raw', 'fx')) else 'total' }}", "status total"),
        ("{{ 'status' if adapter.get_relation('db', 'raw', 'fx') is none else 'total' }}", "status total"),
        ("{{ 'status' if adapter.get_relation(this.database, this.schema, this.name) else 'total' }}", "status total"),
        ("{{ 'status' if this.name == 'm' else 'total' }}", "status"),
        ("{{ 'status' if flags.FULL_REFRESH else 'total' }}", "status total"),
        ("{{ 'status' if one_value('select count(*) from t') > 5 else 'total' }}", "status total"),
        ("{{ 'status' if one_value('select mode from t') == 'on' else 'total' }}", "status total"),
        ("{{ 'status' if ref('orders') == ref('orders') else 'total' }}", "status"),
        ("{{ 'status' if ref('orders') in [ref('stg_orders')] else 'total' }}", "total"),
        ("{{ {ref('orders'): 'status'}[ref('orders')] }}", "status"),
        ("{{ pad(ref('orders'), ['total', 'secret']) }}", "total"),
        ("{{ all_but(ref('orders'), ['STATUS']) }}", "order_id total"),
        ("total > {{ one_value('select max(order_id) from ' ~ ref('orders')) }}", "order_id total"),
        ("{% for n in range(one_value('select count(*) from t')) %} total + {% endfor %} 1", "total"),
        (
            "{{ 'status' if adapter.execute('select count(*) from t', fetch=true)[1][0][0] else 'total' }}",
            "status total",
        ),
        ("{{ get_columns_in_query('select * from ' ~ ref('orders'))[0] }}", "order_id"),
        ("{{ dbt.get_columns_in_query('select 1 as total') | join }}", "total"),
        ("{{ 'status' if adapter.get_missing_columns(ref('orders'), ref('orders')) else 'total' }}", "total"),
        ("{{ 'status' if adapter.get_missing_columns(ref('orders'), this) else 'total' }}", "status total"),
        ("{{ context['all' ~ '_but'](ref('orders'), ['status', 'total']) }}", "order_id"),
    ],
)
def test_each_answer_is_checked(shop, columns, fields):
    shop.write("models/m.sql", f"select {columns} from {ORDERS}")
    assert (shop.reads("models/m.sql"), shop.found()) == (set(fields.split()), [])


def test_the_likeliest_build_is_first_and_made_up_parts_are_flagged(shop):
    padded = "select {{ pad(source('raw', 'fx'), ['a', 'b']) }}"
    assert render(shop, padded) == [("select a as a, b as b", False, True), ("select null as a, null as b", True, True)]
    assert render(shop, padded, Schema(("a",), ())) == [("select a as a, null as b", False, False)]
    assert render(shop, "select {{ 1 if load_relation(ref('orders')) else 2 }}") == [
        ("select 1", False, False),
        ("select 2", True, False),
    ]
    assert [flag for _, _, flag in render(shop, "{{ dbt.date_spine('day', 'a', 'b') }}")] == [True]


def test_a_value_from_another_query_is_another_value(shop):
    one, same, other = (
        render(shop, f"select {{{{ one_value('{query} from t') }}}}")
        for query in ("select max(a)", "SELECT   max(a)", "select min(a)")
    )
    assert one == same != other


def test_a_date_from_a_query_can_be_shifted(shop):
    day = "(one_value('select max(day) from t') - modules.datetime.timedelta(days={})).strftime('%F')"
    one, same, other = (render(shop, "select '{{ " + day.format(days) + " }}'") for days in (1, 1, 2))
    assert one == same != other


def test_columns_that_are_not_known_stay_open(shop):
    shop.write("models/wide.sql", f"select {{{{ all_but(source('raw', 'fx'), ['day']) }}}} from {FX}")
    shop.write("models/m.sql", f"select rate from {ORDERS} cross join {{{{ ref('wide') }}}}")
    assert shop.found() == ["ambiguous-column rate"]


def test_an_enum_stands_in_for_a_columns_values(shop):
    spread = "{{ spread('status', values_of(ref('orders'), 'status')) }}"
    shop.write("models/wide.sql", f"select {spread} from {ORDERS}")
    shop.write("models/m.sql", f"select n_paid, n_lost from {ORDERS} cross join {{{{ ref('wide') }}}}")
    assert shop.found() == ["undeclared-column n_lost"]


def test_values_that_are_not_known_may_be_compared_but_may_not_name_a_column(shop):
    values = "values_of(source('raw', 'fx'), 'code')"
    shop.write("models/m.sql", f"select {{{{ spread('status', {values}) }}}} from {ORDERS}")
    assert shop.found() == []
    shop.write("models/m.sql", f"select {{{{ {values} | join(', ') }}}} from {ORDERS}")
    assert shop.found() == ["not-analysed"]


def test_a_query_in_jinja_reads_columns_too(shop):
    shop.write("models/m.sql", "select 1\n\n{% do values_of(ref('orders'), 'secret') %}")
    assert [(f["rule"], f["line"]) for f in shop.scan("--no-dbt")["findings"]] == [("undeclared-column", 3)]


@pytest.mark.parametrize(
    "sql",
    [
        f"select orders.secret from {FX} a join{ORDERS}on true",
        "{% set t = ref('orders') %}select secret from {{- t -}} where true",
        "{% macro o() %}from{{ ref('orders') }}o{% endmacro %}select o.secret {{ o() }}",
        "select secret from {{ api.Relation.create(schema=ref('orders').schema, identifier='orders') }}",
        "select secret from {{ ref('orders').replace_path(database='prod').include(database=false) }}",
    ],
)
def test_a_relation_names_its_table_wherever_it_stands(shop, sql):
    shop.write("models/m.sql", sql)
    assert shop.found() == ["undeclared-column secret"]


@pytest.mark.parametrize(
    ("macro", "sql"),
    [
        ("ref(name) %}{{ return(builtins.ref(name | replace('old_', ''))) }}", "{{ ref('old_orders') }}"),
        ("ref(name) %}{{ selected_resources | list }}", ORDERS),
        ("source(a, b, zone=1) %}{{ builtins.source(a, b) }}", ORDERS + ", {{ source('raw', 'fx', zone=2) }} fx"),
        ("config(tier) %}{{ builtins.config(tags=[tier]) }}", ORDERS + "{{ config('gold') }}"),
        ("is_incremental() %}{{ return(true) }}", "{{ ref('orders') if is_incremental() else 'other' }}"),
    ],
)
def test_a_project_may_replace_dbts_functions(shop, macro, sql):
    shop.contract(consumers=None)
    shop.write("models/m.sql", f"select orders.secret from {sql}")
    # What is cached now must not count once the macro is there.
    shop.found()
    shop.write("macros/own.sql", f"{{% macro {macro}{{% endmacro %}}")
    assert set(shop.found()) - {"unregistered-consumer"} == {"undeclared-column secret"}


def test_a_table_that_is_only_looked_up_is_in_reach(shop):
    shop.contract(consumers=None)
    shop.write("models/m.sql", "select secret from {{ adapter.get_relation(this.database, this.schema, 'orders') }}")
    assert "undeclared-column secret" in shop.found()


def test_the_graph_lists_the_projects_models_as_they_now_are(shop):
    shop.write("models/reader.sql", f"select total from {ORDERS}")
    branches = "graph.nodes.values() if node.name.startswith('part_') and 'old' not in node.tags"
    table = "{{ adapter.get_relation(node.database, node.schema, node.alias) }}"
    shop.write(
        "models/m.sql", f"select 1 {{% for node in {branches} %}}, (select {MAPPING} from {table}){{% endfor %}}"
    )
    assert shop.found() == []
    shop.write("models/part_a.sql", f"select status from {ORDERS}")
    assert shop.found() == ["unbranched-enum status held"]
    shop.write("models/parts.yml", {"models": [{"name": "part_a", "config": {"tags": ["old"]}}]})
    assert shop.found() == []


def test_a_loop_over_the_sources_follows_their_yaml(shop):
    loop = "{% for each in graph.sources.values() if each.source_name == 'extra' %}, {{ each.name }}{% endfor %}"
    shop.write("models/m.sql", f"select 1 {loop} from {ORDERS}")
    for table, found in (("total", []), ("secret", ["undeclared-column secret"])):
        shop.write("models/extra.yml", {"sources": [{"name": "extra", "tables": [{"name": table}]}]})
        assert shop.found() == found


def test_a_table_has_no_incremental_side(shop):
    shop.write("models/m.sql", f"select total from {ORDERS} {{% if is_incremental() %}} where secret {{% endif %}}")
    for materialized, found in (("table", []), ("incremental", ["undeclared-column secret"]), ("table", [])):
        shop.write("models/m.yml", {"models": [{"name": "m", "config": {"materialized": materialized}}]})
        assert shop.found() == found


@pytest.mark.parametrize(("table", "found"), [("stg_other", []), ("orders", ["not-analysed"])])
def test_a_computed_ref_is_in_reach_only_if_it_leads_to_a_contract(shop, table, found):
    shop.contract(consumers=None)
    shop.write("models/stg_other.sql", "select 1 as a")
    asking = "{% if execute %}{{ selected_resources | list }}{% endif %}"
    shop.write("models/m.sql", f"{{% set name = '{table}' %}}select a from {{{{ ref(name) }}}} {asking}")
    assert shop.found() == found


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        (f"select {MAPPING} total {ORDERS} from", "near `"),
        ("select {{ [] | first + 1 }}", "without dbt"),
        ("select {{ 1 + 'a' }}", "without dbt"),
        ("select {{ missing() }}", "`missing` is no variable, macro or installed package"),
        ("select {{ values_of('text', 'a') }}", "no relation (in the macro `_insist_on_relation`)"),
        ("select {{ dbt_utils.pivot('a', []) }}", "dbt_utils is not installed"),
        ("select 1 a {{ var('unset') }}", "near `<parameter>`"),
    ],
)
def test_a_message_shows_nothing_of_our_insides(shop, sql, says):
    shop.write("models/m.sql", sql)
    (message,) = [finding["message"] for finding in shop.scan("--no-dbt")["findings"]]
    assert says in message
    assert "__" not in message and "Error" not in message
