select sku, price from {{ source('raw', 'products') }}
