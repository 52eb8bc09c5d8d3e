"""The model graph, without dbt."""

import subprocess
import sys

import pytest

from dbt_covenant.markers import REF
from dbt_covenant.project.project import load_project
from project.configured import write_configured


def graph_of(scratch, **models):
    for name, sql in models.items():
        scratch.write(f"models/{name}.sql", sql)
    return load_project(scratch.root).graph


def names(queries):
    return [query.name for query in queries]


@pytest.fixture(scope="module")
def configured(module_scratch):
    return graph_of(write_configured(module_scratch))


def test_a_node_has_a_relation_on_each_target_that_the_profile_or_a_macro_names(configured):
    assert configured.relations(configured.find((REF, "dim"))) == {
        "dev": ("shop", "main_try", "x_dim_v2"),
        "prod": ("live", "analytics_marts", "dim_v2"),
        "ci": ("*", "pr_table", "x_dim_v2"),
    }


def test_a_node_that_a_target_switches_off_is_still_in_the_graph(configured):
    node = configured.find((REF, "only_live"))
    assert (configured.config(node).enabled, configured.config(node, "prod").enabled) == (False, True)
    assert [*configured.relations(node)] == ["prod"]


def test_a_name_leads_to_the_enabled_node(configured):
    assert configured.find((REF, "stg_orders")).path == "models/staging/stg_orders.sql"
    assert [configured.find((REF, name)) for name in ("off", "dim_v3", "unused")] == [None, None, None]


def test_the_arguments_of_a_test_are_read_in_each_spelling(scratch):
    tests = [
        {"accepted_values": {"arguments": {"values": [1]}, "config": {"where": "a"}}},
        {"accepted_values": {"values": [1], "where": "a", "name": "mine"}},
        {"test_name": "accepted_values", "values": [1], "config": {"where": "a"}},
    ]
    scratch.write("models/a.yml", {"models": [{"name": "a", "columns": [{"name": "id", "tests": tests}]}]})
    graph = graph_of(scratch, a="select 1", b="select 1")
    assert graph.properties(graph.find((REF, "a"))).tests == (
        ("accepted_values", "id", {"values": [1]}, {"where": "a"}),
    ) * len(tests)
    assert graph.properties(graph.find((REF, "b"))).file is None


def test_without_a_profile_a_custom_schema_is_an_ending(scratch):
    (scratch.root / "profiles.yml").write_text("")
    graph = graph_of(scratch, a="{{ config(schema='marts') }} select 1")
    assert graph.relations(graph.find((REF, "a"))) == {"default": ("*", "*_marts", "a")}


@pytest.mark.parametrize(
    ("output", "place"),
    [
        ({"type": "bigquery", "project": "p", "dataset": "d"}, ("p", "d")),
        ({"type": "postgres", "dbname": "p", "schema": "{{ env_var('NOT_SET') }}"}, ("p", "*")),
        ({"type": "duckdb", "path": "md:cloud?motherduck_token=a.b"}, ("cloud", "main")),
    ],
)
def test_each_adapter_has_its_own_words_for_the_place(scratch, output, place):
    scratch.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
    graph = graph_of(scratch, a="select 1")
    assert graph.relations(graph.find((REF, "a"))) == {"dev": (*place, "a")}


def test_what_only_dbt_knows_is_unknown_and_hides_no_other_key(scratch):
    scratch.write("models/a.yml", {"models": [{"name": "a", "config": {"tags": "{{ env_var('NOT_SET') }}"}}]})
    graph = graph_of(scratch, a="{{ config(alias=var('unset'), schema='s', tags=['t']) }} {{ metric('m') }}")
    config = graph.config(node := graph.find((REF, "a")))
    assert (config.unknown, config.schema, config.fault) == ({"alias", "tags"}, "s", "it needs `metric`")
    assert graph.relations(node) == {"dev": ("shop", "main_s", "*")}


def test_a_naming_macro_that_fails_leaves_only_its_own_part_unknown(scratch):
    scratch.write("macros/m.sql", "{% macro generate_schema_name(custom, node) %}{{ graph.nodes }}{% endmacro %}")
    graph = graph_of(scratch, a="select 1")
    assert graph.relations(graph.find((REF, "a"))) == {"dev": ("shop", "*", "a")}


def test_a_long_chain_and_a_cycle_are_walked_once(scratch):
    length = sys.getrecursionlimit() + 100
    graph = graph_of(scratch, **{f"m{n}": f"select * from {{{{ ref('m{(n + 1) % length}') }}}}" for n in range(length)})
    assert names(graph.models_behind((REF, "m0"))) == [f"m{n}" for n in range(length)]


def test_models_come_after_all_that_they_read(scratch):
    graph = graph_of(scratch, a="{{ ref('b') }} {{ ref('c') }}", b="{{ ref('d') }}", c="{{ ref('b') }}", d="select 1")
    assert names(graph.in_order(graph.queries)) == ["d", "b", "c", "a"]


def test_a_published_view_leads_to_the_model_behind_it(scratch):
    contract = {"contract": "orders", "version": "1.0.0", "owner": {"team": "a"}, "from": "ref('up')"}
    scratch.write("contracts/orders.yml", {**contract, "fields": [{"name": "id", "type": "int"}]})
    models = {"by_ref": "{{ ref('orders', v=1) }}", "by_name": "select 1 from published.orders"}
    graph = graph_of(scratch, up="select 1", elsewhere="select 1 from scratch.orders", **models)
    parents = {query.name: names(graph.parents(query)) for query in graph.queries}
    assert parents == {"by_ref": ["up"], "by_name": ["up"], "elsewhere": [], "up": []}
    assert graph.ref_names()["by_ref"] == {"orders"}
    assert graph.with_contracts([]).parents(graph.find_query((REF, "by_ref"))) == []


def test_the_names_in_refs_include_those_in_macros_and_vars(configured):
    assert configured.ref_names()["facts"] == {"stg_orders", "countries", "dim"}


def test_plain_models_need_neither_jinja_nor_sqlglot(scratch):
    graph_of(scratch, a="{{ config(schema='s', enabled=true, meta={'a': 1}) }} {{ ref('b') }}", b="select 1")
    code = """if True:
        import sys
        from dbt_covenant.project.project import load_project
        graph = load_project().graph
        nodes = map(graph.node_of, graph.in_order(graph.queries))
        print([graph.relations(node)["dev"].schema for node in nodes], {"jinja2", "sqlglot"} & {*sys.modules})
        """
    done = subprocess.run([sys.executable, "-c", code], cwd=scratch.root, capture_output=True, text=True)
    assert done.stdout == "['main', 'main_s'] set()\n", done.stderr
