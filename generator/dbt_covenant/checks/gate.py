"""Checks that only the gate can make, because it knows the rows that it accepted and those that it held."""

from collections.abc import Iterator

from dbt_covenant.checks.check import EARLIER, QuarantineCheck, RowChangeCheck
from dbt_covenant.checks.rows import show_fields
from dbt_covenant.contract.constraints import not_among
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.transitions import describe_transitions, list_reachable_values
from dbt_covenant.engines.engine import Engine


def row_change_checks(contract: Contract, engine: Engine) -> Iterator[RowChangeCheck]:
    if contract.publish != "gated" or not contract.grain:
        return
    for field in contract.fields:
        if field.transitions is not None:
            promised = f"{field.name} moves only {describe_transitions(field)}"
            yield _row_change_check("transitions", promised, _breaks_transitions(field, engine), field, engine)
        if field.immutable:
            # The package compares the two values, because it can do that for every type.
            yield _row_change_check(
                "immutable", f"{field.name} never changes in a published row", "1 = 1", field, engine
            )


def quarantine_checks(contract: Contract) -> Iterator[QuarantineCheck]:
    if contract.publish == "gated" and contract.quarantine:
        most = contract.quarantine.max
        limit = f"{most} of a batch" if most.is_share else f"{most} {'row' if most.amount == 1 else 'rows'}"
        promised = f"rows that break a rule are held back, up to {limit}"
        yield QuarantineCheck(rule="quarantine", promised=promised, fields=(), severity="warning")


def _row_change_check(rule: str, promised: str, violation: str, field: Field, engine: Engine) -> RowChangeCheck:
    return RowChangeCheck(
        rule=rule,
        promised=promised,
        fields=(field.name,),
        column=field,
        severity=field.severity,
        shown=show_fields([field], engine),
        compared=engine.identifier(field.name),
        violation=violation,
    )


def _breaks_transitions(field: Field, engine: Engine) -> str:
    """A value that was NULL, or that has since left the enum, may become any other."""
    name = engine.identifier(field.name)
    forbidden = (
        f"({EARLIER} = {engine.literal(value, field.type)}"
        f" and ({name} is null or {not_among(name, reachable, field.type, engine)}))"
        for value, reachable in sorted(list_reachable_values(field).items())
    )
    return " or ".join(forbidden)
