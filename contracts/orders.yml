# yaml-language-server: $schema=../docs/contract.schema.json
contract: orders
version: 1.1.0
description: One row for each order that a customer placed in the last 14 days.
owner: {team: checkout, contact: "#checkout", oncall: checkout-oncall}
from: ref('stg_orders')
publish: gated
producer_sql: [models/staging/stg_orders.sql]
grain: [order_id]
population: Every order that a customer placed, paid or not. Test orders are left out.

fields:
  - {name: order_id, type: bigint, required: true, description: The number on the receipt.}
  - {name: customer_id, type: bigint, required: true, references: customers.customer_id}
  - {name: sku, type: string, required: true, references: products.sku}
  - {name: quantity, type: int, required: true, min: 1, description: Items of the one product.}
  - name: status
    type: string
    required: true
    description: Where the payment stands now. Only a paid order is revenue.
    enum: [pending, paid, refunded, cancelled]
  - name: total_cents
    type: bigint
    required: true
    meaning: Charged at checkout, after discounts, tax included, before refunds.
    unit: cents
    min: 0
    max: 500000
    drift: {median_within: 50%}
  - {name: coupon, type: string, pattern: '^[A-Z0-9]+$', max_null_rate: 95%, severity: warning}
  - {name: device, type: string, default: unknown, enum: [web, ios, android, unknown]}
  - {name: placed_at, type: timestamp, timezone: UTC, required: true, not_future: true, description: When checkout ended.}
  - {name: loaded_at, type: timestamp, timezone: UTC, required: true, description: When the row reached the warehouse.}

prohibited: [email]

rules:
  - {name: paid_orders_cost_something, assert: total_cents > 0, where: status = 'paid'}

calendar: {timezone: America/Chicago}
freshness:
  field: loaded_at
  by: "06:00"
  max_age: 2h
  lag: {since: placed_at, p95: 15m}
volume: {field: placed_at, within: 40%}

consumers:
  - name: finance
    team: finance
    contact: "#finance"
    pin: ^1
    sql: [models/finance/daily_revenue.sql, consumers/finance/month_close.sql]
    reads: [status, total_cents, placed_at]
    handles: {status: [pending, paid, refunded, cancelled]}
    expects: [contracts/expectations/finance/*.sql]
  - name: sales_dashboard
    team: growth
    contact: "#growth"
    pin: ^1
    sql: [consumers/sales_dashboard/*.sql]
    reads: [customer_id, sku, quantity, status, total_cents, device]
  - name: fulfilment
    team: logistics
    contact: "#logistics"
    pin: ^1
    sql: [models/fulfilment/parcels.sql]
    reads: [order_id, customer_id, sku, quantity, status]

changelog:
  - {version: 1.1.0, summary: Added device., fields: [device]}
