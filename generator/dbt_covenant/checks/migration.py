"""The check that a major agrees with the one before it."""

from collections.abc import Iterable

from dbt_covenant.checks.check import ComparedColumn, MajorParityCheck
from dbt_covenant.checks.rows import show_fields
from dbt_covenant.contract.columns import find_origin, pair_keys
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.names import relation_call
from dbt_covenant.contract.types import NUMBERS, DataType
from dbt_covenant.engines.engine import Engine


def find_compared_major(contract: Contract, contracts: Iterable[Contract]) -> Contract | None:
    """The major that `migration.parity` compares this one with, for as long as that is built."""
    if not (contract.migration and contract.migration.parity):
        return None
    earlier = (other for other in contracts if other.name == contract.name and other.major < contract.major)
    before = max(earlier, key=lambda other: other.major, default=None)
    return before if before and before.is_built else None


def build_parity_check(contract: Contract, before: Contract, engine: Engine) -> MajorParityCheck | None:
    """None if both the rows and all the fields have changed."""
    keys = pair_keys(contract, before)
    unchanged = [
        (new, old)
        for new in contract.fields
        if new.name not in contract.grain
        and (old := before.field(new.name))
        and _describe_values(old) == _describe_values(new)
    ]
    same_rows = contract.population == before.population
    key_names = ", ".join(new.name for new, _ in keys)
    promises = [f"the same values of {key_names}"] if same_rows else []
    if unchanged:
        promises.append(f"the same {', '.join(new.name for new, _ in unchanged)} for each {key_names} in both")
    if not promises:
        return None
    is_personal = any(field.is_personal for pair in keys for field in pair)
    return MajorParityCheck(
        rule="parity",
        promised=f"it and v{before.major} have {', and '.join(promises)}",
        fields=tuple(new.name for new, _ in (*keys, *unchanged)),
        label=f"v{before.major}",
        shown=() if is_personal else show_fields((new for new, _ in keys), engine),
        reads_personal=is_personal,
        needs=(relation_call(before),),
        key=tuple(_spell_key(new, old, engine) for new, old in keys),
        old_key=tuple(_spell_key(old, new, engine) for new, old in keys),
        columns=tuple(
            ComparedColumn(engine.identifier(new.name), engine.identifier(old.name), engine.type(new.type))
            for new, old in unchanged
        ),
        same_rows=same_rows,
    )


def _describe_values(field: Field) -> tuple[object, ...]:
    """All that decides which value a row has in the field. Constraints and wording do not."""
    members = {member.name: _describe_values(member) for member in field.members}
    meaning = (field.meaning, field.unit, field.currency_field, field.timezone)
    return (field.type, find_origin(field), field.default, *meaning, members)


def _spell_key(field: Field, other: Field, engine: Engine) -> str:
    name = engine.identifier(field.name)
    if field.type == other.type or {field.type.kind, other.type.kind} <= set(NUMBERS):
        return name
    return f"cast({name} as {engine.type(DataType('string'))})"
