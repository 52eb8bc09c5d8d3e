"""From an ODCS document to a contract for each of its schema objects."""

import re
from dataclasses import replace

from dbt_covenant.contract.document import INVALID, Document, show_text
from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.odcs_origin import INCOMPLETE, OWN, OdcsDocument, OdcsOrigin
from dbt_covenant.contract.validation import conclude
from dbt_covenant.findings import Finding
from dbt_covenant.formats.odcs.draft import Draft, settle
from dbt_covenant.formats.odcs.header import contract_name, read_header
from dbt_covenant.formats.odcs.leftovers import list_leftovers
from dbt_covenant.formats.odcs.properties import read_column
from dbt_covenant.formats.odcs.quality import read_column_rules, read_object_rules
from dbt_covenant.formats.odcs.relationships import read_grain, read_references
from dbt_covenant.formats.odcs.service_levels import read_service_levels, skip_unplaced
from dbt_covenant.formats.odcs.source import OdcsNode, OdcsSource

_ADD_PROPERTIES = "List the columns under `properties`, each with a `name` and a type."


def read_odcs(document: Document, data: bytes) -> tuple[list[Contract], list[Finding]]:
    """`data` is the file that holds the document. What is not enforced is in each contract's `odcs`."""
    source = OdcsSource(document)
    root = source.root
    if not re.match(r"[vV]?3\b", root["apiVersion"].text):
        seen = (
            f"`apiVersion` is {show_text(root['apiVersion'].raw)}" if root["apiVersion"] else "there is no `apiVersion`"
        )
        help = "Write the contract in version 3 of the standard, with `apiVersion: v3.1.0`."
        return [], [Finding(INVALID, root["apiVersion"].place, f"{seen}, and ODCS v3.0 to v3.2 can be read", help)]
    # Typographic quotes are valid in ODCS, so they are a fault only in a value that is compared with data.
    document.faults[:] = [fault for fault in document.faults if not _is_quoted_prose(fault.path, fault.message)]
    for key in ("apiVersion", "kind", "name"):
        root[key].take()
    tables = root["schema"].named_entries()
    read = [(table, *_read_object(root, table)) for table in tables]
    if document.faults:
        name = contract_name(tables[0]) if len(tables) == 1 else None
        return [], [replace(finding, contract=name) for finding in document.findings()]
    if not tables:
        message = "there is no `schema` object, so nothing in this contract is enforced"
        return [], [Finding(INCOMPLETE, root["schema"].place, message, f"Add one. {_ADD_PROPERTIES}", "warning")]
    skip_unplaced(root)
    list_leftovers(source)
    origin = OdcsDocument(data, root.place, tuple(sorted(set(source.remarks))))
    contracts, findings = [], []
    for table, examined, upstream_assumed in read:
        contract, faults = conclude(examined)
        if contract:
            contract._odcs = OdcsOrigin(origin, int(table.path[-1]), upstream_assumed)
            contracts.append(contract)
        else:
            findings += _explain_unread_object(table, examined, faults)
    return contracts, list(dict.fromkeys(findings))


def _is_quoted_prose(path: tuple[str | int, ...], message: str) -> bool:
    return "typographic" in message and not {"enum", "value", "validValues", "pattern", "name"} & set(path[-2:])


def _read_object(root: OdcsNode, table: OdcsNode) -> tuple[Document, bool]:
    contract = Draft(table, {})
    upstream_assumed = read_header(root, contract)
    tables = {table[key].text.lower() for key in ("name", "physicalName", "id")} - {""}
    columns = []
    for node in table["properties"].named_entries():
        if node["semanticType"].word == "measure":
            node["semanticType"].skip("a measure is not a column")
            node.take()
        else:
            columns.append(read_column(node, contract))
    contract.put("fields", table["properties"], [column.field for column in columns])
    read_grain(contract, columns)
    read_references(root, contract, columns)
    for column in columns:
        read_column_rules(column, tables)
    read_object_rules(contract, columns, tables)
    read_service_levels(root, contract, columns, tables)
    for column in columns:
        column.field.overlay(column.node)
    contract.overlay(root)
    contract.overlay(table)
    return settle(contract), upstream_assumed


def _explain_unread_object(table: OdcsNode, examined: Document, faults: list[Finding]) -> list[Finding]:
    if examined.data.get("fields") == []:
        name = contract_name(table)
        message = f"{show_text(table['name'].text)} has no properties that can be read, so nothing about it is enforced"
        return [Finding(INCOMPLETE, table.place, message, _ADD_PROPERTIES, "warning", contract=name)]
    # Ignoring the faulty key could drop a promise or a gate unnoticed, so use a rule whose errors stop `generate`.
    prefix = f"the contract is left out, for a fault in the custom property `{OWN}`"
    return [replace(fault, rule="not-enforced", message=f"{prefix}: {fault.message}") for fault in faults]
