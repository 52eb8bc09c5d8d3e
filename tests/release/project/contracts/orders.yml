contract: orders
version: 1.0.0
description: One row for each order.
owner: {team: checkout, contact: "#checkout"}
from: ref('stg_orders')
publish: gated
grain: [order_id]
fields:
  - {name: order_id, type: bigint, required: true}
  - {name: customer_id, type: bigint, references: customers.customer_id}
  - {name: status, type: string, enum: [paid, refunded]}
  - {name: total, type: "decimal(9,2)", meaning: Tax included., unit: EUR, min: 0, max: 500, drift: {median_within: 50%}}
  - {name: coupon, type: string, pattern: '^[A-Z]+$', max_null_rate: 50%, severity: warning}
  - {name: placed_at, type: timestamp, timezone: UTC, not_future: true}
  - {name: loaded_at, type: timestamp, timezone: UTC}
rules:
  - {name: paid_orders_cost_something, assert: total > 0, where: status = 'paid'}
calendar: {timezone: Europe/Oslo, days: business, holidays: [2026-01-01]}
freshness: {field: loaded_at, by: "09:00", max_age: 12h, lag: {since: placed_at, p95: 2h, window: 2d}}
volume: {field: placed_at, within: 50%, trailing: 2, min: 1, max: 100}
consumers:
  - name: finance
    team: finance
    contact: "#finance"
    pin: ^1
    sql: [consumers/finance/month_close.sql, models/revenue.sql]
    reads: [order_id, status, total]
    expects: [consumers/finance/no_large_refunds.sql]
