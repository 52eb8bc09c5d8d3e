# Each case has a query, the edits of it that give the `same` results, and those that give `other` ones. DuckDB checks
# those labels. An edit with other results lists the rule that must report it, and words that the report must show.
# A mapping has several models, of which `final` is published. The sources are in estate.py.
filters:
  before: select k, a from raw.loose where a between 1 and 2 and b <> 0
  same:
    - select k, a from raw.loose where not (a < 1 or a > 2 or b = 0)
    - select k, a from raw.loose where b not in (0) and 2 >= a and 1 <= a and 1 = 1
    - select k, a from raw.loose where a between 1 and 2 and b != 0 order by k
    - {up: "select * from raw.loose where b <> 0", final: "select k, a from m.up where a between 1 and 2"}
    - {up: "select k as id, a as x, b as y from raw.loose", mid: "select * from m.up where y <> 0", final: "select id as k, x as a from m.mid where x between 1 and 2"}
    - with flagged as (select *, b <> 0 as is_in from raw.loose) select k, a from flagged where is_in = true and a between 1 and 2
  other:
    - ["select k, a from raw.loose where a between 1 and 3 and b <> 0", rows-changed, "3"]
    - ["select k, a from raw.loose where a between 1 and 2 or b <> 0", rows-changed, OR]
    - ["select k, a from raw.loose where a between 1 and 2 and b is distinct from 0", rows-changed, DISTINCT]
    - ["select k, a from raw.loose where a between 1 and 2 and b <> 0 order by k, a limit 1", rows-changed, LIMIT]
inlined_model:
  before: {up: "select k, a + b as total from raw.loose where k > 0", final: "select k, total from m.up"}
  same:
    - select k, b + a as total from raw.loose where k > 0
    - {up: "select k, a + b as total from raw.loose where k > 0", mid: "select * from m.up", final: "select k, total from m.mid"}
    - {up: "select k, a + b as both_parts from raw.loose", final: "select k, both_parts as total from m.up where k > 0"}
  other:
    - [{up: "select k, a - b as total from raw.loose where k > 0", final: "select k, total from m.up"}, derivation-changed, "-"]
filters_that_tests_make_idle:
  before: select k, a from raw.parent
  same:
    - select k, a from raw.parent where k is not null
    - select k, a from raw.parent where a in (0, 1, 2)
    - select k, a from raw.parent where a <> 7
    - select distinct k, a from raw.parent
    - select k, coalesce(a, 0) as a from raw.parent
    - select cast(k as bigint) as k, a from raw.parent
  other:
    - ["select k, a from raw.parent where b is not null", rows-changed, "NULL"]
    - ["select k, a from raw.parent where a in (0, 1)", rows-changed, IN]
accepted_values_allow_null:
  before: select k, a from raw.child
  other:
    - ["select k, a from raw.child where b in (0, 1, 2)", rows-changed, IN]
the_other_accepted_values:
  before: select k from raw.parent where a <> 0
  same: ["select k from raw.parent where a in (1, 2)"]
having:
  before: select k, sum(a) as total from raw.loose group by k having count(*) > 1 and k > 0
  same:
    - select k, total from (select k, sum(a) as total, count(1) as n from raw.loose group by 1) where n > 1 and k > 0
    - select k, sum(a) as total from raw.loose where k > 0 group by all having count(*) > 1
  other:
    - ["select k, sum(a) as total from raw.loose group by k having count(b) > 1 and k > 0", rows-changed, COUNT(b)]
    - ["select k, sum(a) as total from raw.loose group by k, b having count(*) > 1 and k > 0", rows-changed, GROUP BY]
aggregates:
  before: select k, count(*) as n, sum(case when a = 1 then b end) as total, count(*) filter (where b = 1) as ones from raw.child group by k
  same:
    - select k, count(1) as n, sum(b) filter (where a = 1) as total, count(case when b = 1 then 1 end) as ones from raw.child group by k
    - select k, count(a) as n, sum(if(a = 1, b, null)) as total, count(*) filter (where b = 1) as ones from raw.child group by k
  other:
    - ["select k, count(b) as n, sum(case when a = 1 then b end) as total, count(*) filter (where b = 1) as ones from raw.child group by k", derivation-changed, COUNT(b)]
    - ["select k, count(*) as n, sum(case when a = 1 then b else 0 end) as total, count(*) filter (where b = 1) as ones from raw.child group by k", derivation-changed, ELSE 0]
group_key_that_a_key_determines:
  before: select p.k, count(*) as n from raw.parent p join raw.loose l on l.k = p.k group by p.k
  same:
    - select p.k, p.a, count(*) as n from raw.parent p join raw.loose l on l.k = p.k group by p.k, p.a
    - select l.k, count(*) as n from raw.parent p, raw.loose l where l.k = p.k group by l.k
    - select k, count(*) as n from raw.loose join raw.parent using (k) group by k
  other:
    - ["select p.k, count(*) as n from raw.parent p join raw.loose l on l.k = p.k group by p.k, l.a", rows-changed, l.a]
conditionals:
  before: select k, coalesce(b, 0) as b, case when a = 1 then 5 else 6 end as size, nullif(a, 0) as a from raw.loose
  same:
    - select k, case when b is null then 0 else b end as b, if(a = 1, 5, 6) as size, case when a = 0 then null else a end as a from raw.loose l
    - select k, case when b is not null then b else 0 end as b, case l.a when 1 then 5 else 6 end as size, nullif(a, 0) as a from raw.loose l
  other:
    - ["select k, coalesce(b, 0) as b, case when a <> 1 then 6 else 5 end as size, nullif(a, 0) as a from raw.loose", derivation-changed, "<>"]
left_join:
  before: select l.k, p.a from raw.loose l left join raw.parent p on p.k = l.k and p.b = 1
  same:
    - select l.k, p.a from raw.parent p right join raw.loose l on p.k = l.k and p.b = 1
    - select l.k, p.a from raw.loose l left join (select * from raw.parent where b = 1) p using (k)
    - {up: "select k, a from raw.parent where b = 1", final: "select l.k, p.a from raw.loose l left outer join m.up p on l.k = p.k"}
  other:
    - ["select l.k, p.a from raw.loose l left join raw.parent p on p.k = l.k where p.b = 1", rows-changed, p.b = 1]
    - ["select l.k, p.a from raw.loose l left join raw.parent p on p.k = l.k", derivation-changed, p.b = 1]
    - ["select l.k, p.a from raw.loose l full join raw.parent p on p.k = l.k and p.b = 1", rows-changed, FULL]
left_join_that_a_filter_makes_inner:
  before: select l.k, p.a from raw.loose l left join raw.parent p on p.k = l.k where p.b > 0
  same: ["select l.k, p.a from raw.loose l join raw.parent p on p.k = l.k and p.b > 0"]
join_that_always_matches:
  before: select c.k, p.b from raw.child c left join raw.parent p on p.k = c.k
  same: ["select c.k, p.b from raw.child c join raw.parent p on p.k = c.k"]
full_join:
  before: select l.k, c.a from raw.loose l full join raw.child c on l.k = c.k and l.a = c.a
  same: ["select l.k, c.a from raw.child c full join raw.loose l on c.a = l.a and c.k = l.k"]
distinct:
  before: select distinct k, a from raw.loose
  same:
    - select k, a from raw.loose group by a, k
    - select distinct k, a from raw.loose group by 1, 2
  other:
    - ["select k, a from (select distinct k, a, b from raw.loose)", rows-changed, DISTINCT]
exists:
  before: select k, a from raw.parent p where exists (select 1 from raw.loose l where l.k = p.k)
  same:
    - select k, a from raw.parent where k in (select k from raw.loose)
    - select k, a from raw.parent where k in (select distinct k from raw.loose)
    - select p.k, p.a from raw.parent p semi join raw.loose l on l.k = p.k
    - select p.k, p.a from raw.parent p join (select distinct k from raw.loose) l on l.k = p.k
  other:
    - ["select p.k, p.a from raw.parent p join raw.loose l on l.k = p.k", rows-changed, EXISTS]
not_exists:
  before: select k, a from raw.parent p where not exists (select 1 from raw.loose l where l.k = p.k)
  same:
    - select p.k, p.a from raw.parent p anti join raw.loose l on l.k = p.k
    - select p.k, p.a from raw.parent p left join raw.loose l on l.k = p.k where l.k is null
  other:
    - ["select k, a from raw.parent where k not in (select k from raw.loose)", rows-changed, IN]
    - ["select p.k, p.a from raw.parent p left join raw.loose l on l.k = p.k where l.b is null", rows-changed, l.b]
not_in_without_nulls:
  before: select k from raw.parent p where not exists (select 1 from raw.child c where c.k = p.k)
  same:
    - select k from raw.parent where k not in (select k from raw.child)
    - select p.k from raw.parent p left join raw.child c on c.k = p.k where c.a is null
unions:
  before: select k, a from (select k, a from raw.loose union all select k, b from raw.child) where a > 0
  same:
    - select k, a from raw.loose where a > 0 union all select k, b from raw.child where b > 0
    - select k, b as a from raw.child where b > 0 union all select k, a from raw.loose where a > 0
  other:
    - ["select k, a from raw.loose where a > 0 union all select k, b from raw.child", rows-changed, "> 0"]
    - ["select k, a from raw.loose where a > 0 union select k, b from raw.child where b > 0", rows-changed, DISTINCT]
union_distinct:
  before: select k from raw.loose union select k from raw.child
  same:
    - select distinct k from (select k from raw.child union all select k from raw.loose)
    - select distinct k from raw.loose union select k from raw.child
except_all_takes_one_row_for_each:
  before: select k from raw.loose except select k from raw.parent
  other:
    - ["select distinct k from (select k from raw.loose except all select k from raw.parent)", rows-changed, EXCEPT]
first_rows:
  before: select k, a from raw.child qualify row_number() over (partition by k order by a desc) = 1
  same:
    - select k, a from (select *, row_number() over (partition by k order by a desc) as n from raw.child) where n <= 1
    - select distinct on (k) k, a from raw.child order by k, a desc
  other:
    - ["select distinct on (k) k, a from raw.child order by k, a", rows-changed, DISTINCT ON]
    - ["select k, a from raw.child qualify row_number() over (partition by k order by a desc) <= 2", rows-changed, "2"]
filters_and_windows:
  before: select k, a from (select * from raw.child qualify row_number() over (partition by k order by a) = 1) where k > 0 and b = 1
  same:
    - select k, a from (select * from raw.child where k > 0 qualify row_number() over (partition by k order by a) = 1) where b = 1
  other:
    - ["select k, a from raw.child where k > 0 and b = 1 qualify row_number() over (partition by k order by a) = 1", rows-changed, window]
filters_and_limits:
  before: select k from (select k from raw.parent order by k limit 2) where k > 0
  other:
    - ["select k from raw.parent where k > 0 order by k limit 2", rows-changed, limit]
constant_padded_by_two_joins:
  before: select l.k, x.one from raw.loose l left join (select p.k, c.one from raw.parent p left join (select k, 1 as one from raw.child) c on c.k = p.k where c.k > 0) x on x.k = l.k
  other:
    - ["select l.k, 1 as one from raw.loose l left join (select p.k from raw.parent p join raw.child c on c.k = p.k where c.k > 0) x on x.k = l.k", derivation-changed, ""]
new_column_under_a_distinct_star:
  before: {up: "select k from raw.loose", mid: "select distinct * from m.up", final: "select k from m.mid"}
  other:
    - [{up: "select k, a from raw.loose", mid: "select distinct * from m.up", final: "select k from m.mid"}, rows-changed, DISTINCT]
columns_reordered_under_a_union_of_stars:
  before: {up: "select k, a from raw.loose", mid: "select k, a from raw.child union all select * from m.up", final: "select k from m.mid"}
  other:
    - [{up: "select a, k from raw.loose", mid: "select k, a from raw.child union all select * from m.up", final: "select k from m.mid"}, derivation-changed, ""]
unknown_column_excluded_under_a_distinct_star:
  before: select k from (select distinct * from raw.bare)
  other:
    - ["select k from (select distinct * exclude (b) from raw.bare)", rows-changed, DISTINCT]
unknown_column_replaced:
  before: {up: "select * from raw.bare", final: "select k, a from m.up"}
  other:
    - [{up: "select * replace (a + 1 as a) from raw.bare", final: "select k, a from m.up"}, derivation-changed, "+ 1"]
text_that_equals_a_number:
  before: select length(cast(c.code as text)) as n from raw.codes c join raw.loose l on l.k = c.code
  other:
    - ["select length(cast(l.k as text)) as n from raw.codes c join raw.loose l on l.k = c.code", derivation-changed, ""]
a_month_and_a_day:
  before: select day(make_date(2025, 1, 28 + k) + interval 1 month + interval 1 day) as n from raw.loose
  other:
    - ["select day(make_date(2025, 1, 28 + k) + interval 1 day + interval 1 month) as n from raw.loose", derivation-changed, MONTH]
bare_name_that_may_be_the_outer_column:
  before: with o as (select k, k as low from raw.loose) select k from o where exists (select 1 from raw.bare i where i.k > low)
  other:
    - ["with o as (select k, k + 1 as low from raw.loose) select k from o where exists (select 1 from raw.bare i where i.k > low)", rows-changed, "+ 1"]
bare_name_that_the_inner_table_has:
  before: select k from raw.loose where k in (select k from raw.bare)
  same:
    - select k from raw.loose where k in (select i.k from raw.bare i)
    - with b as (select k from raw.bare) select k from raw.loose where k in (select k from b)
  other:
    - ["select k from raw.loose o where k in (select o.k from raw.bare)", rows-changed, ""]
