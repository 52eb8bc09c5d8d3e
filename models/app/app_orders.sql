-- Stands in for the table that the checkout service writes: an order every half hour for the last 14 days.
-- The rows follow the clock, so that the promises on freshness and volume hold on any date.
{{ config(materialized='table') }}

with slots as (
    select {{ covenant.now().timestamp() | int }} // 1800 - age as id
    from range(1, 14 * 48 + 1) as ages (age)
),

catalogue as (
    select sku, price_cents, row_number() over (order by sku) - 1 as place
    from {{ ref('app_products') }}
)

select
    slots.id,
    1 + slots.id % 7 as customer_id,
    catalogue.sku,
    cast(1 + slots.id % 3 as integer) as quantity,
    catalogue.price_cents as unit_price_cents,
    case when slots.id % 4 = 0 then 'WELCOME5' end as coupon,
    case when slots.id % 4 = 0 then 500 else 0 end as discount_cents,
    0.08 as tax_rate,
    case slots.id % 11 when 0 then 'PENDING' when 1 then 'REFUNDED' when 2 then 'CANCELLED' else 'PAID' end as state,
    case slots.id % 13 % 4 when 0 then 'web' when 1 then 'ios' when 2 then 'android' end as device,
    '4242424242424242' as card_number,
    -- Customer 0 places the test orders. There is none today, so no data test would miss the filter that keeps them out.
    customer_id = 0 as is_test,
    epoch_ms(slots.id * 1800 * 1000) as created_at,
    created_at + interval 3 minute as loaded_at
from slots
inner join catalogue on catalogue.place = slots.id % 5
