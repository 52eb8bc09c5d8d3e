"""Phrases that the findings on consumers share."""

import re
from collections.abc import Iterable
from typing import Any

from dbt_covenant.analysis.lineage import AnalysedQuery
from dbt_covenant.analysis.scan import Scan, place_of
from dbt_covenant.contract.baseline import value_text
from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import Finding, Value
from dbt_covenant.rules.registry import Rule
from dbt_covenant.sql.facts import Spot
from dbt_covenant.wording import escape_line


def report_in_sql(
    rule: Rule,
    scan: Scan,
    analysed: AnalysedQuery,
    spot: Spot,
    contract: Contract,
    message: str,
    help: str,
    **fields: Any,
) -> Finding:
    """A finding in a consumer's SQL. A draft promises nothing yet, so it only warns."""
    consumers = tuple(consumer.name for consumer in scan.consumers(analysed.query.path, contract))
    if contract.status == "draft":
        fields["severity"] = "warning"
    place = place_of(analysed.query, spot)
    return rule.finding(
        place, message + describe_compiled_line(spot), help, contract=contract.name, consumers=consumers, **fields
    )


def name_major(contract: Contract) -> str:
    """The name that reads a certain major. An in-place contract has no view, so its upstream model is named."""
    return f"{contract.from_} (major {contract.major})" if contract.publish == "in_place" else contract.versioned_model


def describe_compiled_line(spot: Spot) -> str:
    return f" (line {spot.compiled_line} of the compiled SQL)" if spot.compiled_line else ""


def spell_field(contract: Contract, name: str) -> str:
    """A field's name in the contract's own letter case."""
    field = contract.published_field(name)
    return field.name if field else name


def list_values(values: Iterable[Value]) -> str:
    return ", ".join(map(format_value, values))


def format_value(value: Value) -> str:
    """A value as a waiver would list it: in quotes, unless it is one plain word."""
    text = escape_line(value_text(value))
    return text if re.fullmatch(r"[\w.+/:-]+", text) else "'" + text.replace("'", "''") + "'"


def quote_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
