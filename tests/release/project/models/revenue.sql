select status, sum(total) as total from {{ ref('orders') }} group by status
