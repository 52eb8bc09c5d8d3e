"""What the package needs to know of `increment`, `quarantine` and `stamp`, beyond the checks."""

import hashlib
import json
from typing import Any

from dbt_covenant.checks.check import Check, RowChangeCheck, describe_clock
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import NUMBERS
from dbt_covenant.engines.engine import Engine
from dbt_covenant.findings import Value
from dbt_covenant.render.publication import Publication


def describe_gate(publication: Publication) -> dict[str, Any]:
    """Empty for a gate that checks and publishes every batch whole."""
    contract, engine = publication.contract, publication.engine
    compares_rows = any(isinstance(check, RowChangeCheck) for check in publication.checks)
    if not (contract.increment or contract.quarantine or contract.stamp or compares_rows):
        return {}
    settings = {
        "key": [engine.identifier(name) for name in contract.grain],
        "stamp": contract.stamp and engine.identifier(contract.stamp),
        "increment": describe_increment(contract, engine),
        "quarantine": _describe_quarantine(contract),
        "promises": describe_promises(publication),
    }
    return {key: value for key, value in settings.items() if value}


def describe_increment(contract: Contract, engine: Engine) -> dict[str, Any] | None:
    if not contract.increment or not (field := contract.field(contract.increment.field)):
        return None
    return {
        "column": engine.identifier(field.name),
        "lookback": int(contract.increment.lookback.total_seconds()),
        "clock": describe_clock(contract, field, engine),
        "personal": field.is_personal,
    }


def describe_promises(publication: Publication) -> dict[str, dict[str, Any]]:
    """What accepted rows are known to keep. The package stores it, to tell when they must all be checked again.

    `is` changes with any edit. `among`, `min`, `max` and `blocks` are apart from it, so that a promise can be seen
    to have become looser.
    """
    contract, engine = publication.contract, publication.engine
    promises = {"from": {"is": _digest([str(contract.from_), contract.increment and contract.increment.field])}}
    for field in contract.published_fields:
        made = [] if field.name == contract.stamp else [field.from_, field.default]
        promises[f"field {engine.identifier(field.name)}"] = {"is": _digest([str(field.type), *made])}
    for check in publication.checks:
        if check.scope in ("row", "key") and not isinstance(check, RowChangeCheck):
            promises[check.name] = _describe_promise(check) | {"blocks": check.severity == "error"}
    return promises


def _describe_promise(check: Check) -> dict[str, Any]:
    field = check.column
    if field and not check.label and check.rule == "enum":
        return {"among": sorted(_digest(value) for value in field.enum or ())}
    if field and not check.label and check.rule == "range":
        limits = {"min": field.min, "max": field.max}
        return {key: _make_comparable(limit, field) for key, limit in limits.items() if limit is not None}
    return {"is": _digest({key: value for key, value in check.arguments.items() if key != "shows"})}


def _make_comparable(limit: Value, field: Field) -> float | str:
    """Dates and times are ISO text, which sorts as they do."""
    if field.type.kind not in NUMBERS:
        return str(limit)
    return limit if isinstance(limit, int) else float(limit)


def _describe_quarantine(contract: Contract) -> dict[str, float] | None:
    if not contract.quarantine:
        return None
    most = contract.quarantine.max
    return {"share": float(most.amount)} if most.is_share else {"rows": int(most.amount)}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str, sort_keys=True).encode()).hexdigest()[:8]
