contract: customers
version: 1.0.0
status: deprecated
sunset: 2099-01-01
owner: {team: accounts, contact: "#accounts"}
from: source('raw', 'customers')
grain: [customer_id]
fields:
  - {name: customer_id, type: bigint, required: true}
  - {name: country, type: string, enum: [SE, NO]}
