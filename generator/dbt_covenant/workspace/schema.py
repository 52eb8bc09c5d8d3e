"""`contracts schema`."""

import json

from dbt_covenant.contract.schema import json_schema

# Where `init` puts the schema, in the folder of the contracts.
SCHEMA_FILE = ".contract.schema.json"


def dump_schema() -> str:
    return json.dumps(json_schema(), indent=2)
