"""Which fields a query reads."""
# ruff: noqa: E501

import random
from pathlib import Path

import pytest

from scan.warehouse import FIELDS, facts, our_reads, outcome, true_reads

QUERIES = Path(__file__).with_name("reads.sql").read_text().splitlines()

# These engines do not run here, so the answers are model-labelled.
DIALECTS = [
    ("postgres", "select row_to_json(l), (l).gate from legs l", "legs.*"),
    ("postgres", "select distinct on (gate) minutes from legs", "legs.gate legs.minutes"),
    ("postgres", "select e from trips t, lateral unnest(t.extras) e", "trips.extras"),
    ("postgres", "select k.key from trips, jsonb_each(route::jsonb) k", "trips.route"),
    ("postgres", "with unused as (select fare from trips) select 1", "trips.fare"),
    ("postgres", "with d as (delete from x using legs where x.id = legs.minutes returning x.id) select 1", "legs.minutes"),
    ("postgres", "insert into x select gate from legs on conflict (id) do update set a = excluded.a", "legs.gate"),
    ("postgres", "select gate into temp t from legs; select * from t", "legs.gate"),
    ("postgres", "copy (select gate from legs) to stdout", "legs.gate"),
    ("postgres", "create materialized view m as select gate from legs with no data", "legs.gate"),
    ("postgres", "select route->>'origin', fare = any(array[stops]) from trips", "trips.route trips.fare trips.stops"),
    ("snowflake", "select f.value:a::string, index from trips, lateral flatten(input => extras) f", "trips.extras"),
    ("snowflake", "select route:origin.code from trips, table(flatten(extras))", "trips.route trips.extras"),
    ("snowflake", "select * ilike '%_id' from trips", "trips.trip_id trips.rider_id"),
    ("snowflake", "select door from (select * exclude minutes rename gate as door from legs)", "legs.gate legs.minutes"),
    ("snowflake", "select object_construct(*) from legs", "legs.*"),
    ("snowflake", "select dateadd(day, stops, current_date), datediff(month, fare, 1) from trips", "trips.stops trips.fare"),
    ("snowflake", "select level from legs start with gate = 'A' connect by prior trip_id = minutes", "legs.*"),
    ("snowflake", "select fare from trips at(offset => -60) sample (10)", "trips.fare"),
    ("snowflake", "select gate from identifier('published.legs')", "legs.gate"),
    ("snowflake", "select $2 from legs", "legs.trip_id legs.gate"),
    ("snowflake", "select gate from legs where gate ilike any ('a%', 'b%')", "legs.gate"),
    ("snowflake", "select m.a, trip_id from legs match_recognize (partition by trip_id order by 1 measures first(gate) as a pattern (x+) define x as true) m", "legs.trip_id legs.gate"),
    ("snowflake", "insert all when minutes > 1 then into a (x) values (gate) select gate, minutes from legs", "legs.gate legs.minutes"),
    ("trino", "select fare, m.gate from trips cross join legs match_recognize (all rows per match pattern (x+) define x as x.minutes > 1) m", "trips.fare legs.gate legs.minutes"),
    ("trino", "select * from (select * from legs) match_recognize (measures last(x.gate) as a pattern (x+) define x as true)", "legs.gate"),
    ("spark", "from legs l insert into a select l.gate where minutes > 1 insert overwrite table b select 1", "legs.gate legs.minutes"),
    ("spark", "with c as (select * from legs) from c insert into a select gate", "legs.gate"),
    ("tsql", "exec('select gate from published.legs')", None),
    ("tsql", "exec sp_executesql N'select gate from legs where minutes > @a', N'@a int', @a = 1", None),
    ("tsql", "declare @s nvarchar(99) = N'select gate from legs'; exec(@s)", None),
    ("tsql", "exec('select 1 from notes'); exec sp_executesql N'select 1 from notes'; exec sp_help legs", ""),
    ("postgres", "insert into x select gate from legs on conflict (id) do update set a = (select max(minutes) from legs)", None),
    ("postgres", "with legs as (select 1 a) insert into x select 1 on conflict (id) do update set a = (select a from legs)", ""),
    ("postgres", "select * from (select gate from legs for update of legs) l", "legs.gate"),
    ("postgres", "select (select max(fare) from trips) + minutes from legs group by (select max(fare) from trips) + minutes", "trips.fare legs.minutes"),
    ("bigquery", "begin -- nightly\n begin select gate from legs; end; select fare from trips; end", "legs.gate trips.fare"),
    ("bigquery", "begin transaction; select gate from legs; commit transaction", "legs.gate"),
    ("bigquery", "select e, n from `p-1.published.trips` t, unnest(t.extras) e with offset n", "trips.extras"),
    ("bigquery", "select e from p.published.trips t, t.extras e", "trips.extras"),
    ("bigquery", "select (select count(*) from unnest(extras) x where x = cabin) from trips", "trips.extras trips.cabin"),
    ("bigquery", "select to_json_string(l) from legs l", "legs.*"),
    ("bigquery", "select as struct gate, struct(minutes as fare) s from legs", "legs.gate legs.minutes"),
    ("bigquery", "select gate from (select * replace (1 as minutes) from legs)", "legs.gate legs.minutes"),
    ("bigquery", "select date_trunc(fare, week(monday)), date_diff(stops, 1, day) from trips", "trips.fare trips.stops"),
    ("bigquery", "declare top int64 default 5; select gate from legs where minutes > top", "legs.gate legs.minutes"),
    ("bigquery", "from legs |> where minutes > 5 |> select gate", "legs.gate legs.minutes"),
    ("bigquery", "merge x using legs l on x.id = l.trip_id when not matched then insert row", "legs.*"),
    ("spark", "select e, p from trips lateral view outer posexplode(extras) x as p, e", "trips.extras"),
    ("spark", "select transform(extras, (fare, i) -> concat(fare, cabin)) from trips", "trips.extras trips.cabin"),
    ("spark", "select gate from legs distribute by trip_id sort by minutes", "legs.*"),
    ("spark", "select /*+ broadcast(l) */ fare from trips left semi join legs l using (trip_id)", "trips.fare trips.trip_id legs.trip_id"),
    ("spark", "insert overwrite table x partition (d = 1) select gate from legs", "legs.gate"),
    ("databricks", "merge into x using legs l on x.id = l.trip_id when matched then update set *", "legs.*"),
    ("databricks", "select route:origin, struct(* except (route)).fare from (select route, fare from trips)", "trips.route trips.fare"),
    ("trino", "select e from hive.published.trips cross join unnest(extras) with ordinality as t(e, n)", "trips.extras"),
    ("trino", "select reduce(extras, 0, (s, fare) -> s + stops, s -> s) from trips", "trips.extras trips.stops"),
    ("trino", "select listagg(gate, ',') within group (order by minutes) from legs", "legs.gate legs.minutes"),
    ("redshift", "select top 3 dateadd(day, stops, getdate()) as d, d + 1, sysdate from trips", "trips.stops"),
    ("redshift", "select e from trips t, t.extras e", "trips.extras"),
    ("redshift", "select approximate count(distinct gate) from legs", "legs.gate"),
    ("redshift", "unload ('select gate from published.legs') to 's3://bucket/x'", None),
    ("tsql", "select top (5) [gate], total = minutes from [db].[published].[legs] with (nolock)", "legs.gate legs.minutes"),
    ("tsql", "select x.gate from trips t outer apply (select * from legs where minutes = t.fare) x", "legs.gate legs.minutes trips.fare"),
    ("tsql", "select * into #t from legs; select gate from #t", "legs.gate"),
    ("tsql", "declare @n int = (select max(fare) from trips); select @n", "trips.fare"),
    ("tsql", "update x set a = l.gate from dbo.x as x join legs l on l.trip_id = x.id", "legs.gate legs.trip_id"),
    ("tsql", "select [A] from (select gate, minutes from legs) s pivot (sum(minutes) for gate in ([A])) p", "legs.gate legs.minutes"),
    ("tsql", "select convert(varchar(9), fare), datepart(yy, stops), value from trips cross apply string_split(cabin, ',')", "trips.fare trips.stops trips.cabin"),
    ("tsql", "create procedure p as begin select gate from legs; select fare from trips; end", "legs.gate trips.fare"),
    ("tsql", "if exists (select 1 from legs where minutes > 1) begin select fare from trips end", "legs.minutes trips.fare"),
    ("tsql", "select gate from legs\nselect fare from trips", "legs.gate trips.fare"),
    ("tsql", "declare @least int = 1\nselect gate from legs where minutes > @least", "legs.gate legs.minutes"),
    ("tsql", "set nocount on\nselect * into #t from legs\nupdate x set a = 1\nprint 'x'\nselect gate from #t\ndrop table if exists #t", "legs.gate"),
    ("tsql", "use db\nif object_id('x') is null drop table x\ninsert into x select gate from legs\nselect fare from trips union all\nselect 1", "legs.gate trips.fare"),
    ("tsql", "begin tran\nwhile exists (select fare from trips) begin\n delete from x where a = case when 1 = 1 then (select max(gate) from legs) end\nend\ncommit", "legs.gate trips.fare"),
    ("tsql", "create procedure p @a int as\nset nocount on\ndeclare @b int\nselect gate from legs with (nolock)\nselect fare from trips", "legs.gate trips.fare"),
    ("tsql", "declare @a int\nmerge x using legs l on x.a = l.gate when matched then update set a = l.minutes when not matched then insert (a) values (1);", "legs.gate legs.minutes"),
    ("redshift", "select date_part(yr, fare), datepart(qtr, fare), pgdate_part(mons, fare), datediff(hrs, fare, stops) from trips", "trips.fare trips.stops"),
    ("trino", "select fare from trips where to_utf8(cabin) not in (0x61, 0x)", "trips.fare trips.cabin"),
    ("postgres", "select l.gate from (((legs l join trips t on true)) join ((riders)) on true)", "legs.gate"),
    ("duckdb", "select secret.lower().trim(), t.hidden.upper(), main.upper(cabin), util.clean(state) from trips t", "trips.secret trips.hidden trips.cabin trips.state"),
]  # fmt: skip


@pytest.mark.parametrize("sql", QUERIES)
def test_agrees_with_duckdb(sql):
    assert our_reads(sql) == true_reads(sql), sql


@pytest.mark.parametrize(("dialect", "sql", "expected"), DIALECTS)
def test_other_dialects(dialect, sql, expected):
    if expected is None:
        assert facts(sql, dialect).gaps
    else:
        assert our_reads(sql, dialect) == set(expected.replace("legs.*", "legs.trip_id legs.gate legs.minutes").split())


def test_a_bare_name_beside_an_unknown_table_may_be_read():
    reads = facts("select secret, t.hidden, n.note from trips t join notes n on true").reads
    assert {origin.field: read.how for origin, read in reads.items()} == {"secret": "maybe", "hidden": "named"}


def test_a_flat_chain_of_a_thousand_ctes():
    steps = ", ".join(f"c{n + 1} as (select * from c{n} where fare > {n})" for n in range(1000))
    assert our_reads(f"with c0 as (from trips), {steps} select cabin from c1000") == {"trips.fare", "trips.cabin"}


def _random_query(generator, depth):
    """A query, and the names of its integer columns."""
    if depth == 0:
        table = generator.choice(list(FIELDS))
        return f"select * from published.{table}", [name for name, (kind, _) in FIELDS[table].items() if kind == "int"]
    inner, names = _random_query(generator, depth - 1)
    other, others = _random_query(generator, generator.randrange(depth))
    one, two, theirs, new = generator.choice(names), generator.choice(names), generator.choice(others), f"c{depth}"
    rest = [name for name in names if name != one]
    forms = [
        (f"select * from ({inner}) where {one} % 3 <> 1", names),
        (f"with t as ({inner}) select t.*, {one} + {two} as {new} from t", [*names, new]),
        (f"select {one} as {new}, {two} from ({inner})", [new, two]),
        (f"select * replace ({two} + 1 as {one}) from ({inner})", names),
        (f"select * rename ({one} as {new}) from ({inner})", [*rest, new]),
        (f"select {one}, sum({two}) as {new} from ({inner}) group by {generator.choice(['1', 'all', one])}", [one, new]),
        (f"select * from ({inner}) qualify rank() over (partition by {one} order by {two}) = 1", names),
        (f"select a.* from ({inner}) a where exists (select * from ({other}) b where b.{theirs} > a.{one})", names),
        (f"select a.{one}, b.{theirs} as {new} from ({inner}) a left join ({other}) b on a.{two} = b.{theirs} + 45", [one, new]),
        (f"select {one} from ({inner}) union select {theirs} from ({other})", [one]),
        (f"with t as ({inner}) select * from t union all select * from t where {two} > 2", names),
        *[(f"select * exclude ({one}) from ({inner})", rest)] * bool(rest),
    ]  # fmt: skip
    return generator.choice(forms)


@pytest.mark.parametrize("seed", range(4))
def test_random_queries_agree_with_duckdb(seed):
    generator = random.Random(seed)
    for _ in range(15):
        sql, names = _random_query(generator, generator.randint(1, 4))
        sql = f"select {generator.choice([*names, 'count(*)', '*'])} from ({sql})"
        assert isinstance(outcome(sql), list), sql
        assert our_reads(sql) == true_reads(sql), sql
