"""Which values of an enum have no branch, and which literals match none."""
# ruff: noqa: E501

import random

import pytest

from scan.warehouse import STATES, database, facts

MAP = "case {0} when 'booked' then 'a' when 'boarded' then 'b' when 'flown' then 'c' else 'other' end"
STATE, S = MAP.format("state"), MAP.format("s")

# Model-labelled from the definitions in docs/scan.md.
UNBRANCHED = [
    (f"select {STATE} from trips", "missed void"),
    (f"select {STATE} from trips where state <> 'void'", "missed"),
    (f"select {STATE} from trips where not (state = 'void' or state like 'm%')", ""),
    (f"select {STATE} from trips where state <> 'void' or fare > 1", "missed void"),
    (f"select {STATE} from trips group by state having state <> 'void'", "missed"),
    (f"select {STATE} from trips qualify state <> 'void' and rank() over () = 1", "missed"),
    (f"select {STATE} from trips t join legs l on t.state <> 'void'", "missed"),
    (f"select {STATE} from trips t left join legs l on t.state <> 'void'", "missed void"),
    (f"select {STATE} from legs l left join trips t on t.state <> 'void'", "missed"),
    (f"select {STATE} from trips where state in (select 'booked' union select 'void')", "void"),
    (f"select {STATE} from trips join (values ('booked'), ('void')) v(x) on x = state", "void"),
    (f"select {STATE} from trips where exists (select 1 from legs where state = 'flown')", "missed void"),
    (f"select {MAP.format('a.state')} from trips a join trips b on b.state = 'flown'", "missed void"),
    (f"select sum(length({STATE})) filter (where state <> 'missed') from trips", "void"),
    (f"select case when state <> 'void' then {STATE} end from trips", "missed"),
    (f"select * from trips order by {STATE}", "missed void"),
    (f"select {STATE} from trips group by {STATE}", "missed void"),
    (f"select {S} from (select max(state) s from trips where state <> 'void' group by cabin)", "missed"),
    (f"select {S} from (select lag(state) over (order by fare) s, state from trips) where state = 'flown'", "missed void"),
    (f"select {S} from (select arg_max(state, fare) s from trips)", "missed void"),
    (f"select {S} from (select (array_agg(state order by fare) filter (where state <> 'void'))[1] s from trips)", "missed"),
    (f"select {S} from (select list(state order by fare)[-1] s from trips)", "missed void"),
    (f"select {S} from (select (array_agg(state) over ())[1] s, state from trips) where state = 'flown'", "missed void"),
    (f"select {S} from (select array_agg(state)[1:2]::varchar s from trips)", ""),
    (f"select {S} from (select (array_agg(fare order by state))[1] s from trips)", ""),
    (f"select {S} from (select (select state from trips limit 1) s)", "missed void"),
    (f"select {S} from (select trim(lower(state::varchar)) s from trips)", "missed void"),
    (f"select {S} from (select nullif(state, 'void') s from trips)", "missed"),
    (f"select {S} from (select if(state = 'void', 'flown', state) s from trips)", "missed"),
    (f"select {S} from (select replace(state, 'missed', 'flown') s from trips)", "void"),
    (f"select {S} from (select state s from trips where state = 'void' union all select 'flown')", "void"),
    (f"select {S} from (select gate s from legs union all select state from trips)", "missed void"),
    (f"select {S} from (select state from trips) t(s)", "missed void"),
    (f"select state as s, {S} from trips", "missed void"),
    (f"select {S} from (select string_agg(state) s from trips)", ""),
    (f"select {S} from (select gate s from legs)", ""),
    (f"update notes set note = {STATE} from trips", "missed void"),
    (f"create temp table t as select state s from trips where state <> 'void'; select {S} from t", "missed"),
    ("select case left(state, 1) when 'b' then 1 when 'f' then 2 end from trips", "missed void"),
    ("select case when length(state) = 4 then 1 when length(state) > 5 then 2 end from trips", "flown"),
    ("select case when state || cabin = 'voidY' then 1 when state < 'c' then 2 end from trips", "flown missed"),
    ("select case when regexp_matches(state, '^b') then 1 when state ~ 'v.*' then 2 end from trips", "flown missed"),
    ("select case when state = any(['void']) then 1 when list_contains(['flown'], state) then 2 end from trips", "booked boarded missed"),
    ("select case when state is distinct from 'void' then 1 when state = 'void' then 2 end from trips", ""),
    ("select case when state is null then 1 when state = 'void' then 2 else 3 end from trips", ""),
    ("select case when state in ('void', 'missed') then 'lost' else 'kept' end from trips", "booked boarded flown"),
    ("select case when state in ('void', 'missed') then 'Y' else 'N' end from trips", ""),
    ("select case when state in ('void', 'missed') then fare else 0.0 end from trips", ""),
    ("select case when state <> 'void' then 'kept' else 'lost' end from trips", ""),
    ("select case when state = 'void' then 1 when cabin = 'Y' then 2 else 3 end from trips", ""),
    ("select case state when 'void' then 'a' when 'flown' then 'b' else upper(state) end from trips", ""),
    ("select coalesce(case state when 'void' then 'a' when 'flown' then 'b' end, state) from trips", ""),
    ("select case state when 'void' then 1 when 'flown' then 2 else error('no ' || state) end from trips", ""),
    ("select case state when 'void' then 'a' when 'flown' then 'b' else cabin end from trips", "booked boarded missed"),
    ("select case when state = 'void' and state = 'flown' and stops = 1 then 1 when state = 'void' and stops = 2 then 2 end from trips where state = 'void'", "0 1"),
    ("select case when state = 'void' and fare > 9 then 2 when state = 'void' then 1 else 9 end from trips", ""),
    ("select case when state = 'void' and fare > 9 then 2 when state = 'flown' then 1 else 0 end from trips", "booked boarded missed"),
    ("select case state when 'void' then 1 when 'Flown' then 2 end from trips", "booked boarded flown missed"),
    ("select case when stops % 2 = 1 then 'a' when stops + 1 > 2 then 'b' end from trips", "0"),
    ("select case when stops = '1' then 'a' when stops = 2.0 then 'b' end from trips", "0"),
    ("select case when my_udf(state) = 1 then 'a' when state = 'void' then 'b' end from trips", ""),
]  # fmt: skip
UNKNOWN = [
    ("state = 'Flown'", "Flown"),
    ("'lost' <> state", "lost"),
    ("state not in ('void', 'lost', 'gone')", "lost gone"),
    ("upper(state) = 'void'", "void"),
    ("upper(state) = 'VOID'", ""),
    ("state like 'x%'", "x%"),
    ("state ilike 'VO%'", ""),
    ("coalesce(state, 'none') = 'none'", ""),
    ("stops = 7", "7"),
    ("stops > 7", ""),
    ("state = 'void' and state = 'flown'", ""),
    ("my_udf(state) = 'lost'", ""),
    ("state = cabin", ""),
]


def unbranched(sql, dialect="duckdb"):
    found = facts(sql, dialect)
    assert not found.gaps, sql
    return {str(value) for test in found.tests if test.origin.dataset.contract == "trips" for value in test.unbranched}


@pytest.mark.parametrize(("sql", "expected"), UNBRANCHED)
def test_values_without_a_branch(sql, expected):
    assert unbranched(sql) == set(expected.split())


@pytest.mark.parametrize(
    ("dialect", "expression", "expected"),
    [
        ("snowflake", "decode(cabin, 'Y', 1, 'W', 2, 0)", "J"),
        ("snowflake", "iff(cabin = 'Y', 1, iff(cabin = 'W', 2, 3))", "J"),
        ("redshift", "decode(cabin, 'Y', 1, 'W', 2)", "J"),
        ("spark", "decode(cabin, 'Y', 1, 'W', 2)", "J"),
        ("databricks", "iff(cabin <=> 'Y', 1, if(cabin rlike 'W', 2, 3))", "J"),
        ("databricks", "case cabin when 'Y' then 1 when 'W' then 2 else raise_error('new') end", ""),
        ("bigquery", 'case when cabin in unnest(["Y"]) then 1 when starts_with(cabin, "W") then 2 end', "J"),
        ("bigquery", "case array_agg(cabin ignore nulls order by fare limit 1)[offset(0)] when 'Y' then 1 when 'W' then 2 end", "J"),
        ("snowflake", "decode(array_agg(cabin) within group (order by fare)[0], 'Y', 1, 'W', 2)", "J"),
        ("trino", "case cabin when 'Y' then 1 when 'W' then 2 else fail('new') end", ""),
        ("postgres", "case when cabin = any('{Y}') then 1 when cabin ~* 'w' then 2 end", "J"),
        ("tsql", "iif(cabin = N'y', 1, iif(cabin like '[w]', 2, 3))", "J"),
    ],
)  # fmt: skip
def test_each_dialect_has_its_own_conditionals(dialect, expression, expected):
    assert unbranched(f"select {expression} from trips", dialect) == set(expected.split())


@pytest.mark.parametrize(("condition", "expected"), UNKNOWN)
def test_literals_that_match_no_value(condition, expected):
    mismatches = facts(f"select 1 from trips where {condition}").mismatches
    assert {str(mismatch.literal) for mismatch in mismatches} == set(expected.split())


def test_says_what_a_value_turns_into():
    sql = "select case state when 'void' then 1 when 'flown' then 2 {} end from trips"
    assert facts(sql.format("else -1")).tests[0].unbranched["missed"] == "ELSE -1"
    assert facts(sql.format("")).tests[0].unbranched["missed"] == "NULL, as there is no ELSE"


def _condition(generator, depth=1):
    one, two = generator.sample(STATES, 2)
    if depth and generator.random() < 0.4:
        form = generator.choice(["({} or {})", "({} and {})", "(not {} and {})"])
        return form.format(_condition(generator, depth - 1), _condition(generator, depth - 1))
    return generator.choice(
        [
            f"s = '{one}'", f"'{one}' <> s", f"s in ('{one}', '{two}')", f"s not in ('{one}', '{two}')",
            f"s like '{one[:2]}%'", f"upper(s) = '{one.upper()}'", f"s > '{one}'", f"length(s) = {len(one)}",
            f"substr(s, 2, 2) = '{one[1:3]}'", f"coalesce(s, '') = '{one}'", f"s between '{one}' and '{two}'",
            f"(s = '{one}' and stops = 1)", f"contains(s, '{one[-2:]}')", f"s is not distinct from '{one}'",
        ]
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_random_chains_agree_with_duckdb(seed):
    """A value has no branch if every row with it that passes the filter ends in the fallback."""
    generator, fired = random.Random(seed), 0
    every_row = f"with trips as (from unnest({STATES}) a(state), unnest([0, 1, 2]) b(stops)) "
    for _ in range(60):
        chain = "'other'"
        for _ in range(generator.randint(2, 4)):
            form = generator.choice(["if({}, 'hit', {})", "case when {} then 'hit' else {} end"])
            chain = form.format(_condition(generator), chain)
        source = generator.choice(["state", "lower(state)", "trim(state)", "state::varchar"])
        where = generator.choice(["true", _condition(generator).replace("stops = 1", "true")])
        sql = f"select s, {chain} as label from (select {source} as s, stops from trips) where {where}"
        rows = (
            database(None)
            .execute(f"{every_row} select s from ({sql}) group by s having min(label) = 'other'")
            .fetchall()
        )
        found = {value for test in facts(sql).tests if test.origin.field == "state" for value in test.unbranched}
        if any(test.kind == "flag" for test in facts(sql).tests if test.origin.field == "state"):
            # Arms that all pick out the same one value are a flag, which needs no branch for the others.
            unfiltered = f"{every_row} select distinct s from ({sql.rpartition(' where ')[0]}) where label = 'hit'"
            assert (len(database(None).execute(unfiltered).fetchall()), found) == (1, set()), sql
            continue
        assert found == {row[0] for row in rows}, sql
        fired += bool(found)
    assert fired > 10


@pytest.mark.parametrize("subject", ["code", "upper(code)", "coalesce(code, 'none')"])
def test_a_long_enum_gives_the_answers_of_a_short_one(shop, subject):
    codes = [f"V{n}" for n in range(400)]
    shop.contract(fields=[{"name": "code", "type": "string", "enum": codes}])
    arms = " ".join(f"when {subject} = '{code}' then code" for code in [*codes[3:], "v0"])
    shop.write("consumers/a.sql", f"select case {arms} else 'x' end from orders where code <> 'V1'")
    assert shop.found() == ["unbranched-enum code V0 V2", "unknown-enum-value code v0"]
