"""`logicalTypeOptions`: bounds, lengths, patterns and formats."""

import datetime as dt

from dbt_covenant.contract.constraints import CONSTRAINT_KEYS
from dbt_covenant.contract.times import parse_date
from dbt_covenant.contract.types import FLOATS, INTEGERS, NUMBERS
from dbt_covenant.contract.values import parse_integer
from dbt_covenant.formats.odcs.column import OdcsProperty
from dbt_covenant.formats.odcs.conditions import write_literals
from dbt_covenant.formats.odcs.draft import own_keys
from dbt_covenant.formats.odcs.source import OdcsNode

_UUID = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
# Our key for each option that has one.
OPTION_KEYS = {key.odcs_option: name for name, key in CONSTRAINT_KEYS.items() if key.odcs_option}
# These are read together with their exclusive forms.
_BOUNDS = ("minimum", "maximum")
# Each is read as a row rule, which keeps the name of its test, unless the property also has our own key for it.
ROW_RULE_OPTIONS = {"minLength": ">=", "maxLength": "<="}


def read_options(column: OdcsProperty) -> None:
    options, kind = column.node["logicalTypeOptions"], column.type.kind
    for option, key in OPTION_KEYS.items():
        if option not in _BOUNDS and (option not in ROW_RULE_OPTIONS or own_keys(column.node)[key]):
            column.field.copy(key, options[option])
    _read_bound(column, "min", options["minimum"], options["exclusiveMinimum"])
    _read_bound(column, "max", options["maximum"], options["exclusiveMaximum"])
    for option, sign in ROW_RULE_OPTIONS.items():
        limit, key = options[option], OPTION_KEYS[option]
        is_row_rule = kind == "string" and limit.text.isdecimal() and key not in column.field
        if is_row_rule and (limit.take().text, sign) != ("0", ">="):
            column.condition(limit, key, f"length(@) {sign} {limit.text}")
    step = write_literals([options["multipleOf"].text], column.type) if kind in NUMBERS and kind not in FLOATS else None
    if step and step != "0":
        column.condition(options["multipleOf"].take(), "multiple_of", f"mod(@, {step}) = 0")
    if kind.startswith("timestamp"):
        column.field.copy("timezone", options["defaultTimezone"])
    if options["timezone"].word == str(kind == "timestamptz").lower():
        options["timezone"].take()
    _read_format(column, options["format"])


def _read_bound(column: OdcsProperty, key: str, inclusive: OdcsNode, exclusive: OdcsNode) -> None:
    # In version 3.0 the exclusive key is a flag on the inclusive one.
    if exclusive.word in ("true", "false") and exclusive.flag():
        exclusive = inclusive
    else:
        column.field.copy(key, inclusive)
    if not exclusive.text or exclusive.word in ("true", "false"):
        return
    if key not in column.field and (next_value := _next_value(column, exclusive.text, 1 if key == "min" else -1)):
        column.field.put(key, exclusive.take(), next_value)
    elif column.type.kind in NUMBERS and (number := write_literals([exclusive.text], column.type)):
        column.condition(exclusive.take(), f"exclusive_{key}", f"@ {'>' if key == 'min' else '<'} {number}")
    elif key not in column.field:
        column.field.put(key, exclusive, exclusive.text)
        exclusive.skip("the bound holds, but a value equal to it passes")


def _next_value(column: OdcsProperty, text: str, step: int) -> str | None:
    try:
        if column.type.kind == "date":
            return str(parse_date(text) + dt.timedelta(days=step))
        return str(parse_integer(text) + step) if column.type.kind in INTEGERS else None
    except (ValueError, OverflowError):
        return None


def _read_format(column: OdcsProperty, format: OdcsNode) -> None:
    if not format.text:
        return
    if column.type.kind == "string":
        if format.word == "uuid" and "pattern" not in column.field:
            column.field.put("pattern", format.take(), _UUID)
    elif column.type.kind in NUMBERS:
        if format.word.startswith("u") and "min" not in column.field:
            column.field.put("min", format, "0")
        if column.node["physicalType"].text:
            format.document_only()
        format.take()
    else:
        format.document_only()
