"""How each warehouse spells types, names, literals and the few functions that the checks need."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from dbt_covenant.contract.types import INTEGERS, DataType
from dbt_covenant.engines import patterns
from dbt_covenant.engines.reserved import RESERVED, SNOWFLAKE_RESERVED
from dbt_covenant.findings import Value


class Unsupported(Exception):
    """The engine cannot give a feature. The message names it."""

    def __init__(
        self,
        message: str,
        remedy: str = "Publish the field under another name or type, and convert it with an expression in `from`.",
    ) -> None:
        super().__init__(message)
        self.remedy = remedy


@dataclass(frozen=True)
class Engine:
    """A warehouse's SQL. Templates are `str.format` strings; a type that maps to None does not exist there."""

    name: str
    types: Mapping[str, str | None]
    matches: str
    epoch: str
    epoch_in_zone: str
    flavour: patterns.Flavour = patterns.RE2
    # The items of {list} for which {condition} holds of {item}, and whether that is any.
    items: str = "filter({list}, {item} -> {condition})"
    not_empty: str = "cardinality({0}) > 0"
    is_nan: str = "isnan({0})"
    kinds_with_nan: tuple[str, ...] = ("float", "double")
    member: str = "{0}.{1}"
    # A member or an item {0} as a value of its type {1}.
    element: str = "{0}"
    struct_member: str = "{0} {1}"
    has_nested_lists: bool = True
    # The most whole digits and decimal places of each type, where a cast takes no precision.
    decimals: tuple[tuple[str, int, int], ...] = ()
    # Kinds of value that do not cast to text, and so are left out of messages.
    unprintable: tuple[str, ...] = ()
    # In bytes. PostgreSQL would cut a longer one short.
    longest_name: int = 255
    view_config: Mapping[str, object] = field(default_factory=dict)
    quote: str = '"'
    bare_name: str = r"[A-Za-z_][A-Za-z0-9_]*"
    # Trino lowers every name, but for a view's columns, which then cannot be given a comment.
    lowers_names: bool = False
    # Snowflake reads a name without quotes in upper case, so those that a contract writes must stay.
    keeps_quotes: bool = False
    reserved: frozenset[str] = RESERVED
    escapes: Mapping[str, str] = field(default_factory=lambda: {"'": "''"})

    def type(self, data_type: DataType) -> str:
        template = self.types.get(data_type.kind, data_type.kind)
        if template is None:
            raise Unsupported(f"{self.name} has no `{data_type.kind}` type")
        if data_type.kind == "decimal":
            whole, scale = data_type.precision - data_type.scale, data_type.scale
            fitting = (name for name, digits, places in self.decimals if whole <= digits and scale <= places)
            return next(fitting, f"{template}({data_type.precision},{scale})")
        if data_type.kind == "array" and data_type.parts[0].kind == "array" and not self.has_nested_lists:
            raise Unsupported(f"{self.name} has no list of lists")
        if "{" not in template:
            return template
        parts = [self.type(part) for part in data_type.parts]
        if data_type.kind == "struct":
            names = map(self.identifier, data_type.names)
            parts = [self.struct_member.format(*member) for member in zip(names, parts, strict=True)]
        return template.format(", ".join(parts))

    def column_name(self, name: str) -> str:
        return name.lower() if self.lowers_names else name

    def identifier(self, name: str, was_quoted: bool = False) -> str:
        name = self.column_name(name)
        if len(name.encode()) > self.longest_name:
            raise Unsupported(f"{self.name} has no names of more than {self.longest_name} bytes")
        is_plain = re.fullmatch(self.bare_name, name) and name.lower() not in self.reserved
        if is_plain and not (was_quoted and self.keeps_quotes):
            return name
        if self.quote in name:
            raise Unsupported(f"dbt cannot quote a name that holds {self.quote} on {self.name}")
        return self.quote + name + self.quote

    def text(self, text: str) -> str:
        for special, escaped in self.escapes.items():
            text = text.replace(special, escaped)
        return f"'{text}'"

    def pattern(self, pattern: str) -> str:
        """A literal that matches there what the pattern matches on every other engine."""
        try:
            return self.text(patterns.translated(pattern, self.flavour))
        except patterns.Untranslatable as error:
            remedy = f"Write the pattern without it, or move the test to `rules`, in the SQL of {self.name}."
            raise Unsupported(f"patterns on {self.name} cannot have {error}", remedy) from None

    def literal(self, value: Value, data_type: DataType) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if data_type.kind == "string":
            return self.text(str(value))
        if data_type.kind in ("timestamp", "timestamptz"):
            value = str(value).replace("T", " ")
        written = self.text(value) if isinstance(value, str) else format(Decimal(value), "f")
        # A float equals 0.1 only once the literal is a float too.
        exact = data_type.kind in (*INTEGERS, "decimal")
        return written if exact else f"cast({written} as {self.type(data_type)})"

    def seconds(self, column: str, data_type: DataType, zone: str | None) -> str:
        """Seconds since 1970 of a date or timestamp column, whose wall-clock values are in `zone`."""
        if data_type.kind == "timestamptz":
            return self.epoch.format(column)
        if data_type.kind == "date":
            column = f"cast({column} as {self.type(DataType('timestamp'))})"
        return self.epoch_in_zone.format(column, self.text(zone or "UTC"))


_BACKSLASHES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"}

_POSTGRES = Engine(
    "postgres",
    types={
        "int": "integer",
        "float": "real",
        "double": "double precision",
        "decimal": "numeric",
        "string": "text",
        "binary": "bytea",
        "json": "jsonb",
        "array": "{}[]",
        "map": None,
        "struct": None,
    },
    matches="{0} ~ {1}",
    is_nan="{0} = 'NaN'",
    kinds_with_nan=("float", "double", "decimal"),
    epoch="extract(epoch from {0})",
    epoch_in_zone="extract(epoch from {0} at time zone {1})",
    items="array(select {item} from unnest({list}) as {item} where {condition})",
    bare_name=r"[a-z_][a-z0-9_]*",
    flavour=patterns.POSTGRES,
    has_nested_lists=False,
    longest_name=63,
    view_config={"materialized": "covenant_view"},
)

_SPARK = Engine(
    "spark",
    types={
        "time": None,
        "timestamp": "timestamp_ntz",
        "timestamptz": "timestamp",
        "json": "string",
        "array": "array<{}>",
        "map": "map<{}>",
        "struct": "struct<{}>",
    },
    matches="{0} rlike {1}",
    epoch="unix_seconds({0})",
    epoch_in_zone="timestampdiff(second, timestamp_ntz '1970-01-01 00:00:00', convert_timezone({1}, 'UTC', {0}))",
    struct_member="{0}: {1}",
    quote="`",
    # Spark expands ${name} before it parses, even inside a literal.
    escapes={**_BACKSLASHES, "${": "$\\u007B"},
    flavour=patterns.JAVA,
)

_ENGINES = (
    Engine(
        "duckdb",
        types={
            "int": "integer",
            "string": "varchar",
            "binary": "blob",
            "array": "{}[]",
            "map": "map({})",
            "struct": "struct({})",
        },
        matches="regexp_matches({0}, {1})",
        epoch="epoch({0})",
        epoch_in_zone="epoch(timezone({1}, {0}))",
        items="list_filter({list}, lambda {item}: {condition})",
        not_empty="len({0}) > 0",
        member="({0}).{1}",
    ),
    _POSTGRES,
    _SPARK,
    replace(_SPARK, name="databricks"),
    replace(
        _POSTGRES,
        name="redshift",
        types={**_POSTGRES.types, "string": "varchar(65535)", "binary": "varbyte", "json": "super", "array": None},
        kinds_with_nan=Engine.kinds_with_nan,
        bare_name=Engine.bare_name,
        escapes={"\\": "\\\\", "'": "''"},
        flavour=patterns.POSIX,
        # Its epoch is a four-byte integer.
        epoch="datediff(second, cast('1970-01-01' as timestamp), {0} at time zone 'UTC')",
        epoch_in_zone="datediff(second, cast('1970-01-01' as timestamp), convert_timezone({1}, 'UTC', {0}))",
        unprintable=("boolean", "binary", "json"),
        longest_name=127,
        view_config={"bind": False},
    ),
    Engine(
        "snowflake",
        types={
            "decimal": "number",
            "string": "varchar",
            "timestamp": "timestamp_ntz",
            "timestamptz": "timestamp_tz",
            "json": "variant",
            "map": "object",
            "struct": "object",
        },
        matches="regexp_instr({0}, {1}) > 0",
        is_nan="{0} = 'NaN'",
        epoch="date_part(epoch_second, {0})",
        epoch_in_zone="date_part(epoch_second, convert_timezone({1}, 'UTC', {0}))",
        not_empty="array_size({0}) > 0",
        member="{0}:{1}",
        element="cast(strip_null_value({0}) as {1})",
        flavour=patterns.POSIX,
        view_config={"copy_grants": True},
        keeps_quotes=True,
        reserved=SNOWFLAKE_RESERVED,
        escapes=_BACKSLASHES,
    ),
    Engine(
        "bigquery",
        types={
            **dict.fromkeys(INTEGERS, "int64"),
            "boolean": "bool",
            "float": "float64",
            "double": "float64",
            "timestamp": "datetime",
            "timestamptz": "timestamp",
            "binary": "bytes",
            "array": "array<{}>",
            "map": None,
            "struct": "struct<{}>",
        },
        matches="regexp_contains({0}, {1})",
        is_nan="is_nan({0})",
        epoch="unix_seconds({0})",
        epoch_in_zone="unix_seconds(timestamp({0}, {1}))",
        items="array(select {item} from unnest({list}) as {item} where {condition})",
        not_empty="array_length({0}) > 0",
        has_nested_lists=False,
        decimals=(("numeric", 29, 9), ("bignumeric", 38, 38)),
        unprintable=("array", "struct", "binary", "json"),
        longest_name=300,
        quote="`",
        escapes=_BACKSLASHES,
    ),
    Engine(
        "trino",
        types={
            "int": "integer",
            "float": "real",
            "string": "varchar",
            "time": "time(6)",
            "timestamp": "timestamp(6)",
            "timestamptz": "timestamp(6) with time zone",
            "binary": "varbinary",
            "array": "array({})",
            "map": "map({})",
            "struct": "row({})",
        },
        matches="regexp_like({0}, {1})",
        is_nan="is_nan({0})",
        epoch="to_unixtime({0})",
        epoch_in_zone="to_unixtime(with_timezone({0}, {1}))",
        flavour=patterns.JAVA,
        unprintable=("array", "map", "struct", "binary", "json"),
        lowers_names=True,
    ),
)

ENGINES = {engine.name: engine for engine in _ENGINES}
