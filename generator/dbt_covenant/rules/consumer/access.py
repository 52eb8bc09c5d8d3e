"""Who reads a dataset, by which name, and whether that name will last."""

import datetime as dt
import re
from collections.abc import Iterator

from dbt_covenant.analysis.lineage import AnalysedQuery
from dbt_covenant.analysis.scan import Scan
from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import Finding
from dbt_covenant.rules.consumer.columns import unpromised_upstream
from dbt_covenant.rules.consumer.wording import finding, major_name, quoted
from dbt_covenant.rules.pins import PIN_MISMATCH
from dbt_covenant.rules.registry import declare
from dbt_covenant.sql.facts import Spot

UNREGISTERED_CONSUMER = declare(
    "unregistered-consumer",
    "warning",
    summary="SQL reads a dataset, and is in none of the contract's `consumers` entries.",
    reason="The file is checked all the same, but the producer does not know whom to tell about a change.",
    remedy="Add an entry with the file under `sql`, and a `contact`.",
)
BYPASS = declare(
    "bypass",
    "warning",
    summary="SQL reads a contract's upstream instead of the published view.",
    reason="Upstream has columns that nobody promised, and rows that the gate has not passed.",
    remedy="Read the published view. The producer's own SQL is exempt if it leads to one of the team's datasets, "
    "or is listed under `producer_sql`.",
)
DEPRECATED_FIELD = declare(
    "deprecated-field",
    "warning",
    summary="SQL reads a field or a major that has a sunset. After that date it is an error.",
    reason="The producer has served notice, and cannot finish the change while it is read.",
    remedy="Move to the replacement before the date.",
)

_VERSIONED = re.compile(r"(.+)_v(\d+)")


def check(scan: Scan, reading: AnalysedQuery, today: dt.date) -> Iterator[Finding]:
    query = reading.query
    for dataset, spot in reading.facts.scans.items():
        contract = scan.catalog.contract(dataset)
        if dataset.upstream:
            if not any(scan.is_producer(query, each) for each in scan.catalog.sharing(dataset)):
                unpromised = unpromised_upstream(scan, reading, dataset)
                message = f"reads {contract.from_} instead of the published {contract.model}"
                message += f", and with it {quoted(unpromised)}, which nobody promises" if unpromised else ""
                name = f"{contract.schema_}.{contract.model}" if query.kind == "file" else f"ref('{contract.model}')"
                help = f"Read {name}. If this is {contract.owner.team}'s own SQL, list it under `producer_sql`."
                yield finding(BYPASS, scan, query, spot, contract, message, help)
            continue
        if contract.status in ("deprecated", "retired"):
            yield _old_major(scan, reading, contract, spot, today)
        if not scan.consumers(query.path, contract) and not scan.is_producer(query, contract):
            message = f"reads {contract.name}, and is in none of its `consumers`"
            help = f"Add to `consumers` in {contract.at().file}: {{name: ..., contact: ..., sql: [{query.path}]}}"
            yield finding(UNREGISTERED_CONSUMER, scan, query, spot, contract, message, help)
    yield from _old_fields(scan, reading, today)
    yield from unknown_versions(scan, reading)


def unknown_versions(scan: Scan, reading: AnalysedQuery) -> Iterator[Finding]:
    catalog = scan.catalog
    for (schema, name), spot in reading.facts.tables.items():
        if not (versioned := _VERSIONED.fullmatch(name)) or any(catalog.target((schema, name))):
            continue
        if (dataset := catalog.target((schema, versioned[1])).dataset) and not dataset.upstream:
            contract = catalog.contract(dataset)
            majors = catalog.majors[contract.name]
            names = ", ".join(major_name(each) for each in majors if each.status != "retired") or "none"
            message, help = f"there is no major {versioned[2]} of {contract.name}", f"Those that exist: {names}."
            yield finding(PIN_MISMATCH, scan, reading.query, spot, contract, message, help)


def _old_major(scan: Scan, reading: AnalysedQuery, contract: Contract, spot: Spot, today: dt.date) -> Finding:
    newer = [each for each in scan.catalog.majors[contract.name] if each.major > contract.major]
    plan = next((each.migration.plan for each in newer if each.migration and each.migration.plan), None)
    help = f"Move to {major_name(newer[-1])}{f', as {plan} describes' if plan else ''}. " if newer else ""
    is_over = contract.status == "retired" or bool(contract.sunset and contract.sunset < today)
    state = "is retired" if contract.status == "retired" else _ends(contract.sunset, today)
    message, help = f"{contract.name} {contract.version} {state}", f"{help}The owner is {contract.owner}."
    severity = "error" if is_over else "warning"
    return finding(DEPRECATED_FIELD, scan, reading.query, spot, contract, message, help, severity=severity)


def _old_fields(scan: Scan, reading: AnalysedQuery, today: dt.date) -> Iterator[Finding]:
    for origin, read in reading.facts.reads.items():
        contract = scan.catalog.contract(origin.dataset)
        field = contract.field(origin.field)
        if field and field.deprecated and not origin.dataset.upstream and read.how != "maybe":
            sunset, replacement = field.deprecated.sunset, field.deprecated.replaced_by
            message = f"`{contract.name}.{field.name}` {_ends(sunset, today)}"
            help = f"Read `{replacement}` instead." if replacement else "Stop reading it."
            help += f" The owner is {contract.owner}."
            fields = {"field": field.name, "severity": "error" if sunset < today else "warning"}
            yield finding(DEPRECATED_FIELD, scan, reading.query, read.spot, contract, message, help, **fields)


def _ends(sunset: dt.date | None, today: dt.date) -> str:
    if sunset is None:
        return "is deprecated"
    return f"had its sunset on {sunset}" if sunset < today else f"is deprecated, with its sunset on {sunset}"
