"""Contracts as ODCS text. One that was read from ODCS is given back as it was written, so nothing in it is lost."""

from collections.abc import Sequence

import yaml

from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.odcs_origin import OdcsDocument
from dbt_covenant.contract.text import decode
from dbt_covenant.contract.yaml_writer import dump_yaml, serialize_yaml
from dbt_covenant.formats.odcs.writer import odcs_document


def odcs_texts(contracts: Sequence[Contract]) -> list[tuple[Contract, str]]:
    """A text for each document, with the first of its contracts. Those that shared a document still do."""
    texts = []
    for contract in contracts:
        if contract.odcs is None:
            texts.append((contract, dump_yaml(odcs_document(contract))))
            continue
        document = contract.odcs.document
        positions = [other.odcs.position for other in contracts if other.odcs and other.odcs.document is document]
        if contract.odcs.position == min(positions):
            texts.append((contract, _original_text(document, positions)))
    return texts


def _original_text(document: OdcsDocument, positions: list[int]) -> str:
    text = decode(document.data)
    roots = list(yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    root = next(root for root in roots if root.start_mark.line + 1 == document.place.line)
    is_whole = len(roots) == 1
    for key, tables in root.value:
        if key.value == "schema":
            # An object without properties is not a contract and cannot be selected, so it is always kept.
            kept = [table for n, table in enumerate(tables.value) if n in positions or not _has_properties(table)]
            is_whole &= len(kept) == len(tables.value)
            tables.value = kept
    return text.rstrip("\n") + "\n" if is_whole else serialize_yaml(root)


def _has_properties(table: yaml.Node) -> bool:
    return any(key.value in ("properties", "<<") and value.value for key, value in table.value)
