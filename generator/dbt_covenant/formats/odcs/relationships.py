"""Primary and foreign keys."""

import re

from dbt_covenant.formats.odcs.column import OdcsProperty, find_column
from dbt_covenant.formats.odcs.draft import Draft
from dbt_covenant.formats.odcs.header import contract_name, identifier
from dbt_covenant.formats.odcs.source import OdcsNode
from dbt_covenant.formats.odcs.types import column_name

SHORTHAND = re.compile(r"([A-Za-z_][\w-]*)\.([A-Za-z_][\w-]*)", re.ASCII)
_BY_ID = re.compile(r"/?schema/([^/]+)/properties/([^/]+)")


def read_grain(contract: Draft, columns: list[OdcsProperty]) -> None:
    def position(column: OdcsProperty) -> int:
        text = column.node["primaryKeyPosition"].take().text
        return int(text) if re.fullmatch(r"\d{1,9}", text) else 10**9

    key = [column for column in sorted(columns, key=position) if column.node["primaryKey"].flag()]
    if key:
        contract.put("grain", key[0].node["primaryKey"], [Draft(each.node["primaryKey"], each.name) for each in key])


def read_references(root: OdcsNode, contract: Draft, columns: list[OdcsProperty]) -> None:
    for column in columns:
        for link in column.node["relationships"]:
            _read_reference(root, column, link, link["to"])
        if (custom := column.node.custom("references"))["value"].text:
            _read_reference(root, column, custom, custom["value"])
    for link in contract.node["relationships"]:
        table, name = _find_target(root, link["from"]) or ("", "")
        if table == contract_name(contract.node) and (start := find_column(columns, name)):
            _read_reference(root, start, link, link["to"])
        elif len(link["from"].children) > 1:
            link.skip("a key of several columns is not tested")


def _read_reference(root: OdcsNode, column: OdcsProperty, link: OdcsNode, to: OdcsNode) -> None:
    if target := _find_target(root, to):
        column.field.put("references", link, ".".join(target))
        for key in ("type", "from", "to", "property", "value"):
            link[key].take()
    else:
        link.skip("only one `contract.field` in this project is tested")


def _find_target(root: OdcsNode, written: OdcsNode) -> tuple[str, str] | None:
    """The contract and field that a reference names. One that is not in this document may be in another file."""
    text = written.children[0].text if len(written.children) == 1 else written.text
    match = SHORTHAND.fullmatch(text) or _BY_ID.fullmatch(text)
    if not match:
        return None
    key = "name" if match.re is SHORTHAND else "id"
    for table in root["schema"]:
        for column in table["properties"] if table[key].text == match[1] else ():
            if column[key].text == match[2]:
                return contract_name(table), column_name(column).text
    return (identifier(match[1]), match[2]) if key == "name" else None
