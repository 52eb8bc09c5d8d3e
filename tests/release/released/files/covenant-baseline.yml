# Findings that `contracts scan` lets pass. Written by `contracts scan --update-baseline`.
format: 1
findings:
  - {rule: unregistered-consumer, file: consumers/finance/no_large_refunds.sql, contract: orders}
  - {rule: undeclared-column, file: consumers/growth/notes.sql, contract: orders, field: note}
  - {rule: unregistered-consumer, file: consumers/growth/notes.sql, contract: orders}
