"""Random inserts, updates, bad rows, repairs and rollbacks publish the same rows as a plain Python model of the gate.

COVENANT_GATE_ROUNDS and COVENANT_GATE_SEED make a longer run, or another one.
"""

import datetime as dt
import json
import os
from collections import Counter
from random import Random

import pytest
from plain_gate import STATUSES, Order, PlainGate, Producer
from shop import Shop
from warehouses import ENGINE, Warehouse

from dbt_covenant.contract.types import parse_type

pytestmark = pytest.mark.dbt

ROUNDS, SEED = int(os.environ.get("COVENANT_GATE_ROUNDS", "7")), int(os.environ.get("COVENANT_GATE_SEED", "21"))
START = dt.datetime(2026, 3, 1)
FIELDS = {
    "id": {"type": "int"},
    "status": {"type": "string", "enum": STATUSES, "transitions": {"pending": ["paid"], "paid": ["refunded"]}},
    "qty": {"type": "int", "min": 0},
    "loaded_at": {"type": "timestamp", "timezone": "UTC", "required": True},
    "code": {"type": "string", "unique": True},
    "buyer": {"type": "int", "immutable": True},
}
GATES = {
    "whole": ({"quarantine": {"max": 2}}, {"most_held": 2}),
    "strict": ({"increment": {"field": "loaded_at"}}, {"lookback": 0}),
    "lenient": (
        {"increment": {"field": "loaded_at", "lookback": "3h"}, "quarantine": {"max": "50%"}},
        {"lookback": 3, "most_held": 0.5},
    ),
}
# One operation for all gates, because each start of dbt costs more than the work.
OPERATE = """
{% macro operate(actions) %}
    {% for name, action in actions.items() %}
        {% set node = graph.nodes['model.shop.' ~ name ~ '_v1__candidate'] %}
        {% do covenant.run_state().update(home=covenant.node_relation(node)) %}
        {% do print(name ~ ' ' ~ covenant[action](covenant.open_gate(node)).done) %}
    {% endfor %}
{% endmacro %}
"""


def moment(hour):
    return None if hour is None else START + dt.timedelta(hours=hour)


def load(shop, producers):
    types = {name: ENGINE.type(parse_type(field["type"])) for name, field in FIELDS.items()}
    tables = {}
    for name, producer in producers.items():
        rows = (row._replace(hour=None if row.hour is None else str(moment(row.hour))) for row in producer.rows)
        tables[name] = Warehouse.select([dict(zip(types, row, strict=True)) for row in rows], types)
    shop.load(**tables)


def read_orders(shop, relation, condition="1 = 1"):
    rows = (Order(*row) for row in shop.query(f"select {', '.join(FIELDS)} from {relation} where {condition}"))
    return [row._replace(hour=row.hour and (row.hour - START) // dt.timedelta(hours=1)) for row in rows]


def assert_agreement(shop, gates):
    for name, gate in gates.items():
        assert Counter(read_orders(shop, f"main_published.{name}")) == Counter(gate.accepted), name
        rejects = read_orders(shop, f"main_covenant.{name}_v1__rejects", "covenant_resolved_at is null")
        assert set(rejects) == gate.open_rejects, name


def operate(shop, gates, random):
    """Resumes the gates that are shut, or most of them, and rolls some others back. Returns how many it rolled back."""
    resumed = [name for name, gate in gates.items() if gate.is_shut and random.random() < 0.7]
    undone = {name: gate.roll_back() for name, gate in gates.items() if random.random() < 0.25 and name not in resumed}
    for name in resumed:
        gates[name].is_shut = False
    if actions := dict.fromkeys(resumed, "resume_gate") | dict.fromkeys(undone, "roll_back_gate"):
        output = shop.dbt("run-operation", "operate", "--args", json.dumps({"actions": actions})).ok().output
        assert [name for name in actions if f"{name} {undone.get(name, True)}" not in output] == []
        assert_agreement(shop, gates)
    return sum(undone.values())


def judge(verdicts, name):
    outcome = {"failed": "refused", "warned": "shut"}.get(verdicts[f"{name}_v1_gate"]["outcome"])
    is_holding = verdicts.get(f"{name}_v1_quarantine", {}).get("outcome") == "warned"
    return outcome or ("held" if is_holding else "published")


def test_the_gate_publishes_what_its_model_does(tmp_path):
    shop, random, seen = Shop(tmp_path), Random(SEED), Counter()
    gates = {name: PlainGate(**settings) for name, (_, settings) in GATES.items()}
    producers = {name: Producer(random) for name in GATES}
    for name, (keys, _) in GATES.items():
        shop.contract(name, FIELDS, publish="gated", grain=["id"], **keys)
    shop.write("macros/operate.sql", OPERATE)
    shop.write("dbt_project.yml", shop.read("dbt_project.yml") + f"\nvars: {{contracts_now: '{moment(1000)}'}}\n")
    load(shop, producers)
    shop.generate()

    for number in range(ROUNDS):
        run = shop.dbt("run", "--select", "*__candidate", "*__accepted") if number else shop.dbt("build").ok()
        expected = {name: gate.build(producers[name].rows) for name, gate in gates.items()}
        assert {name: judge(run.verdicts, name) for name in gates} == expected, run.output
        assert_agreement(shop, gates)
        seen.update(expected.values())
        seen["rolled back"] += operate(shop, gates, random) if number else 0
        for producer in producers.values():
            producer.edit()
        load(shop, producers)

    assert set(+seen) == {"published", "held", "refused", "shut", "rolled back"}, seen
    assert [name for name in shop.tables_in("main_covenant") if "_v1__" not in name] == []
