"""Checks on the columns of a model or source that is published in place, where no view shapes them."""

from collections.abc import Iterator, Sequence

from dbt_covenant.checks.check import Check
from dbt_covenant.contract.model import Contract
from dbt_covenant.engines.engine import Engine


def column_checks(contract: Contract, prohibited: Sequence[str], engine: Engine) -> Iterator[Check]:
    types = {field.name: engine.type(field.type) for field in contract.fields}
    promised = "every field is there, with its type or a narrower one"
    yield Check("types", promised, "column_types", {"columns": types})
    if names := sorted({name.lower() for name in (*contract.prohibited, *prohibited)}):
        yield Check("prohibited", f"no column is named {', '.join(names)}", "no_columns", {"names": names})
