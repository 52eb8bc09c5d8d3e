"""What `increment`, `quarantine`, `stamp`, `transitions`, `immutable` and `migration.parity` need beside them."""

import datetime as dt

import pytest
import yaml

from change.repo import edited
from dbt_covenant.contract.settings import Settings
from dbt_covenant.formats.reader import read_contracts
from dbt_covenant.rules.lint import LintContext, run_lint_rules

GATED = yaml.safe_load("""
contract: trips
version: 1.0.0
owner: fleet
from: ref('stg')
publish: gated
grain: [id]
fields:
  - {name: id, type: int}
  - {name: step, type: int, enum: [1, 2, 3]}
  - {name: seen_at, type: timestamp, timezone: UTC, required: true}
""")
STEPS, FIXED = {"fields.step.transitions": {1: [2]}}, {"fields.step.immutable": True}
INCREMENT, PARITY = {"increment": {"field": "seen_at", "lookback": 0}}, {"migration.parity": True}
EVERY = STEPS | FIXED | INCREMENT | {"quarantine": "1%", "stamp": "made_by"}
NEXT = PARITY | {"version": "2.0.0", "status": "candidate"}
PAYLOAD = {"kind": "event", "from": None, "publish": None}
NEEDS = "missing-prerequisite"


def write(edits):
    return yaml.safe_dump(edited(GATED, edits))


def lint(*edits):
    """Each finding, with the key on the line that it points at."""
    texts = {f"{number}.yml": write(each) for number, each in enumerate(edits)}
    read = [read_contracts(name, text.encode()) for name, text in texts.items()]
    contracts = [contract for found, _ in read for contract in found]
    findings = [fault for _, faults in read for fault in faults]
    findings += run_lint_rules(LintContext(contracts, Settings(), dt.date(2030, 6, 1)))
    return [
        (each, texts[each.place.file].splitlines()[each.place.line - 1].strip(" -").split(":")[0]) for each in findings
    ]


@pytest.mark.parametrize(
    ("edits", "rule", "key", "advice"),
    [
        ([INCREMENT | {"grain": None}], NEEDS, "increment", "Add `grain`"),
        ([INCREMENT | {"fields.seen_at.required": None}], NEEDS, "field", "Add `required: true` to `seen_at`"),
        ([INCREMENT | {"fields.seen_at.severity": "warning"}], NEEDS, "field", "Remove `severity`"),
        ([{"increment": "seen"}], "invalid-contract", "increment", "`seen_at`"),
        ([{"increment": "id"}], "invalid-contract", "increment", "needs a date or a timestamp"),
        ([{"quarantine": 5, "publish": None}], NEEDS, "quarantine", "Add `publish: gated`"),
        ([{"quarantine": 5, "publish": None, "from": "ref('trips')"}], NEEDS, "quarantine", "name in `model`"),
        ([STEPS | {"publish": "view"}], NEEDS, "transitions", "Set `publish: gated`"),
        ([FIXED | {"publish": "in_place"}], NEEDS, "immutable", "Set `publish: gated`"),
        ([STEPS | {"grain": None}], NEEDS, "transitions", "Add `grain`"),
        ([FIXED | {"grain": None}], NEEDS, "immutable", "Add `grain`"),
        ([STEPS | {"fields.step.enum": None}], NEEDS, "transitions", "Add `enum`"),
        ([{"fields.step.transitions": {7: [1], 1: [8]}}], NEEDS, "transitions", "names 7, 8, which its enum lacks"),
        ([{"fields.step.transitions": {"one": [2]}}], "invalid-contract", "one", "in `transitions` is not a value"),
        ([{"fields.step.transitions": {1: ["two"]}}], "invalid-contract", "two", "in `transitions` is not a value"),
        ([{"fields.step.transitions": {"01": [2], "1": [3]}}], "invalid-contract", "'1'", "is repeated"),
        ([{"stamp": "STEP"}], "name-collision", "stamp", "another name"),
        ([{"stamp": "Covenant_version"}], "name-collision", "stamp", "another name"),
        ([{"stamp": "Secret", "prohibited": ["secret"]}], "prohibited-field", "stamp", "another name"),
        ([{"stamp": "made_by", "publish": "in_place"}], NEEDS, "stamp", "`publish: view`"),
        ([PARITY], NEEDS, "parity", "1.0.0 is the first"),
        ([{"grain": None}, NEXT], NEEDS, "parity", "1.0.0 has no grain"),
        ([{"grain": None}, NEXT | {"grain": None}], NEEDS, "parity", "the same `grain`"),
        ([{}, NEXT | {"grain": ["id", "step"]}], NEEDS, "parity", "2.0.0 has the grain [id, step]"),
        ([{}, NEXT | {"fields.id.name": "trip_id", "grain": ["trip_id"]}], NEEDS, "parity", "the same `grain`"),
        ([{"status": "draft"}, NEXT], NEEDS, "parity", "1.0.0 is not built"),
        ([PAYLOAD | INCREMENT], NEEDS, "increment", "Add `from`"),
        ([PAYLOAD | {"quarantine": 5}], NEEDS, "quarantine", "Add `from`"),
        ([PAYLOAD | {"stamp": "made_by"}], NEEDS, "stamp", "Add `from`"),
        ([PAYLOAD | STEPS], NEEDS, "transitions", "Add `from`"),
        ([PAYLOAD | FIXED], NEEDS, "immutable", "Add `from`"),
        ([PAYLOAD, PAYLOAD | NEXT], NEEDS, "parity", "Add `from`"),
    ],
)
def test_a_key_that_makes_no_sense_is_one_error_that_says_what_to_add(edits, rule, key, advice):
    [(finding, at)] = lint(*edits)
    assert (finding.rule, finding.severity, at) == (rule, "error", key)
    assert advice in f"{finding.message} {finding.help}"


@pytest.mark.parametrize(
    "edits",
    [
        [EVERY],
        [EVERY | {"status": "draft"}],
        [EVERY | {"status": "retired", "grain": None}],
        [INCREMENT | {"publish": "view", "stamp": "made_by"}],
        [INCREMENT | {"publish": "in_place"}],
        [INCREMENT | {"fields.seen_at.required": None, "grain": ["id", "seen_at"]}],
        [{"quarantine": 5, "grain": None}],
        [{"fields.step.immutable": False, "publish": "view"}],
        [{"stamp": "made_by", "consumers": [{"name": "audit", "reads": ["MADE_BY"]}]}],
        [{"grain": ["id", "step"]}, NEXT | {"grain": ["step", "id"]}],
    ],
)
def test_a_key_with_all_that_it_needs_is_silent(edits):
    assert lint(*edits) == []


@pytest.mark.parametrize("earlier", [[{"status": "retired"}], []], ids=["retired", "deleted"])
def test_parity_does_not_block_the_end_of_the_old_major(earlier):
    [(finding, _)] = lint(*earlier, NEXT | {"status": "active"})
    assert (finding.rule, finding.severity) == ("not-enforced", "warning")


def test_nothing_tests_that_a_consumer_handles_the_stamp():
    [(finding, _)] = lint({"stamp": "made_by", "consumers": [{"name": "audit", "handles": {"made_by": ["1.0.0"]}}]})
    assert (finding.rule, finding.severity) == ("not-enforced", "warning")


def test_two_spellings_of_the_steps_are_equal():
    spellings = ({1: [2, 3], 2: [3]}, {"02": "3", "+1": ["3", "2", "1", "2"], 3: []})
    one, other = (read_contracts("a.yml", write({"fields.step.transitions": each}).encode()) for each in spellings)
    assert one == other
    assert one[0][0].field("step").transitions == {"1": (2, 3), "2": (3,)}
