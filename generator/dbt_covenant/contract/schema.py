"""A JSON Schema of what people type in a contract, for completion in editors."""

import copy
from typing import Any

from dbt_covenant.contract.descriptions import DESCRIPTIONS
from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.shapes import Listing, Lookup, Record, Shape, record_of

Schema = dict[str, Any]


def json_schema() -> Schema:
    definitions: dict[str, Schema] = {}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Covenant data contract",
        **_object(record_of(Contract), definitions),
        "patternProperties": {"^x-": {"description": "Ignored. A place for YAML anchors."}},
        "definitions": definitions,
    }


def _object(record: Record, definitions: dict[str, Schema]) -> Schema:
    properties = {
        key: {"description": DESCRIPTIONS[record.title][key], **_schema(shape, definitions)}
        for key, shape in record.keys.items()
    }
    # An entry that is written as `name: {...}` has no `name` key, so only a list's items require it.
    required = [key for key in record.required if key != "name"]
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": required} if required else schema


def _schema(shape: Shape, definitions: dict[str, Schema]) -> Schema:
    if isinstance(shape, Lookup):
        return {"type": "object", "additionalProperties": _schema(shape.value, definitions)}
    if isinstance(shape, Listing):
        item = entry = _schema(shape.item, definitions)
        by_name = []
        if isinstance(shape.item, Record) and "name" in shape.item.keys:
            by_name = [{"type": "object", "additionalProperties": entry}]
            item = {**entry, "required": ["name"]} if "name" in shape.item.required else entry
        return {"anyOf": [{"type": "array", "items": item}, item, *by_name]}
    if isinstance(shape, Record):
        if shape.title not in definitions:
            # A placeholder, so that the definition of a member, which holds members, does not recurse for ever.
            definitions[shape.title] = {}
            definitions[shape.title] = _object(shape, definitions)
        # Draft 7 ignores the siblings of a bare `$ref`.
        reference = {"$ref": f"#/definitions/{shape.title}"}
        return {"anyOf": [reference, {"type": "string"}]} if shape.shorthand else {"allOf": [reference]}
    return copy.deepcopy(shape.schema)
