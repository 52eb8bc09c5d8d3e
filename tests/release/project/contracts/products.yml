contract: products
version: 1.0.0
owner: {team: catalogue, contact: "#catalogue"}
from: ref('products')
publish: in_place
grain: [sku]
fields:
  - {name: sku, type: string, required: true}
  - {name: price, type: int, unit: EUR, min: 1, drift: {median_within: 50%}}
volume: {within: 50%, trailing: 1}
