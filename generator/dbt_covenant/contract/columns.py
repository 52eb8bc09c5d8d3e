"""Where a field's values come from upstream."""

import re

from dbt_covenant.contract.expressions import names_read
from dbt_covenant.contract.model import Contract, Field

_NAME = re.compile(r'([^\W\d]\w*)|"((?:[^"]|"")+)"|`([^`]+)`')
_CONSTANTS = {"null", "true", "false", "current_date", "current_time", "current_timestamp"}


def upstream_column(field: Field) -> str | None:
    """The upstream column that the field passes on, or None if `from` is an expression."""
    if field.from_ is None:
        return field.name
    match = _NAME.fullmatch(field.from_)
    if not match or field.from_.lower() in _CONSTANTS:
        return None
    return match[1] or match[3] or match[2].replace('""', '"')


def upstream_names(field: Field) -> set[str]:
    """The names, in lower case, of the upstream columns that may go into the field."""
    column = upstream_column(field)
    return {column.lower()} if column else names_read(field.from_ or "")


def find_origin(field: Field) -> str:
    column = upstream_column(field)
    return " ".join((field.from_ or "").split()) if column is None else column.lower()


def pair_keys(contract: Contract, before: Contract) -> list[tuple[Field, Field]]:
    """Each field of the grain with the old major's. Empty if the grains differ, which lint reports."""
    if {*map(str.lower, contract.grain)} != {*map(str.lower, before.grain)}:
        return []
    return [(new, old) for new in contract.fields if new.name in contract.grain and (old := before.field(new.name))]
