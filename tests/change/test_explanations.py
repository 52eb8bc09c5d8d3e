"""Edits that are common in real projects: which are silent, and what a finding blames for the others."""
# ruff: noqa: E501

import pytest

from change.repo import SOURCE

MODEL, BASE = "models/stg_payments.sql", "models/base.sql"
OLD, FROM_BASE = "{{ source('raw', 'old_payments') }}", "from {{ ref('base') }}"
OTHERS = "id as payment_id, method, paid_at, memo"
COLUMNS = f"{OTHERS}, gross as amount"


def review(repo, before, after):
    repo.edit(before).commit("01-02")
    return repo.edit(after).diff("02-01", "--format", "json").json["findings"]


def lines(finding):
    return [" ".join(line.split()) for line in finding["message"].splitlines()]


def union(more=""):
    columns = f"id, method, paid_at, memo, gross{more}"
    return {BASE: f"select {columns} from {SOURCE} union select {columns} from {OLD}"}


def numbered(function, test):
    return f"select {COLUMNS} {FROM_BASE} qualify {function} over (partition by id order by paid_at) {test}"


def grouped(function):
    return f"select {OTHERS}, {function}(gross) as amount {FROM_BASE} group by id, method, paid_at, memo"


@pytest.mark.parametrize(
    ("sql", "is_silent"),
    [
        (numbered("row_number()", "= 1"), True),
        (f"select distinct {COLUMNS} {FROM_BASE}", True),
        (grouped("max"), True),
        (grouped("count").replace("(gross", "(distinct gross"), True),
        (numbered("row_number()", "= 2"), False),
        (numbered("rank()", "= 1"), False),
        (numbered("row_number()", "= 1").replace("gross as", "sum(gross) over (partition by id) as"), False),
        (grouped("sum"), False),
        (grouped("own_total"), False),
    ],
)
def test_a_new_column_in_a_union_counts_only_if_duplicates_do(repo, sql, is_silent):
    assert (review(repo, {**union(), MODEL: sql}, union(", till")) == []) == is_silent


def test_a_union_shows_the_columns_that_it_compares(repo):
    (finding,) = review(repo, {**union(), MODEL: f"select {COLUMNS} {FROM_BASE}"}, union(", till"))
    assert lines(finding)[1:3] == ["was: DISTINCT id, method, paid_at, memo, gross", "now: DISTINCT id, method, paid_at, memo, gross, till"]  # fmt: skip


def test_a_column_whose_name_only_a_run_tells_is_not_called_changed(repo):
    before = {MODEL: f"select {OTHERS}, gross * 100 as amount from {SOURCE}"}
    (finding,) = review(repo, before, {MODEL: f"select {OTHERS}, gross * 100 as {{{{ var('name') }}}} from {SOURCE}"})
    assert (finding["rule"], finding["file"], "hides `amount`" in finding["message"]) == ("not-analysed", MODEL, True)


def test_fields_that_come_from_another_table_are_one_finding(repo):
    before = {MODEL: f"select {COLUMNS} from {SOURCE}", "fields.memo.meaning": "As typed."}
    findings = review(repo, before, {MODEL: f"select {COLUMNS} from {OLD}"})
    (finding,) = (each for each in findings if each["rule"] == "derivation-changed")
    assert lines(finding)[:3] == ["payments: `amount` and `memo` are computed from other rows", "was: FROM payments", "now: FROM old_payments"]  # fmt: skip


def test_a_lookup_that_is_joined_on_a_changed_total_blames_that_total(repo):
    def latest(rest):
        return {BASE: f"select id, method, memo, max(paid_at) as paid_at from {SOURCE} {rest} group by 1, 2, 3"}

    sql = f"select b.id as payment_id, b.method, b.paid_at, b.memo, r.cents as amount {FROM_BASE} b left join rates r on r.day = b.paid_at"
    findings = review(repo, {**latest(""), MODEL: sql}, latest("where is_settled"))
    assert {each["rule"]: lines(each)[1] for each in findings} == dict.fromkeys(("derivation-changed", "rows-changed"), "added: is_settled")  # fmt: skip


def test_a_filter_on_a_flag_is_not_called_new_when_the_flag_changes(repo):
    def flagged(test):
        return {MODEL: f"select {COLUMNS} from (select *, {test} as is_good from {SOURCE}) where is_good"}

    (finding,) = review(repo, flagged("a > 0 and b > 0"), flagged("a > 0 and b > 0 and c > 0"))
    assert lines(finding)[1] == "added: a part of what `is_good` tests"


def test_long_clauses_are_shown_where_they_differ(repo):
    def filtered(last):
        many = ", ".join(map(str, range(1000, 1100)))
        return {MODEL: f"select {COLUMNS} from {SOURCE} where a in ({many}, {last}) and b in ({many}, {last})"}

    (finding,) = review(repo, filtered(7777), filtered(8888))
    assert (finding["message"].count("7777"), finding["message"].count("8888")) == (2, 2)


def test_a_long_formula_is_cut_down_to_what_changed(repo):
    def base(gross):
        return {BASE: f"select id, method, paid_at, memo, {gross} as gross from {SOURCE}"}

    amount = "case when gross > 1000000 then round(gross / 1000) when gross < -1000000 then ceil(gross / 1000) else gross end"
    (finding,) = review(
        repo, {**base("gross"), MODEL: f"select {OTHERS}, {amount} as amount {FROM_BASE}"}, base("abs(gross)")
    )
    assert (finding["file"], lines(finding)[1:3]) == (BASE, ["was: gross", "now: ABS(gross)"])


def test_the_finding_is_where_a_value_is_computed_and_not_where_it_is_renamed(repo):
    joined = f"from {SOURCE} left join (select fixed, other_id {FROM_BASE}) b on other_id = id"
    after = {
        BASE: f"select cents as fixed, id as other_id from {OLD}",
        MODEL: f"select {OTHERS}, coalesce(fixed, gross) as amount {joined}",
    }
    findings = review(repo, {MODEL: f"select {COLUMNS} from {SOURCE}"}, after)
    assert [each["file"] for each in findings if each["rule"] == "derivation-changed"] == [MODEL]


@pytest.mark.parametrize(("key", "expected"), [("md5(id)", ["rows-changed"]), ("md5((id || memo))", [])])
def test_the_key_of_an_incremental_model_counts_though_no_field_shows_it(repo, key, expected):
    def base(key):
        config = "{{ config(materialized='incremental', unique_key='row_key') }}"
        return {BASE: f"{config} select {key} as row_key, id, method, paid_at, memo, gross from {SOURCE}"}

    findings = review(repo, {**base("md5(id || memo)"), MODEL: f"select {COLUMNS} {FROM_BASE}"}, base(key))
    assert [each["rule"] for each in findings] == expected


def test_columns_of_one_name_are_shown_with_their_tables(repo):
    def joined(amount):
        return {MODEL: f"select p.id as payment_id, p.method, p.paid_at, p.memo, {amount} as amount from {SOURCE} p join {OLD} o on o.id = p.id"}  # fmt: skip

    (finding,) = review(repo, joined("coalesce(p.gross, o.gross)"), joined("o.gross"))
    assert lines(finding)[1:3] == ["was: COALESCE(payments.gross, old_payments.gross)", "now: old_payments.gross"]


@pytest.mark.parametrize(("amount", "memo", "changed"), [("sum", "max", "amount"), ("max", "string_agg", "memo")])
def test_of_two_totals_over_a_wider_union_only_the_one_that_counts_duplicates_changes(repo, amount, memo, changed):
    totals = f"select id, {amount}(gross) as amount, {memo}(memo) as memo {FROM_BASE} group by id"
    sql = f"select p.id as payment_id, p.method, p.paid_at, t.amount, t.memo from {SOURCE} p left join ({totals}) t on t.id = p.id"
    (finding,) = review(repo, {**union(), MODEL: sql, "fields.memo.meaning": "As typed."}, union(", till"))
    assert lines(finding)[0] == f"payments: `{changed}` is computed from other rows"
