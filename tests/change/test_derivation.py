"""`derivation-changed`: another expression fails, and refactoring is silent."""
# ruff: noqa: E501

import pytest

from change.repo import PRODUCER, SOURCE

MODEL = "models/stg_payments.sql"
BASE = "{{ ref('base') }}"
RATE = "sum(if(kind = 'a' and ok, gross * (1 - tax), 0)) over (partition by id)"


def select(expression, source=SOURCE):
    return f"select {expression} as amount from {source}"


def incremental(full, later):
    return f"{{% if is_incremental() %}}{later}{{% else %}}{full}{{% endif %}}"


@pytest.mark.parametrize(
    ("before", "edits"),
    [
        ("gross * 100", {MODEL: f"SELECT\n  (100 * p.GROSS) /* cents */ AS amount, 1 as x FROM {SOURCE} p"}),
        ("gross * 100", {MODEL: f"with a as (select *, gross as g from {SOURCE}), b as (select g * 100 c from a) {select('c', 'b')}"}),
        ("gross * 100", {"models/base.sql": f"select gross * 100 as cents from {SOURCE}", MODEL: select("cents", BASE)}),
        ("gross * 100", {"macros/m.sql": "{% macro cents(x) %}{{ x }} * 100{% endmacro %}", MODEL: select("{{ cents('gross') }}")}),
        ("gross * 100", {MODEL: f"select * from {SOURCE}", "fields.amount.from": "gross * 100"}),
        ("gross * 100", {MODEL: select("(gross * 100)::integer")}),
        ("gross * 100", {MODEL: select("net * 100"), "changelog": [{"version": "1.0.1", "fields": ["amount"]}]}),
        ("ifnull(a + (b + c), 0)", {MODEL: select("coalesce(c + a + b, 0)")}),
        (RATE, {MODEL: select("sum(case when ok and 'a' = kind then net else 0 end) over (partition by id)", f"(select *, (1 - tax) * gross as net from {SOURCE})")}),
        ("case k when 1 then a else null end", {MODEL: select("case when k = 1 then a end")}),
        ("sum(x) over (partition by id order by day)", {MODEL: select("sum(x) over v") + " window w as (partition by id), v as (w order by day)"}),
        ("day + n * interval '1 day'", {MODEL: select("date_add(day, interval (n) days)")}),
        ("day + interval '2 hours'", {MODEL: select("interval 1 hour * 2 + day")}),
        ("(select max(r.x) from rates r)", {MODEL: select("(select max(q.x) from rates as q)")}),
    ],
)  # fmt: skip
def test_refactoring_is_silent(repo, before, edits):
    repo.edit({MODEL: select(before)}).commit("01-02")
    assert repo.edit(edits).verdict("02-01") == ""


@pytest.mark.parametrize(
    "edits",
    [
        {MODEL: select("gross * 100", f"{SOURCE} left join rates using (id)")},
        {MODEL: f"{select('gross * 100')} where old union all {select('gross * 100')} where not old"},
        {MODEL: incremental(select("gross * 100"), select("100 * gross") + " union all select amount from {{ this }}")},
        {MODEL: incremental(select("gross * 100"), select("gross * 100") + " anti join {{ this }} using (id) join days using (day)")},
    ],
)  # fmt: skip
def test_other_rows_leave_a_field_computed_as_it_was(repo, edits):
    repo.edit({MODEL: select("gross * 100")}).commit("01-02")
    assert repo.edit(edits).verdict("02-01") == "rows-changed?"


@pytest.mark.parametrize(
    "edits",
    [
        {"models/base.sql": select("gross - tax")},
        {"models/base.sql": select("gross - fees", "{{ source('raw', 'refunds') }}")},
        {"models/base.sql": f"{select('gross - fees')} union all {select('-gross')}"},
        {MODEL: select("{{ scaled('gross') }}", f"(select amount - 1 as gross from {BASE})")},
        {"macros/m.sql": "{% macro scaled(x) %}{{ x }} * 10{% endmacro %}"},
        {"fields.amount.from": "amount / 100"},
        {"models/base.sql": select("fees - gross"), "changelog": [{"version": "1.0.1", "fields": ["memo"]}]},
    ],
)
def test_another_expression_fails(repo, edits):
    macro = "{% macro scaled(x) %}{{ x }} * 100{% endmacro %}"
    base = {"macros/m.sql": macro, "models/base.sql": select("gross - fees")}
    repo.edit({**base, MODEL: select("{{ scaled('amount') }}", BASE)}).commit("01-02")
    has_other_rows = any(word in edits.get("models/base.sql", "") for word in ("refunds", "union"))
    expected = "derivation-changed rows-changed?" if has_other_rows else "derivation-changed"
    assert repo.edit(edits).verdict("02-01") == expected


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        (incremental(select("gross * 100"), select("100 * gross")), "100 * gross", "100 * net"),
        (incremental(f"select * from {SOURCE}", f"select * replace (amount as amount) from {SOURCE}"), "(amount", "(net"),
        (select("sum(x) over (w order by day)") + " window w as (partition by id)", "by id", "by till"),
    ],
)  # fmt: skip
def test_a_change_away_from_the_first_select_list_fails(repo, before, old, new):
    repo.edit({MODEL: before}).commit("01-02")
    assert repo.edit({MODEL: before.replace(old, new)}).verdict("02-01") == "derivation-changed"


def test_another_latest_version_is_another_model(repo):
    def latest(version):
        versions = [{"v": 1}, {"v": 2}, {"v": 3}]
        return {"models/base.yml": {"models": [{"name": "base", "latest_version": version, "versions": versions}]}}

    models = {f"models/base_v{n}.sql": select(each) for n, each in enumerate(["gross", "(gross)", "net"], 1)}
    repo.edit({**models, **latest(1), MODEL: select("amount", BASE)}).commit("01-02")
    assert [repo.edit(latest(n)).verdict("02-01") for n in (2, 3)] == ["", "derivation-changed"]


@pytest.mark.parametrize(
    ("versions", "reference", "read", "unread"),
    [
        ([{"v": 10}, {"v": 9}], "'base'", "base_v10", "base_v9"),
        ([{"v": 1, "defined_in": "base"}, {"v": 2}], "'base'", "base_v2", "base"),
        ([{"v": 1, "defined_in": "base"}, {"v": 2}], "'base', v=1", "base", "base_v2"),
        ([{"v": 1}, {"v": 2}], "'base', v=2", "base", "base_v1"),
    ],
)
def test_a_version_is_read_from_the_file_that_dbt_takes(repo, versions, reference, read, unread):
    files = {f"models/{stem}.sql": select("gross") for stem in (read, unread)}
    files["models/base.yml"] = {"models": [{"name": "base", "versions": versions}]}
    repo.edit({**files, MODEL: select("amount", f"{{{{ ref({reference}) }}}}")}).commit("01-02")
    verdicts = [repo.edit({f"models/{stem}.sql": select("net")}).verdict("02-01") for stem in (unread, read)]
    assert verdicts == ["", "derivation-changed"]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({MODEL: PRODUCER.replace(", memo", "")}, "breaking-change"),
        ({MODEL: PRODUCER.replace("as amount", "as cents")}, "breaking-change"),
        ({MODEL: PRODUCER.replace(", memo", ""), "fields.memo.from": "upper(memo)"}, "breaking-change"),
        ({MODEL: PRODUCER.replace(", memo", ""), "fields.memo": None}, "breaking-change"),
        ({MODEL: PRODUCER.replace("as amount", "as cents"), "fields.amount.from": "cents"}, ""),
        ({MODEL: PRODUCER.replace(", memo", ", *")}, ""),
        ({MODEL: PRODUCER.replace(", memo", ", {{ var('more') }}")}, ""),
        ({MODEL: PRODUCER.replace(", memo", ", upper(columns('memo'))")}, ""),
    ],
)
def test_a_column_that_the_producer_drops(repo, edits, expected):
    assert repo.edit(edits).verdict("02-01") == expected


def test_a_star_gives_way_to_a_list_that_lacks_a_field(repo):
    repo.edit({MODEL: f"select *, gross * 100 as amount from {SOURCE}"}).commit("01-02")
    (finding,) = repo.edit({MODEL: PRODUCER.replace("method, ", "")}).diff("02-01", "--format", "json").json["findings"]
    assert (finding["file"], finding["field"], finding["consumers"]) == (MODEL, "method", ["ledger"])


def test_it_shows_both_expressions_where_the_change_is(repo):
    repo.edit({MODEL: select("gross * 100")}).commit("01-02")
    sql = f"with p as (\n  select gross - fees as net from {SOURCE}\n)\n{select('net * 100', 'p')}"
    (finding,) = repo.edit({MODEL: sql}).diff("02-01", "--format", "json").json["findings"]
    assert (finding["file"], finding["line"], finding["consumers"]) == (MODEL, 2, ["ledger"])
    assert finding["message"].splitlines()[1:4] == [
        "was:      gross * 100",
        "now:      (gross - fees) * 100",
        "promised: Paid before fees.",
    ]


def test_a_field_without_meaning_or_unit_may_change(repo):
    assert repo.edit({MODEL: repo.read(MODEL).replace(", memo", ", upper(memo) as memo")}).verdict("02-01") == ""


def test_a_changed_model_that_cannot_be_followed_is_said_aloud(repo):
    assert repo.edit({MODEL: "{% do selected_resources | list %}" + select("net")}).verdict("02-01") == "not-analysed?"
    assert repo.commit("02-01").edit({"description": "New."}).verdict("02-02") == ""


BROKEN = "{{ no_such_macro() }}select id, 1 as rate"


def test_a_model_that_cannot_be_followed_hides_only_the_fields_that_come_from_it(repo):
    joined = f"{SOURCE} p join {BASE} b on b.id = p.id"
    repo.edit({"models/base.sql": BROKEN, MODEL: select("p.gross", joined)}).commit("01-02")
    edits = {"models/base.sql": f"{BROKEN} -- edited", MODEL: select("p.net", joined)}
    assert "derivation-changed" in repo.edit(edits).verdict("02-01").split()


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"macros/other.sql": "{% macro other() %}1{% endmacro %}"}, ""),
        ({"dbt_project.yml": "name: shop\nvars: {rate: 1, other: 2}"}, ""),
        ({"macros/inner.sql": "{% macro inner() %}2{% endmacro %}"}, "not-analysed?"),
        ({"dbt_project.yml": "name: shop\nvars: {rate: 2}"}, "not-analysed?"),
    ],
)
def test_a_model_counts_as_edited_only_by_the_macros_and_vars_that_it_uses(repo, edits, expected):
    files = {
        "dbt_project.yml": "name: shop\nvars: {rate: 1}",
        "macros/inner.sql": "{% macro inner() %}{{ var('rate') }}{% endmacro %}",
        "macros/outer.sql": "{% macro outer() %}{{ inner() }}{% endmacro %}",
        "models/base.sql": BROKEN + " + {{ outer() }} as more",
    }
    repo.edit({**files, MODEL: select("rate", BASE)}).commit("01-02")
    assert repo.edit(edits).verdict("02-01") == expected


def test_the_finding_is_in_the_file_that_was_edited(repo):
    repo.edit({"models/base.sql": f"select gross, -fees as spare from {SOURCE}", MODEL: select("abs(gross)", BASE)})
    repo.commit("01-02").edit({MODEL: select("abs(gross + spare)", BASE)})
    assert [finding["file"] for finding in repo.diff("02-01", "--format", "json").json["findings"]] == [MODEL]


def test_a_formula_that_doubles_at_each_step_stays_small(repo):
    repo.edit({MODEL: select("gross")}).commit("01-02")
    steps = ", ".join(f"s{n + 1} as (select x * x - x as x from s{n})" for n in range(40))
    sql = f"with s0 as (select gross as x from {SOURCE}), {steps} {select('x', 's40')}"
    assert repo.edit({MODEL: sql}).verdict("02-01") == "derivation-changed"


@pytest.mark.parametrize(
    ("dialect", "before", "after", "expected"),
    [
        ("tsql", "len(a + b)", "len(b + a)", "derivation-changed"),
        ("redshift", "len(a + b)", "len(b + a)", "derivation-changed"),
        ("tsql", "a + 1 + b", "b + (1 + a)", ""),
        ("tsql", "cast(a as int) + b", "b + cast(a as int)", ""),
        ("postgres", "a + b", "b + a", ""),
    ],
)
def test_the_order_of_a_plus_counts_where_it_may_join_text(repo, dialect, before, after, expected):
    repo.edit({MODEL: select(before)}).commit("01-02")
    assert repo.edit({MODEL: select(after)}).verdict("02-01", "--dialect", dialect) == expected
