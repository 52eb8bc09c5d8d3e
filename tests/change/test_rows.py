"""`rows-changed` and `promise-at-risk`: what each says, whom it names, and how a changelog accepts it."""
# ruff: noqa: E501

import pytest

from change.repo import SOURCE

MODEL = "models/stg_payments.sql"
LINES, PAYERS = "{{ source('raw', 'lines') }}", "{{ source('raw', 'payers') }}"
COLUMNS = "p.id as payment_id, p.method, p.gross * 100 as amount, p.paid_at, p.memo"
POPULATION = {"population": "Every payment that was not a trial.", "version": "1.1.0"}


def sources(*tests_on_id):
    methods = {"accepted_values": {"arguments": {"values": ["card", "cash"]}}}
    pairs = {
        "dbt_utils.unique_combination_of_columns": {"arguments": {"combination_of_columns": ["payment_id", "line_no"]}}
    }
    tables = [
        {"name": "payments", "columns": [{"name": "id", "data_tests": [*tests_on_id]}, {"name": "method", "data_tests": [methods]}]},
        {"name": "lines", "data_tests": [pairs]},
        {"name": "payers", "columns": [{"name": "id", "data_tests": ["unique"]}]},
    ]  # fmt: skip
    return {"models/sources.yml": {"sources": [{"name": "raw", "tables": tables}]}}


def model(*clauses, columns=COLUMNS):
    return {MODEL: "\n".join([f"select {columns}", f"from {SOURCE} p", *clauses])}


def entry(**keys):
    return {"version": "1.1.1", "changelog": [{"version": "1.1.1", **keys}]}


def findings(repo, rule):
    return [each for each in repo.diff("02-01", "--format", "json").json["findings"] if each["rule"] == rule]


@pytest.fixture
def proved(repo):
    return repo.edit({**sources("unique", "not_null"), **model("where not p.is_trial"), **POPULATION}).commit("01-02")


FAN_OUT = model(f"left join {LINES} l on l.payment_id = p.id", "where not p.is_trial")
LOOKUP = f"left join {PAYERS} y on y.id = p.payer_id"


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (model(), "rows-changed"),
        (model("where p.is_trial = false"), ""),
        ({**model(), **entry(rows=True)}, ""),
        ({**model(), **entry(fields=["amount"])}, "rows-changed"),
        (model(LOOKUP, "where not p.is_trial", columns=f"{COLUMNS}, y.city"), ""),
        (model(LOOKUP.removeprefix("left "), "where not p.is_trial"), "rows-changed"),
        (FAN_OUT, "promise-at-risk rows-changed"),
        ({**FAN_OUT, **entry(rows=True)}, "promise-at-risk"),
        ({**FAN_OUT, **entry(rows=True, fields=["payment_id"])}, ""),
        (model("where not p.is_trial", columns=COLUMNS.replace("p.method", "coalesce(p.method, 'other') as method")), "promise-at-risk"),
        (model("where not p.is_trial", columns=COLUMNS.replace("p.method", "coalesce(p.method, 'cash') as method")), ""),
        (model("where not p.is_trial", columns=COLUMNS.replace("p.id", "nullif(p.id, 0)")), "promise-at-risk"),
        (sources("not_null"), "promise-at-risk"),
        (sources("not_null", {"unique": {"config": {"severity": "warn"}}}), "promise-at-risk"),
        (sources("not_null", "unique"), ""),
        ({"population": "Every payment.", "version": "1.2.0"}, "breaking-change"),
        ({"population": "Each payment but the trials.", **entry(reworded=["population"])}, ""),
    ],
)  # fmt: skip
def test_an_edit_behind_promises_that_were_proved(proved, edits, expected):
    assert proved.edit(edits).verdict("02-01") == expected


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (model(f"left join {LINES} l on l.payment_id = p.id"), "promise-at-risk rows-changed?"),
        (model(f"left join {LINES} l on l.payment_id = p.id and l.line_no = 1"), ""),
        (model("left join unknown u on u.id = p.id"), "rows-changed?"),
        (model(LOOKUP, columns=COLUMNS.replace("p.id", "y.id")), "promise-at-risk"),
        (model(columns=COLUMNS.replace("p.id", "p.other_id")), ""),
        (model(columns=COLUMNS.replace("p.method", "if(p.gross > 0, p.kind, 'free') as method")), "promise-at-risk"),
    ],
)  # fmt: skip
def test_without_a_proof_only_a_known_hazard_is_a_risk(repo, edits, expected):
    repo.edit({**sources(), **model()}).commit("01-02")
    assert repo.edit(edits).verdict("02-01") == expected


def test_an_entry_that_was_merged_accepts_no_later_change(proved):
    proved.edit({**model(), **entry(rows=True)}).commit("01-03")
    assert proved.edit(model("limit 5")).verdict("02-01") == "rows-changed"


def test_a_fan_out_names_the_join_and_both_keys(proved):
    (finding,) = findings(proved.edit(FAN_OUT), "promise-at-risk")
    assert finding["message"].splitlines()[0] == (
        f"payments: `payment_id` can now repeat: the join to lines at {MODEL}:3 matches on payment_id, "
        "and lines has one row for each payment_id, line_no"
    )
    assert (finding["file"], finding["line"], finding["consumers"]) == (MODEL, 3, ["ledger"])


def test_a_lost_test_is_named(proved):
    (finding,) = findings(proved.edit(sources("not_null")), "promise-at-risk")
    assert "no longer enforced: raw.payments.id is unique (dbt test)" in finding["message"]
    assert (finding["file"], "a unique test on raw.payments.id" in finding["help"]) == ("models/sources.yml", True)


def test_the_entry_that_a_finding_suggests_accepts_it(proved):
    (finding,) = findings(proved.edit(FAN_OUT), "promise-at-risk")
    pasted = finding["help"].split(":\n", 1)[1].replace("<why>", "One line each.")
    proved.write(
        "contracts/payments.yml", proved.read("contracts/payments.yml").replace("version: 1.1.0\n", "") + pasted
    )
    assert proved.verdict("02-01") == ""


def test_a_filter_far_upstream_is_shown_in_its_own_file(repo):
    def base(wanted):
        return {"models/base.sql": f"select *\nfrom {SOURCE}\nwhere gross > 0\n  and state = '{wanted}'"}

    repo.edit({**base("done"), MODEL: f"select {COLUMNS} from {{{{ ref('base') }}}} p"}).commit("01-02")
    (finding,) = findings(repo.edit(base("sent")), "rows-changed")
    assert (finding["file"], finding["line"]) == ("models/base.sql", 4)
    assert finding["message"].splitlines()[1:3] == ["was:      state = 'done'", "now:      state = 'sent'"]


@pytest.mark.parametrize(
    "edits",
    [
        {"macros/m.sql": "{% macro kept() %}gross > 1{% endmacro %}"},
        {"dbt_project.yml": "name: shop\nvars: {days: 4}"},
        {"models/stg.yml": {"models": [{"name": "stg_payments", "config": {"unique_key": "memo"}}]}},
    ],
)
def test_macros_vars_and_the_incremental_side_count(repo, edits):
    later = "{% if is_incremental() %} and paid_at > current_date - {{ var('days') }} {% endif %}"
    files = {
        "macros/m.sql": "{% macro kept() %}gross > 0{% endmacro %}",
        "dbt_project.yml": "name: shop\nvars: {days: 3}",
    }
    repo.edit({**files, **model("where {{ kept() }}", later, "{{ config(materialized='incremental') }}")}).commit(
        "01-02"
    )
    assert repo.edit(edits).verdict("02-01") == "rows-changed?"


def test_fields_that_one_filter_feeds_are_one_finding(repo):
    def totals(rest):
        return {
            "models/totals.sql": f"select payment_id, sum(cents) as cents, max(note) as note from {LINES} {rest} group by 1"
        }

    columns = COLUMNS.replace("p.gross * 100", "t.cents").replace("p.memo", "t.note as memo")
    joined = model("left join {{ ref('totals') }} t on t.payment_id = p.id", columns=columns)
    repo.edit({**totals(""), **joined, "fields.memo.meaning": "The last note."}).commit("01-02")
    (finding,) = repo.edit(totals("where cents > 0")).diff("02-01", "--format", "json").json["findings"]
    assert finding["message"].splitlines()[:2] == [
        "payments: `amount` and `memo` are computed from other rows",
        "added:    cents > 0",
    ]
    assert (finding["rule"], finding["file"]) == ("derivation-changed", "models/totals.sql")


def test_a_consumer_that_is_hit_only_through_another_model_is_named(proved):
    daily = {"contract": "daily", "version": "1.0.0", "owner": {"team": "books"}, "from": "ref('daily')"}
    daily |= {
        "fields": [{"name": "n", "type": "bigint"}],
        "consumers": [{"name": "board", "sql": ["reports/board.sql"]}],
    }
    files = {
        "models/daily.sql": "select count(*) as n from {{ ref('payments') }}",
        "reports/board.sql": "select n from daily",
    }
    proved.edit({**files, "contracts/daily.yml": daily}).commit("01-03")
    (finding,) = findings(proved.edit(model()), "rows-changed")
    assert finding["consumers"] == ["ledger", "board"]
    assert "hits board at reports/board.sql:1, through daily" in finding["message"]
