"""A property's type: the physical one where it is known, since that is what the column has, else the logical one."""

import re

from dbt_covenant.contract.document import show_text
from dbt_covenant.contract.types import DataType, parse_type
from dbt_covenant.formats.odcs.draft import own_keys
from dbt_covenant.formats.odcs.source import OdcsNode

_OTHER_SPELLINGS = {
    "smallint": "tinyint byteint byte smallserial utinyint uint8",
    "int": "serial mediumint usmallint uint16",
    "bigint": "bigserial uinteger uint32",
    "decimal(20,0)": "ubigint uint64",
    "decimal(38,0)": "hugeint",
    "float": "binary_float",
    "double": "binary_double",
    "string": "str bpchar varchar2 nvarchar2 clob nclob ntext tinytext mediumtext longtext citext uuid enum",
    "timestamp": "timestampntz smalldatetime",
    "timestamptz": "timestampltz",
    "binary": "raw longblob",
    "json": "super",
}
OTHER_TYPES = {word: kind for kind, words in _OTHER_SPELLINGS.items() for word in words.split()}
_BY_FORMAT = {
    "integer": {
        **dict.fromkeys(("i8", "u8", "i16"), "smallint"),
        **dict.fromkeys(("u16", "i32"), "int"),
        **dict.fromkeys(("u32", "i64"), "bigint"),
        "u64": "decimal(20,0)",
        **dict.fromkeys(("i128", "u128"), "decimal(38,0)"),
    },
    "number": {"f32": "float", "f64": "double"},
}
_LOGICAL = {"integer": "bigint", **{word: word for word in ("string", "date", "timestamp", "time", "boolean")}}
_BARE_DECIMALS = ("decimal", "numeric", "number", "dec", "bignumeric", "bigdecimal")
_BARE_CONTAINERS = {"array": "array", "list": "array", "struct": "object", "record": "object", "object": "object"}


def column_name(node: OdcsNode) -> OdcsNode:
    return node["physicalName"] if node["physicalName"].text else node["name"]


def type_of(node: OdcsNode) -> DataType:
    logical, physical = node["logicalType"].take(), node["physicalType"].take()
    found = _try_parse_type(own_keys(node)["type"].text) or _read_physical_type(node)
    if found is None:
        found = _read_logical_type(node, logical.word or _BARE_CONTAINERS.get(physical.word, ""))
    if found.kind == "timestamp" and node["logicalTypeOptions"]["timezone"].word == "true":
        found = DataType("timestamptz")
    if found.kind == "string" and re.search(r"[(\[] *\d", physical.text):
        physical.document_only("the length in `physicalType`")
    return found


def _try_parse_type(text: str) -> DataType | None:
    try:
        return parse_type(text) if text else None
    except ValueError:
        return None


def _read_physical_type(node: OdcsNode) -> DataType | None:
    text = node["physicalType"].text
    unsized = re.sub(r" ?[(\[][\d, ]+[)\]]", "", text.lower()).replace("with local time", "with time")
    if unsized not in _BARE_DECIMALS:
        return _try_parse_type(re.sub(r"(?i)(?<=char)\[\d+\]", "", text)) or _try_parse_type(
            OTHER_TYPES.get(unsized, unsized)
        )
    if found := _try_parse_type(text):
        return found
    precision, scale = node.custom("precision"), node.custom("scale")
    if found := _try_parse_type(f"decimal({precision['value'].text},{scale['value'].text or 0})"):
        precision.take()
        scale.take()
        return found
    found = DataType("decimal", 38, 0 if node["logicalType"].word == "integer" else 9)
    message = f"{show_text(text)} has no precision of 38 digits or fewer, so it is read as {found}"
    node["physicalType"].assume(message, "Write the column's own, like `physicalType: decimal(12,2)`.")
    return found


def _read_logical_type(node: OdcsNode, logical: str) -> DataType:
    options = node["logicalTypeOptions"]
    if exact := _read_container_type(node, logical) or _try_parse_type(
        _BY_FORMAT.get(logical, {}).get(options["format"].word, "")
    ):
        return exact
    if logical == "date" and "H" in options["format"].text:
        # Before version 3.1, a timestamp was a date with a longer format.
        return DataType("timestamp" if "y" in options["format"].text.lower() else "time")
    if logical in _LOGICAL and not node["physicalType"].text:
        return DataType(_LOGICAL[logical])
    guess, lack, example = {
        "number": ("double", "`number` does not say which kind", "`physicalType: decimal(12,2)` or `double`"),
        "object": ("json", "an object has no `properties`", "`properties`, or `physicalType: json`"),
        "array": ("array<string>", "an array has no `items`", "`items: {logicalType: string}`, or the like"),
    }.get(
        logical,
        (_LOGICAL.get(logical, "string"), "a property has no known type", "`physicalType: bigint`, or the like"),
    )
    if node["physicalType"].text and node["physicalType"].word not in _BARE_CONTAINERS:
        message = f"the physical type {show_text(node['physicalType'].text)} is not known, so it is read as {guess}"
        node["physicalType"].assume(message, "Write the type that the column has in dbt, such as `bigint` or `string`.")
    else:
        node.assume(f"{lack}, so it is read as {guess}", f"Add {example}.")
    return parse_type(guess)


def _read_container_type(node: OdcsNode, logical: str) -> DataType | None:
    if logical in ("object", "") and (properties := node["properties"].named_entries()):
        members = {column_name(member).text: member for member in properties}
        return DataType("struct", parts=tuple(map(type_of, members.values())), names=tuple(members))
    if logical in ("array", "") and node["items"].children:
        return DataType("array", parts=(type_of(node["items"]),))
    if logical == "map" and node["map"]["key"] and node["map"]["value"]:
        return DataType("map", parts=(type_of(node["map"]["key"]), type_of(node["map"]["value"])))
    if logical == "vector":
        element = node["logicalTypeOptions"]["elementType"].take().word
        kind = {"float64": "double", "int8": "smallint", "uint8": "smallint"}.get(element, "float")
        return DataType("array", parts=(DataType(kind),))
    return None
