select trip_id, fare from published.trips where state = 'flown' order by cabin
select count(*) from trips
select count(t.*) from legs t
select * from legs
select l.* from legs l join riders on points = minutes
select gate from (select * from legs)
with a as (select * from trips), b as (select a.* from a where stops = 1) select cabin from b
with unused as (select fare from trips) select gate from legs
with a as (select fare, cabin from trips) select cabin from a
with trips as (select gate as state from legs) select state from trips
with trips as (select * from published.trips where stops > 0) select fare from trips
with a(x, y) as (select * from legs) select y from a
select y from (select * from legs) a(x, y)
select x from legs a(x)
select gate from (select * exclude (minutes) from legs)
select gate from (select * replace (minutes + 1 as trip_id) from legs)
select door from (select * rename (gate as door) from legs)
select l.* exclude (gate), r.city from legs l, riders r
select * like '%_id' from trips
select * not like '%_id' from legs
select * similar to '(gate|minutes)' from legs
select columns('^(fare|stops)$') from trips
select min(columns(*)) from legs
select min(columns(* exclude (gate))) from legs
select columns(['gate', 'minutes']) from legs
select columns(lambda c: c like 'min%') from legs
select gate from legs where columns('trip_id|minutes') between 4 and 99
select concat(*columns('trip_id|minutes')) from legs
select l from legs l
select to_json(legs) from legs
select count(*) from (select distinct * from (select cabin, state, stops from trips))
select count(distinct (gate, minutes)) from legs
select distinct on (gate) minutes from legs order by gate, minutes
select gate from (select distinct on (trip_id) * from legs order by trip_id, gate)
select gate, minutes from (select * from legs order by all limit 5)
select gate from (select * from legs order by 3, 2 limit 5)
select #2 from legs
select count(*) from (select columns('cabin|state') from trips group by all)
select gate, sum(minutes) from legs group by all order by all
select gate, count(*) from legs group by rollup (gate, trip_id)
select gate, grouping(trip_id) from legs group by grouping sets ((gate), (trip_id))
select cabin as c, sum(fare) as total from trips group by c having total > 5
select cabin, sum(fare) as stops from trips group by cabin having stops > 5
select cabin, max(fare) as stops from trips group by cabin having max(stops) > 1
select fare as stops from trips where stops = 1
select fare * 2 as twice from trips where twice > 400
select fare as stops from trips order by stops limit 3
select fare as stops from trips order by stops + 1, fare limit 3
select fare as stops, stops + 1 from trips
select fare as f, f + 1 as g, g * 2 from trips
select fare: stops + 1 from trips
select trip_id, row_number() over (order by fare, trip_id) as n from trips qualify n = 1
select fare, row_number() over (order by fare) as stops from trips qualify stops = 1
select sum(fare) over w from trips window w as (partition by cabin order by stops)
select sum(fare) over (w order by stops) from trips window w as (partition by cabin)
select count(*) filter (where cabin = 'Y') from trips
select string_agg(gate, ',' order by minutes, gate) from legs
select percentile_cont(0.5) within group (order by fare) from trips
select arg_max(gate, minutes * 1000 + trip_id) from legs
select city from trips join riders using (rider_id)
select gate from trips natural join legs
select count(*) from (select * exclude (state) from trips) natural join riders
select rider_id from trips full join riders using (rider_id)
select fare from trips t semi join legs l on t.trip_id = l.trip_id
select * from legs anti join trips using (trip_id)
select gate from legs l asof join trips t on l.minutes >= t.fare
select gate, city from legs positional join riders
select gate from (legs l join trips t on l.trip_id = t.trip_id) join riders r on r.rider_id = t.rider_id
select trips.fare from published.trips, published.riders where published.riders.points = trips.stops
select riders.fare from trips as riders
select a.fare from trips a join trips b on a.trip_id = b.stops
select city from riders r where exists (select * from trips t where t.rider_id = r.rider_id)
select city from riders r where not exists (select fare from trips where stops = points)
select city from riders where rider_id in (select rider_id from trips where state = 'void')
select city from riders where points > all (select stops from trips)
select city from riders where (rider_id, state) in (select rider_id, cabin from trips)
select (select max(minutes) from legs where minutes < fare) from trips
select (select max(fare) from trips where state = riders.state) from riders
select x.gate from trips t, lateral (select * from legs where legs.trip_id = t.trip_id) x
select x.n from trips t left join lateral (select fare + 1 as n) x on true
select array(select gate from legs order by 1)
select gate from legs union select city from riders
select gate from (select * from legs union select * from legs)
select gate from (select * from legs union all select * from legs)
select gate from (select * from legs intersect select * from legs where minutes > 99)
select cabin from (select columns('cabin|state') from trips except select columns('cabin|state') from trips where fare > 800)
select gate from (select * from legs union all select rider_id, city, points from riders)
select city from (select * from legs union all by name select * from riders)
select * from (select gate from legs union all by name select city from riders)
(select gate from legs order by minutes, gate limit 2) union all (select city from riders) order by gate
select unnest(extras) from trips
select e from trips, unnest(extras) as u(e)
select u.e from trips t cross join unnest(t.extras) with ordinality as u(e, n)
select unnest(route) from trips
select route.origin from trips
select t.route.miles, route['origin'] from trips t
select route.* from trips
select origin from (select route.* from trips)
select (route).origin from trips
select extras[1], extras[1:stops] from trips
select {'fare': stops, 'cabin': 1} from trips
select struct_pack(fare := stops) from trips
select list_transform(extras, lambda fare: fare || cabin) from trips
select list_filter([1, 2], lambda x, i: x > stops + i) from trips
select [fare || cabin for fare in extras if fare <> state] from trips
select cabin.lower(), t.state.upper() from trips t
select date '2026-01-01' + interval (stops) day from trips
select date_trunc('month', date '2026-01-01' + stops), extract(year from date '2026-01-01' + fare) from trips
select cast(fare as varchar) collate nocase, stops::text like cabin escape '!' from trips
select fare between stops and trip_id, cabin is distinct from state from trips
select 'bag' in extras from trips
select * from (select cabin, state, fare from trips) pivot (sum(fare) for state in ('flown', 'void'))
select trip_id from legs pivot (sum(minutes) for gate in ('A' as a, 'B' as b))
select a from (select * from legs) pivot (sum(minutes) for gate in ('A' as a, 'B' as b))
pivot trips on cabin using sum(fare) group by stops
pivot legs on gate in ('A', 'B') using sum(minutes)
with p as (pivot trips on cabin using count(*) group by state) select state from p
unpivot (select trip_id, fare, stops from trips) on fare, stops into name k value v
select v from trips unpivot (v for k in (fare, stops))
select cabin, k from (unpivot trips on fare, stops into name k value v)
unpivot legs on columns(* exclude (gate))
with recursive r(n) as (select stops from trips union all select n + 1 from r where n < 2) select n from r
with recursive r as (select * from legs union all select r.* from r where false) select gate from r
from legs
from legs select gate where minutes > 50
from (from legs where minutes > 50) select gate
select v.x from (values (1), (2)) v(x) join trips on stops = x
select i from range(3) r(i), trips where i = stops
select count(*) from trips using sample 100%
select "FARE", T."Cabin" from Published.TRIPS t
select gate from legs limit (select max(stops) from trips)
select note, fare from notes join trips on notes.trip_id = trips.trip_id
select fare from trips where trip_id in (select trip_id from notes n where n.note > '')
create table copied as select * from legs; select * from copied
create temp table copied as select * from legs; select gate from copied
create temp view v as select * from trips where stops = 1; create temp view w as select * from v; select fare from w
create temp table legs as select 1 as gate; select gate from legs
insert into notes select trip_id, gate from legs where minutes > 60
insert into notes by name select gate as note from legs
with l as (select * from legs) insert into notes (note) select gate from l
insert into notes values ((select max(fare) from trips), 'x')
update notes set note = (select max(gate) from legs where legs.trip_id = notes.trip_id)
update notes n set note = t.cabin from (select * from trips) t where t.stops + 1 = n.trip_id and t.cabin = 'J'
delete from notes using legs where legs.trip_id = notes.trip_id
delete from notes where trip_id in (select stops + 1 from trips)
merge into notes n using (select * from trips where fare = 57 limit 1) t on n.trip_id = t.trip_id when matched and t.stops > 0 then update set note = t.cabin when not matched then insert values (t.rider_id, t.state)
set variable top = (select max(fare) from trips); select getvariable('top')
summarize legs
table legs
select gate from legs order by minutes, gate fetch first 3 rows only
select route.origin.upper() from trips
select a.fare, b.state from ((trips a join trips b on a.trip_id = b.stops))
