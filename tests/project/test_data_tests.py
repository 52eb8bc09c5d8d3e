import pytest

from dbt_covenant.markers import REF
from dbt_covenant.project.project import load_project


@pytest.mark.parametrize(
    ("shared", "own", "expected"),
    [
        ({}, {}, "blocks"),
        ({}, {"severity": "ERROR", "error_if": "> 0", "limit": 10, "warn_if": "> 5"}, "blocks"),
        ({}, {"severity": "warn"}, "warns"),
        ({}, {"error_if": ">10"}, "warns"),
        ({}, {"error_if": ">10", "warn_if": ">5"}, "tolerates"),
        ({}, {"where": "id > 0"}, "tolerates"),
        ({}, {"limit": 0}, "tolerates"),
        ({}, {"fail_calc": "count(*) / 100"}, "tolerates"),
        ({}, {"severity": "{{ env_var('COVENANT_UNSET') }}"}, "warns"),
        ({}, {"severity": "{{ var('level', 'error') }}"}, "blocks"),
        ({"+severity": "warn"}, {}, "warns"),
        ({"+severity": "warn"}, {"severity": "error"}, "blocks"),
        ({"+where": "id > 0"}, {"where": None}, "tolerates"),
        ({"shop": {"yaml": {"+enabled": False}}}, {}, "tolerates"),
        ({"shop": {"sql": {"+enabled": False}}, "other": {"+severity": "warn"}}, {}, "blocks"),
        ({"shop": {"yaml": {"mine": {"severity": "warn"}}}}, {}, "warns"),
    ],
)
@pytest.mark.parametrize("section", ["tests", "data_tests"])
def test_what_one_bad_row_leads_to(scratch, section, shared, own, expected):
    scratch.write("dbt_project.yml", {"name": "shop", "profile": "shop", section: shared})
    scratch.write("models/sql/a.sql", "select 1 as id")
    column = {"name": "id", "data_tests": [{"unique": {"name": "mine", "config": own}}]}
    scratch.write("models/yaml/a.yml", {"models": [{"name": "a", "columns": [column]}]})
    graph = load_project(scratch.root).graph
    [test] = graph.properties(graph.find((REF, "a"))).tests
    assert (test.strictness, test.blocks) == (expected, expected == "blocks")
