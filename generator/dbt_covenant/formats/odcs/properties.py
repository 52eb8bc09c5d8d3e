"""An ODCS property as a field."""

import json

from dbt_covenant.contract.document import show_text
from dbt_covenant.contract.odcs_origin import own_property
from dbt_covenant.contract.types import DataType
from dbt_covenant.formats.odcs.column import OdcsProperty
from dbt_covenant.formats.odcs.draft import Draft, own_keys
from dbt_covenant.formats.odcs.options import read_options
from dbt_covenant.formats.odcs.quality import read_column_rules
from dbt_covenant.formats.odcs.source import OdcsNode
from dbt_covenant.formats.odcs.types import column_name, type_of

_CLASSES = {
    **dict.fromkeys(("none", "public", "unclassified", "open"), "none"),
    "internal": "internal",
    **dict.fromkeys(("personal", "pii"), "personal"),
    **dict.fromkeys(("sensitive", "restricted", "confidential", "secret", "phi", "pci"), "sensitive"),
}


def read_column(node: OdcsNode, contract: Draft) -> OdcsProperty:
    """The field with all but its quality rules and own keys, which come once the object's other keys are known."""
    column = _read_property(node, type_of(node), contract)
    column.field.put("type", node["physicalType"] or node["logicalType"] or node, str(column.type))
    return column


def _read_property(node: OdcsNode, type: DataType, contract: Draft | None) -> OdcsProperty:
    column = OdcsProperty(Draft(node, {}), type, contract)
    column.field.copy("name", column_name(node))
    if node["name"].text != column.name:
        node["name"].document_only("`name` beside a `physicalName`")
    node["name"].take()
    column.field.copy("description", node["description"])
    for key in ("required", "unique"):
        if node[key].flag():
            column.field.put(key, node[key], "true")
    if node["semanticType"].word in ("column", "dimension"):
        node["semanticType"].take()
    if node["deprecated"].word == "true":
        if not own_keys(node)["deprecated"]:
            node["deprecated"].skip(f"it needs a date, as in {own_property('deprecated: 2027-06-01')}")
        node["deprecated"].take()
    if (unit := node.custom("unit"))["value"].text:
        column.field.put("unit", unit.take(), unit["value"].text)
    _read_classification(column)
    _read_enum(column)
    read_options(column)
    _read_members(column)
    return column


def _read_classification(column: OdcsProperty) -> None:
    written, pii = column.node["classification"], column.node.custom("pii")
    level = _CLASSES.get(written.take().word)
    if written.text and not level:
        level = "sensitive"
        message = f"the classification {show_text(written.text)} is not known, so its values are never printed"
        written.assume(message, "Write `public`, `internal`, `personal` or `sensitive`.")
    if pii["value"].word in ("true", "false"):
        is_personal = pii.take()["value"].word == "true"
        level = "personal" if is_personal and level != "sensitive" else level or "none"
    if level:
        column.field.put("classification", written or pii, level)


def _read_enum(column: OdcsProperty) -> None:
    for listed in (column.node["enum"], column.node["logicalTypeOptions"]["enum"]):
        if values := [(entry["value"] if isinstance(entry.raw, dict) else entry).take() for entry in listed]:
            column.set_enum(listed, values)
    custom = column.node.custom("enum", "enumvalues", "validvalues", "allowedvalues")
    if values := _custom_values(custom["value"], column.type):
        column.set_enum(custom.take(), values)


def _custom_values(value: OdcsNode, type: DataType) -> list[OdcsNode]:
    if isinstance(value.raw, dict):
        # A protobuf enum: symbols with their numbers.
        return [
            OdcsNode(value.source, item.path, item.key) if type.kind == "string" else item for item in value.children
        ]
    if not value.text.startswith("["):
        return list(value)
    try:
        items = json.loads(value.text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return []
    return [OdcsNode(value.source, value.path, str(item) if isinstance(item, bool) else item) for item in items]


def _read_members(column: OdcsProperty) -> None:
    holder, type = column.node, column.type
    if type.kind == "array":
        holder, type = holder["items"], type.parts[0]
        if type.kind != "struct" and holder.children:
            _add_member(column, holder, type)
            return
    if type.kind != "struct":
        return
    _take_type_keys(holder)
    parts = {name.lower(): part for name, part in type.members.items()}
    required = {name.text: name for name in holder["logicalTypeOptions"]["required"]}
    for node in holder["properties"].named_entries():
        if part := parts.get(column_name(node).text.lower()):
            _add_member(column, node, part, required.get(node["name"].text))


def _take_type_keys(node: OdcsNode) -> None:
    node["logicalType"].take()
    node["physicalType"].take()


def _add_member(parent: OdcsProperty, node: OdcsNode, type: DataType, required: OdcsNode | None = None) -> None:
    _take_type_keys(node)
    member = _read_property(node, type, None)
    if required:
        member.field.put("required", required.take(), "true")
    if not node["primaryKey"].flag():
        node["primaryKeyPosition"].take()
    else:
        node["primaryKey"].skip("it is inside a struct or an array")
    read_column_rules(member, set())
    member.field.overlay(node)
    if member.field.value.keys() - {"name"}:
        parent.field.append("members", member.field)
