import datetime as dt

import pytest
import yaml

from dbt_covenant.contract.settings import read_settings
from dbt_covenant.formats.reader import read_contracts
from dbt_covenant.rules.lint import LintContext, run_lint_rules

BASE = yaml.safe_load("{contract: trips, version: 1, owner: fleet, from: ref('stg'), fields: [{name: id, type: int}]}")


def findings(*changes, settings="", **options):
    """Lint one contract for each change, which is the inside of a YAML mapping."""
    contracts = []
    for number, change in enumerate(changes):
        text = yaml.safe_dump(BASE | yaml.safe_load(f"{{{change}}}"))
        read, faults = read_contracts(f"{number}.yml", text.encode())
        assert faults == []
        contracts += read
    settings, _ = read_settings("covenant.yml", settings.encode())
    return run_lint_rules(LintContext(contracts, settings, dt.date(2030, 6, 1), **options))


def fired(*changes, **options):
    return [f.rule + "?" * (f.severity == "warning") for f in findings(*changes, **options)]


def field(keys):
    return f"fields: [{{{keys}}}]"


BANNED = "prohibited: [Secret], "
IN_PLACE = "publish: in_place, "
NEXT = IN_PLACE + "version: 2, status: candidate, "
LINK = field("name: id, type: int, references: riders.id")


# The rule (with ? for a warning), contracts on which it fires, and a near miss.
@pytest.mark.parametrize(
    ("rule", "fires", "silent"),
    [
        ("prohibited-field", [BANNED + field("name: SECRET, type: int")], [BANNED + field("name: secrets, type: int")]),
        ("prohibited-field", ["prohibited: email, " + field("name: email, type: string")], ["prohibited: email"]),
        (
            "prohibited-field",
            [BANNED + field("name: a, type: 'map<int, array<struct<secret int>>>'")],
            [BANNED + field("name: a, type: 'array<struct<b int>>'")],
        ),
        (
            "prohibited-field",
            [BANNED + field("name: a, type: string, from: 'md5(t.\"Secret\")'")],
            [BANNED + field("name: a, type: string, from: \"secret(b) || 'secret'\"")],
        ),
        ("unit-missing", [field("name: fee, type: int")], [field("name: fee, type: int, unit: cents")]),
        (
            "unit-missing",
            [field("name: a, type: 'array<struct<fee int>>'")],
            [field("name: a, type: 'array<struct<fee int>>', members: {fee: {unit: EUR}}")],
        ),
        (
            "unclassified-personal?",
            [field("name: a, type: 'struct<phone string>'")],
            [field("name: a, type: 'struct<phone string>', classification: none")],
        ),
        ("name-collision", ["", "version: 1.1"], ["", "version: 2, status: candidate"]),
        ("name-collision", ["", "contract: b, model: Trips"], ["", "contract: b, model: trips, status: draft"]),
        ("name-collision", ["", "contract: trips_v1"], ["", "contract: trips_v2"]),
        (
            "name-collision",
            [IN_PLACE, NEXT + field("name: id, type: string")],
            [IN_PLACE, NEXT + field("name: id, type: bigint")],
        ),
        (
            "name-collision",
            [IN_PLACE + field("name: id, type: int, unit: cents"), NEXT + field("name: ID, type: int, unit: euros")],
            [IN_PLACE + field("name: id, type: int, unit: cents"), NEXT + field("name: id, type: int")],
        ),
        (
            "name-collision",
            [IN_PLACE, NEXT + field("name: id, type: date")],
            [IN_PLACE, NEXT + "from: ref('next'), " + field("name: id, type: date")],
        ),
        ("lifecycle", ["", "version: 2"], ["status: deprecated, sunset: 2031-01-01", "version: 2"]),
        ("lifecycle", ["status: deprecated"], ["status: retired"]),
        ("lifecycle", ["sunset: 2031-01-01"], ["status: retired, sunset: 2020-01-01"]),
        ("lifecycle?", ["status: deprecated, sunset: 2030-05-31"], ["status: deprecated, sunset: 2030-06-01"]),
        (
            "lifecycle?",
            [field("name: a, type: int, deprecated: 2030-05-31")],
            [field("name: a, type: int, deprecated: 2030-06-01")],
        ),
        (
            "compatibility-none",
            ["kind: event, policy: {compatibility: none}"],
            ["kind: event, policy: {compatibility: none}, status: draft"],
        ),
        (
            "unknown-field",
            ["consumers: [{name: c, reads: [gone], handles: {gone: [1]}}]"],
            ["consumers: [{name: c, reads: [ID], handles: {id: [1]}}]"],
        ),
        ("unknown-reference", [LINK], [LINK, "contract: riders"]),
        ("unknown-reference", [LINK, "contract: riders, " + field("name: b, type: int")], [LINK, "contract: riders"]),
        ("not-enforced?", [LINK, "contract: riders, status: draft"], [LINK, "contract: riders, status: observed"]),
        (
            "not-enforced?",
            [IN_PLACE + field("name: a, type: int, default: 0")],
            [field("name: a, type: int, default: 0")],
        ),
        (
            "not-enforced",
            [IN_PLACE + field("name: a, type: int, from: b")],
            [IN_PLACE + field("name: a, type: int, from: a")],
        ),
        (
            "not-enforced?",
            [field("name: a, type: smallint, max: 32768")],
            [field("name: a, type: smallint, max: 32767")],
        ),
        ("not-enforced?", ["kind: api, from: null, volume: {min: 1}"], ["kind: api, volume: {min: 1}"]),
        ("not-enforced?", ["policy: {compatibility: full}"], ["kind: api, policy: {compatibility: full}"]),
    ],
)
def test_rule_and_near_miss(rule, fires, silent):
    assert fired(*fires) == [rule]
    assert fired(*silent) == []


def named(names, type):
    return [name for name in names.split() if fired(field(f"name: {name}, type: {type}"))]


def test_names_of_money_and_durations():
    measured = """amount total order_total total_cents unitPrice amount_paid tax_total fees price_per_unit latency_ms
        days_since_order wait_time duration revenue_usd"""
    others = """order_id price_id total_count rate tax_rate tax_year cost_center orders_total row_total total_orders
        hour day_of_week orders_per_day dep_time num_fees coffee is_paid items status"""
    assert named(f"{measured} {others}", "int") == measured.split()
    assert named(measured, "string") == []


def test_names_of_personal_data():
    personal = "email customerEmail email_address phone_number last_name date_of_birth ip_address address_line_1"
    others = "email_domain email_count has_email product_name zip tip headphone phone_type"
    assert named(f"{personal} {others}", "string") == personal.split()


def test_the_project_prohibits_for_every_contract():
    (finding,) = findings("", settings="\nprohibited: [ID]")
    assert finding.message == "trips has the field `id`, which is prohibited at covenant.yml:2:14"


def test_examples():
    change = BANNED + "examples: a.csv"
    assert fired(change, examples={"a.csv": {"id", "SECRET"}}) == ["prohibited-field"]
    assert fired(change, examples={"a.csv": None}) == ["missing-file"]
    assert fired(change, examples={"a.csv": {"id"}}) == []


def test_a_model_of_the_published_name():
    models = {"trips": "models/trips.sql"}
    (finding,) = findings("", models=models)
    assert (finding.rule, "models/trips.sql" in finding.message) == ("name-collision", True)
    assert fired("from: ref('trips')", models=models) == []
    assert fired("model: rides", models=models) == []


def test_a_reference_to_an_unreadable_contract_is_no_second_fault():
    assert fired(LINK, unreadable={"riders"}) == []
