"""Each promise of a contract as a typed check. The dbt tests, the gate and `validate` all run these."""
