"""dbt's cross-database macros. Each gives SQL that reads the same columns as dbt's, and parses in every dialect."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from dbt_covenant.engines.records import engine_named
from dbt_covenant.markers import OPTIONAL

# The parameters by dbt's names, and the SQL.
_FORMATS = {
    "any_value(expression)": "any_value({expression})",
    "array_append(array, new_element)": "dbt_array_append({array}, {new_element})",
    "array_concat(array_1, array_2)": "dbt_array_concat({array_1}, {array_2})",
    "bool_or(expression)": "bool_or({expression})",
    "cast(field, type)": "cast({field} as {type})",
    "cast_bool_to_text(field)": "cast({field} as varchar)",
    "current_timestamp()": "current_timestamp",
    "current_timestamp_backcompat()": "current_timestamp",
    "current_timestamp_in_utc_backcompat()": "current_timestamp",
    "date(year, month, day)": "dbt_date({year}, {month}, {day})",
    "date_trunc(datepart, date)": "dbt_date_trunc('{datepart}', {date})",
    "dateadd(datepart, interval, from_date_or_timestamp)": "dbt_dateadd('{datepart}', {interval}, "
    "{from_date_or_timestamp})",
    "datediff(first_date, second_date, datepart)": "dbt_datediff({first_date}, {second_date}, '{datepart}')",
    "except()": "except distinct",
    "hash(field)": "md5(cast({field} as varchar))",
    "intersect()": "intersect distinct",
    "last_day(date, datepart)": "dbt_last_day({date}, '{datepart}')",
    "length(expression)": "length({expression})",
    "position(substring_text, string_text)": "position({substring_text} in {string_text})",
    "replace(field, old_chars, new_chars)": "replace({field}, {old_chars}, {new_chars})",
    "right(string_text, length_expression)": "right({string_text}, {length_expression})",
    "safe_cast(field, type)": "cast({field} as {type})",
    "split_part(string_text, delimiter_text, part_number)": "split_part({string_text}, {delimiter_text}, "
    "{part_number})",
    "string_literal(value)": "'{value}'",
    "type_bigint()": "bigint",
    "type_boolean()": "boolean",
    "type_float()": "float",
    "type_int()": "integer",
    "type_numeric()": "numeric(28,6)",
    "type_string()": "varchar",
    "type_timestamp()": "timestamp",
}


def _formatter(parameters: str, sql: str) -> Callable[..., str]:
    names = [name for name in parameters.split(", ") if name]
    signature = inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names])
    return lambda *given, **named: sql.format(**signature.bind(*given, **named).arguments)


def _listagg(measure: str, delimiter_text: str = "','", order_by_clause: str = "", limit_num: object = None) -> str:
    return f"array_agg({measure} {order_by_clause or ''})"


def dbt_macros(dialect: str) -> dict[str, Callable[..., str]]:
    quote = engine_named(dialect).escapes["'"]
    calls = {call[:-1].partition("("): sql for call, sql in _FORMATS.items()}
    return {
        **{name: _formatter(parameters, sql) for (name, _, parameters), sql in calls.items()},
        "array_construct": lambda inputs=(), data_type=None: f"dbt_array({', '.join(map(str, inputs))})",
        "concat": lambda fields: " || ".join(map(str, fields)),
        "escape_single_quotes": lambda expression: str(expression).replace("'", quote),
        "listagg": _listagg,
    }


def star(*given: Any, **named: Any) -> str | None:
    """`dbt_utils.star` follows the table as `*` does. None if it also renames the columns."""
    options = dict(zip(("from", "relation_alias", "except", "prefix", "suffix"), given, strict=False)) | named
    if options.get("prefix") or options.get("suffix"):
        return None
    alias = options.get("relation_alias")
    return (f"{alias}." if alias else "") + _star(options.get("except") or ())


def union_relations(relations: Iterable[object], *given: Any, **named: Any) -> str | None:
    """`dbt_utils.union_relations` is a union by name. None if it picks or retypes columns."""
    if given or named.get("column_override") or named.get("include"):
        return None
    label, where = named.get("source_column_name", "_dbt_source_relation"), named.get("where")
    # The label's real text holds the warehouse's name for the table.
    columns = (f"dbt_relation_name() as {label}, " if label else "") + _star(named.get("exclude") or ())
    branches = (f"(select {columns} from {relation}{f' where {where}' if where else ''})" for relation in relations)
    return " union all by name ".join(branches)


def _star(left_out: Iterable[str]) -> str:
    names = ", ".join(OPTIONAL + name for name in left_out)
    return f"* except ({names})" if names else "*"
