"""Each check says which fields it reads, and which rows its verdict depends on."""

import pytest

from dbt_covenant.checks.build import build_checks
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.formats.reader import read_contracts

CONTRACTS = """
contract: trips
version: 1
owner: fleet
from: source('fleet', 'trips')
publish: in_place
grain: [trip_id, leg]
prohibited: [email]
fields:
  - {name: trip_id, type: bigint}
  - {name: leg, type: int}
  - {name: ticket, type: string, unique: true, max_null_rate: 5%}
  - {name: follows, type: string, references: trips.ticket}
  - {name: rider_id, type: bigint, references: riders.rider_id}
  - {name: state, type: string, enum: [fare, lost]}
  - {name: phase, type: string, deprecated: {sunset: 2099-01-01, replaced_by: state, parity: true}}
  - {name: fare, type: int, drift: {median_within: 50%}}
  - {name: stops, type: "array<struct<leg int>>", members: {leg: {min: 1}}}
  - {name: ended_at, type: timestamp, not_future: true}
  - {name: loaded_at, type: timestamp}
rules:
  - {name: paid, assert: FARE > 0, where: '"leg" = 1'}
  - {name: named_in_text, assert: "state <> 'fare'"}
freshness: {field: loaded_at, by: "06:00", max_age: 2h, lag: {since: ended_at, p95: 15m, window: 1d}}
volume: {field: ended_at, within: 40%}
consumers: [{name: billing, handles: {state: [lost]}}]
---
{contract: riders, version: 1, owner: fleet, from: "ref('r')", fields: {rider_id: {type: bigint}}}
"""


def scopes(text):
    (trips, riders), faults = read_contracts("a.yml", text.encode())
    assert faults == []
    checks = build_checks(trips, ENGINES["duckdb"], {"riders": riders})
    return {check.name.removeprefix("trips_v1_"): (check.scope, *check.fields) for check in checks}


def test_every_check_has_its_scope_and_fields():
    assert scopes(CONTRACTS) == {
        "types": ("table",),
        "prohibited": ("table",),
        "trip_id_required": ("row", "trip_id"),
        "leg_required": ("row", "leg"),
        "grain": ("key", "trip_id", "leg"),
        "ticket_unique": ("key", "ticket"),
        "ticket_null_rate": ("table", "ticket"),
        "follows_references": ("key", "follows", "ticket"),
        "rider_id_references": ("row", "rider_id"),
        "state_enum": ("row", "state"),
        "state_handles_billing": ("row", "state"),
        "phase_parity": ("row", "phase", "state"),
        "fare_drift": ("window", "fare", "ended_at"),
        "stops_leg_range": ("row", "stops"),
        "ended_at_not_future": ("row", "ended_at"),
        "rule_paid": ("row", "leg", "fare"),
        "rule_named_in_text": ("row", "state"),
        "volume": ("window", "ended_at"),
        "freshness_deadline": ("window", "loaded_at"),
        "freshness_on_time": ("window", "loaded_at"),
        "freshness_age": ("table", "loaded_at"),
        "freshness_lag": ("window", "loaded_at", "ended_at"),
    }


@pytest.mark.parametrize(
    ("left_out", "name", "expected"),
    [
        ("field: ended_at, ", "volume", ("table",)),
        ("field: ended_at, ", "fare_drift", ("table", "fare")),
        (", window: 1d", "freshness_lag", ("table", "loaded_at", "ended_at")),
    ],
)
def test_a_measure_without_a_span_of_time_needs_the_whole_table(left_out, name, expected):
    assert scopes(CONTRACTS.replace(left_out, ""))[name] == expected
