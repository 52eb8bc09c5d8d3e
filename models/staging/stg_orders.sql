with priced as (
    select
        *,
        quantity * unit_price_cents - discount_cents as net_cents
    from {{ ref('app_orders') }}
    where not is_test
)

select
    id as order_id,
    customer_id,
    sku,
    quantity,
    lower(state) as status,
    cast(round(net_cents * (1 + tax_rate)) as bigint) as total_cents,
    discount_cents,
    coupon,
    device,
    created_at as placed_at,
    loaded_at
from priced
