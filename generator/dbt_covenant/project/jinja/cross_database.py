"""dbt's cross-database macros, as the SQL by which each engine does what dbt's adapter makes it do."""

import inspect
from collections.abc import Callable, Iterable

from dbt_covenant.engines.records import engine_named

_COUNT_BY_INTERVAL = "({from_date_or_timestamp} + ({interval}) * interval '1 {datepart}')"
_TRY_CAST = "try_cast({field} as {type})"
_TEXT_HASH = "md5(cast({field} as {string}))"
_SPARK = "spark databricks"

# By dbt's signature: the usual SQL, then that of the dialects that differ. `string` is the engine's type for text.
_MACROS: dict[str, tuple[str, dict[str, str]]] = {
    "any_value(expression)": ("any_value({expression})", {"postgres tsql": "min({expression})"}),
    "array_append(array, new_element)": (
        "array_append({array}, {new_element})",
        {"bigquery": "array_concat({array}, [{new_element}])"},
    ),
    "array_concat(array_1, array_2)": (
        "array_concat({array_1}, {array_2})",
        {"postgres snowflake": "array_cat({array_1}, {array_2})", f"trino {_SPARK}": "concat({array_1}, {array_2})"},
    ),
    "bool_or(expression)": (
        "bool_or({expression})",
        {"bigquery": "logical_or({expression})", "snowflake": "boolor_agg({expression})"},
    ),
    "cast(field, type)": ("cast({field} as {type})", {}),
    "cast_bool_to_text(field)": ("cast({field} as {string})", {}),
    "current_timestamp()": ("current_timestamp", {}),
    "current_timestamp_backcompat()": ("current_timestamp", {}),
    "current_timestamp_in_utc_backcompat()": ("current_timestamp", {}),
    "date_trunc(datepart, date)": (
        "date_trunc('{datepart}', {date})",
        {"bigquery": "timestamp_trunc(cast({date} as timestamp), {datepart})", "tsql": "datetrunc({datepart}, {date})"},
    ),
    "dateadd(datepart, interval, from_date_or_timestamp)": (
        "dateadd({datepart}, {interval}, {from_date_or_timestamp})",
        {
            "duckdb postgres": _COUNT_BY_INTERVAL,
            "bigquery": "datetime_add(cast({from_date_or_timestamp} as datetime), interval ({interval}) {datepart})",
            "trino": "date_add('{datepart}', {interval}, {from_date_or_timestamp})",
        },
    ),
    "datediff(first_date, second_date, datepart)": (
        "datediff({datepart}, {first_date}, {second_date})",
        {
            "duckdb trino": "date_diff('{datepart}', {first_date}, {second_date})",
            # PostgreSQL has no such function, and dbt's formula there is a page long.
            "postgres": "datediff({second_date}, {first_date}, '{datepart}')",
            "bigquery": "datetime_diff(cast({second_date} as datetime), cast({first_date} as datetime), {datepart})",
        },
    ),
    "equals(expr1, expr2)": ("({expr1} is not distinct from {expr2})", {}),
    "except()": ("except", {"bigquery": "except distinct"}),
    "hash(field)": (_TEXT_HASH, {"bigquery": f"to_hex({_TEXT_HASH})"}),
    "intersect()": ("intersect", {"bigquery": "intersect distinct"}),
    "length(expression)": ("length({expression})", {"tsql": "len({expression})"}),
    "position(substring_text, string_text)": (
        "position({substring_text} in {string_text})",
        {"bigquery": "strpos({string_text}, {substring_text})", "tsql": "charindex({substring_text}, {string_text})"},
    ),
    "replace(field, old_chars, new_chars)": ("replace({field}, {old_chars}, {new_chars})", {}),
    "right(string_text, length_expression)": ("right({string_text}, {length_expression})", {}),
    "safe_cast(field, type)": (
        _TRY_CAST,
        {"bigquery": "safe_cast({field} as {type})", "postgres redshift spark": "cast({field} as {type})"},
    ),
    "split_part(string_text, delimiter_text, part_number)": (
        "split_part({string_text}, {delimiter_text}, {part_number})",
        {},
    ),
    "string_literal(value)": ("'{value}'", {}),
    "type_bigint()": ("bigint", {"bigquery": "int64"}),
    "type_boolean()": ("boolean", {"tsql": "bit"}),
    "type_float()": ("float", {"bigquery": "float64", "trino": "double"}),
    "type_int()": ("integer", {"bigquery": "int64"}),
    "type_numeric()": ("numeric(28,6)", {"bigquery": "numeric", f"trino {_SPARK}": "decimal(28,6)"}),
    "type_string()": ("{string}", {}),
    "type_timestamp()": ("timestamp", {"tsql": "datetime2(6)"}),
}
_STRING = "text", {f"bigquery {_SPARK}": "string", "trino": "varchar", "tsql": "varchar(8000)"}
_ARRAY = "array({})", {"bigquery duckdb": "[{}]", "snowflake": "array_construct({})", "postgres trino": "array[{}]"}
_CONCAT = "", {f"tsql {_SPARK}": "concat({})"}
_LIST = (
    "listagg({measure}, {delimiter}) within group ({order})",
    {"bigquery duckdb postgres": "string_agg({measure}, {delimiter} {order})"},
)


def translate_type(dialect: str, dtype: str) -> str:
    return _choose(dialect, _STRING) if dtype.lower() == "string" else dtype


def cross_database_macros(dialect: str) -> dict[str, Callable[..., str]]:
    macros = {call.partition("(")[0]: _make_macro(call, dialect) for call in _MACROS}

    def array_construct(inputs: Iterable[object] = (), data_type: object = None) -> str:
        return _choose(dialect, _ARRAY).format(", ".join(map(str, inputs)))

    def concat(fields: Iterable[object]) -> str:
        function = _choose(dialect, _CONCAT)
        return function.format(", ".join(map(str, fields))) if function else " || ".join(map(str, fields))

    def date(year: int, month: int, day: int) -> str:
        return f"cast('{year:0>4}-{month:0>2}-{day:0>2}' as date)"

    def escape_single_quotes(expression: object) -> str:
        return str(expression).replace("'", engine_named(dialect).escapes["'"])

    def last_day(date: str, datepart: str) -> str:
        following = macros["dateadd"](datepart, 1, macros["date_trunc"](datepart, date))
        return f"cast({macros['dateadd']('day', -1, following)} as date)"

    def listagg(measure: str, delimiter_text: str = "','", order_by_clause: str = "", limit_num: object = None) -> str:
        sql = _choose(dialect, _LIST).format(measure=measure, delimiter=delimiter_text, order=order_by_clause or "")
        sql = sql.removesuffix(" within group ()")
        # The engines cut the list short in very different ways. The name keeps the limit in sight for `diff`.
        return f"first_items({sql}, {limit_num})" if limit_num else sql

    written = (array_construct, concat, date, escape_single_quotes, last_day, listagg)
    return macros | {function.__name__: function for function in written}


def _choose(dialect: str, spellings: tuple[str, dict[str, str]]) -> str:
    usual, others = spellings
    return next((sql for dialects, sql in others.items() if dialect in dialects.split()), usual)


def _make_macro(call: str, dialect: str) -> Callable[..., str]:
    names = [name for name in call[:-1].partition("(")[2].split(", ") if name]
    signature = inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names])
    sql, string = _choose(dialect, _MACROS[call]), _choose(dialect, _STRING)
    return lambda *given, **named: sql.format(string=string, **signature.bind(*given, **named).arguments)
