# yaml-language-server: $schema=../docs/contract.schema.json
contract: customers
version: 2.0.0
description: One row for each customer account.
owner: {team: accounts, contact: "#accounts"}
from: ref('stg_customers')
producer_sql: [models/staging/stg_customers.sql]
grain: [customer_id]
retention: Until two years after the account is closed.

fields:
  - {name: customer_id, type: bigint, required: true}
  - {name: email, type: string, required: true, unique: true, classification: personal, lawful_basis: contract}
  - name: country_code
    type: string
    required: true
    meaning: The ISO 3166-1 alpha-2 code of the country that orders are sent to.
    pattern: '^[A-Z]{2}$'
  - {name: signed_up_on, type: date, required: true}

consumers:
  - name: sales_dashboard
    team: growth
    contact: "#growth"
    pin: ^2
    sql: [consumers/sales_dashboard/sales_by_country.sql]
    reads: [customer_id, country_code]
  - name: fulfilment
    team: logistics
    contact: "#logistics"
    pin: ^2
    sql: [models/fulfilment/parcels.sql]
    reads: [customer_id, country_code]

migration: {plan: contracts/migrations/customers_v2.md, acknowledged_by: [sales_dashboard, fulfilment]}

changelog:
  - {version: 2.0.0, summary: Replaced country with country_code., fields: [country, country_code]}
