-- A day of trading without one paid order means that payments are not being recorded.
select cast(placed_at as date) as placed_on
from orders
group by placed_on
having count(*) >= 24 and count(case when status = 'paid' then 1 end) = 0
