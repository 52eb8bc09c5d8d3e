select flight_date, carrier, flight_number, origin, departed_at
from {{ ref('stg_flights') }}
-- The script moves this clock, so that the year's flights arrive as they did.
where departed_at <= (select timezone('America/New_York', moment) from {{ source('script', 'clock') }})
