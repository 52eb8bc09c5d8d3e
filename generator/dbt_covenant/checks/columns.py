"""Checks on the columns of a model or source that is published in place, where no view shapes them."""

from collections.abc import Iterator, Sequence

from dbt_covenant.checks.check import Check, ColumnTypesCheck, ProhibitedColumnsCheck
from dbt_covenant.contract.model import Contract
from dbt_covenant.engines.engine import Engine


def column_checks(contract: Contract, prohibited: Sequence[str], engine: Engine) -> Iterator[Check]:
    yield ColumnTypesCheck(
        rule="types",
        promised="every field is there, with its type or a narrower one",
        fields=(),
        types={field.name: engine.type(field.type) for field in contract.fields},
    )
    if names := tuple(sorted({name.lower() for name in (*contract.prohibited, *prohibited)})):
        promised = f"no column is named {', '.join(names)}"
        yield ProhibitedColumnsCheck(rule="prohibited", promised=promised, fields=(), names=names)
