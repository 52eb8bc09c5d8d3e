"""What the type names that warehouses report can hold. The type guard compares these before a cast."""

from typing import NamedTuple


class TypeMeaning(NamedTuple):
    # "exact" for an integer or a decimal, "float" for any float, or else the kind of the contract type.
    kind: str
    # For a number: it holds every whole number up to this one.
    most: int | None = None
    # For an exact number: its decimal places.
    scale: int | None = None


def decimal_meaning(whole_digits: int, places: int) -> TypeMeaning:
    return TypeMeaning("exact", 10**whole_digits - 1, places)


def _integer_meaning(bits: int) -> TypeMeaning:
    return TypeMeaning("exact", 2**bits - 1, 0)


_MEANINGS = {
    "tinyint, byte": _integer_meaning(7),
    "utinyint": _integer_meaning(8),
    "smallint, int2, short": _integer_meaning(15),
    "usmallint": _integer_meaning(16),
    "integer, int, int4": _integer_meaning(31),
    "uinteger": _integer_meaning(32),
    "bigint, int8, int64, long": _integer_meaning(63),
    "ubigint": _integer_meaning(64),
    # DuckDB's sum of integers is a hugeint. It counts as 38 digits, since a value with 39 makes the cast fail.
    "hugeint": decimal_meaning(38, 0),
    "float, real, float4": TypeMeaning("float", 2**24),
    "double, double precision, float8, float64": TypeMeaning("float", 2**53),
    "string, text, varchar, char, character, character varying, bpchar, citext, enum, uuid": TypeMeaning("string"),
    "boolean, bool": TypeMeaning("boolean"),
    "time, time without time zone": TypeMeaning("time"),
    "timestamp, timestamp without time zone, timestamp_ntz, timestamp_s, timestamp_ms": TypeMeaning("timestamp"),
    "timestamptz, timestamp with time zone, timestamp_tz, timestamp_ltz": TypeMeaning("timestamptz"),
    "blob, bytea, bytes, binary, varbinary, varbyte, binary varying": TypeMeaning("binary"),
    "json, jsonb, variant, super": TypeMeaning("json"),
}
COMMON_MEANINGS = {name: meaning for names, meaning in _MEANINGS.items() for name in names.split(", ")}
