"""Words that stand in SQL for what only a real run could fill in."""

# A value that a BI tool, a scheduler or `--vars` supplies.
PARAMETER = "__parameter__"
# In the name of a relation, a part that only dbt knows.
UNKNOWN_NAME = "*"
# Before a name in a star's EXCLUDE list: the column need not exist.
OPTIONAL = "__optional__"

# The schemas of what `ref`, `source` and `this` give. A source's or another package's name follows its marker.
REF = "__ref__"
PACKAGE = "__package__"
SOURCE = "__source__"
THIS = "__this__"

# A schema and a name, in lower case. The schema is empty, as written, or one of the markers above.
TableKey = tuple[str, str]
