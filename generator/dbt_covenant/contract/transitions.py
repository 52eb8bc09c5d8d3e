"""The steps that a field's value may take from one batch to the next."""

from dbt_covenant.contract import wording
from dbt_covenant.contract.model import Field
from dbt_covenant.contract.values import parse_value
from dbt_covenant.findings import Value


def list_steps(field: Field) -> dict[Value, tuple[Value, ...]]:
    """`transitions`, with each value read by the field's type."""

    def read(value: Value) -> Value:
        return parse_value(value, field.type, field.timezone) if isinstance(value, str) else value

    return {read(start): tuple(map(read, ends)) for start, ends in (field.transitions or {}).items()}


def list_reachable_values(field: Field) -> dict[Value, set[Value]]:
    """For each value, itself and all that can follow it. Any number of steps may pass between two builds."""
    steps = list_steps(field)
    reachable = {}
    for start in (*(field.enum or ()), *steps, *(end for ends in steps.values() for end in ends)):
        found, waiting = {start}, [start]
        while waiting:
            new = set(steps.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        reachable[start] = found
    return reachable


def describe_transitions(field: Field) -> str:
    """The words that follow "it moves only", without any personal value."""
    if field.is_personal:
        return "along its listed steps"
    steps = (
        f"from {wording.list_values([start])} to {wording.list_values(ends)}"
        for start, ends in list_steps(field).items()
        if ends
    )
    return "; ".join(steps) or "from NULL to its first value"
