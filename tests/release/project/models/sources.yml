sources:
  - name: raw
    tables: [{name: orders}, {name: customers}, {name: products}]
