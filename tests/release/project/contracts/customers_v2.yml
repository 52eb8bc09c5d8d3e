contract: customers
version: 2.0.0
owner: {team: accounts, contact: "#accounts"}
from: source('raw', 'customers')
grain: [customer_id, country_code]
fields:
  - {name: customer_id, type: bigint, required: true}
  - {name: country_code, type: string, from: country, required: true}
  - {name: email, type: string, unique: true, pattern: "@", classification: personal, lawful_basis: contract}
