"""The plan: what binding makes of a query, and that passes leave it as it is."""

import dataclasses

import pytest

from dbt_covenant.analysis.cache import pack, unpack
from dbt_covenant.sql import plan as operators
from dbt_covenant.sql.analyse import analyse
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.passes import reads
from dbt_covenant.sql.passes.formulas import Formulas, stored_column
from dbt_covenant.sql.traversal import walk_operators
from scan.test_reads import DIALECTS, QUERIES
from scan.warehouse import facts, find_table, plan


def shape(sql):
    """The operators from the top down, without those that only compute columns."""
    names = [type(node).__name__ for node in walk_operators(plan(sql).result)][1:]
    return " ".join(name for name in names if name != "Projection")


def formula(expression, rest=""):
    bound = plan(f"select {expression} as x from trips {rest}")
    formulas = Formulas(bound, lambda key, name: stored_column(name, key[1]), "x.sql", lambda _: Spot())
    return formulas.of_name(bound.result.heading, "x").print("duckdb")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select fare from trips where stops = 1", "Filter TableScan"),
        ("select gate from trips join legs using (trip_id)", "Join TableScan TableScan"),
        ("select cabin, sum(fare) from trips group by 1 having count(*) > 1", "Filter Aggregate TableScan"),
        ("select max(fare) from trips", "Aggregate TableScan"),
        ("select fare from trips group by all", "Aggregate TableScan"),
        ("select fare from trips qualify row_number() over () = 1", "Filter Window TableScan"),
        ("select sum(sum(fare)) over () from trips group by cabin", "Window Aggregate TableScan"),
        ("select distinct fare from trips order by 1 limit 2", "Limit Sort Distinct TableScan"),
        ("select distinct on (cabin) fare from trips order by stops", "Distinct Sort TableScan"),
        ("from legs except from legs", "SetOperation QueryBlock TableScan QueryBlock TableScan"),
        ("with a as (from legs), unused as (from trips) from a", "QueryBlock TableScan StepScan"),
        ("select fare from trips using sample 10%", "Opaque TableScan"),
    ],
)
def test_each_clause_is_an_operator(sql, expected):
    assert shape(sql) == expected


def test_a_join_keeps_its_kind_and_binds_each_side_to_its_own_columns():
    whole = plan("select 1 from trips a left join trips b on a.stops = b.stops")
    (join,) = (node for node in walk_operators(whole.result) if isinstance(node, operators.Join))
    (condition,) = join.conditions
    left, right = (operand.slot for operand in condition.operands)
    assert (join.kind, left in join.left.slots, right in join.right.slots) == ("left", True, True)


def test_a_column_a_share_of_it_and_a_count_of_it_differ():
    assert [formula(each) for each in ("fare", "fare / 100", "count(fare)")] == [
        "trips.fare",
        "trips.fare / 100",
        "COUNT(trips.fare)",
    ]


def test_layout_and_aliases_of_tables_are_no_part_of_the_operators():
    one = plan("select t.fare from trips t where t.stops > 1").result
    other = plan("SELECT (Fare)\n  FROM trips -- all\n WHERE trips.stops > 1").result
    assert one == other != plan("select fare from trips where stops > 2").result


def test_a_plan_cannot_be_changed_and_survives_the_cache():
    for dialect, sql in [*(("duckdb", each) for each in QUERIES), *(each[:2] for each in DIALECTS)]:
        bound = plan(sql, dialect)
        stored = pack(bound)
        first = analyse(bound, find_table, Spot)[0]
        # Only a value made of immutable parts has a hash.
        assert hash(bound) == hash(unpack(stored)), sql
        assert (bound, first) == (unpack(stored), analyse(unpack(stored), find_table, Spot)[0]), sql
    with pytest.raises(dataclasses.FrozenInstanceError):
        bound.steps = ()


def test_a_fault_of_our_own_is_not_blamed_on_the_sql(monkeypatch):
    monkeypatch.setattr(reads, "_CERTAINTY", None)
    with pytest.raises(TypeError):
        facts("select fare, fare from trips")
