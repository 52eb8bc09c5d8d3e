select order_id, customer_id, status, total, coupon, placed_at, loaded_at, note from {{ source('raw', 'orders') }}
