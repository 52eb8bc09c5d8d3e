"""From the trees that sqlglot parses to a plan, in which every name is bound to a column."""
