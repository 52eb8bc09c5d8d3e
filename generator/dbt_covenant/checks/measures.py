"""Checks on a batch as a whole: null rates, volume, drift and freshness."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from dbt_covenant.checks.check import Check, clock
from dbt_covenant.contract.model import Contract, Field, Lag, Volume
from dbt_covenant.engines.engine import Engine
from dbt_covenant.render import wording
from dbt_covenant.render.yaml_text import FlowList, FlowMap

_ABOVE_P95 = Decimal("0.05")


def field_measures(contract: Contract, field: Field, engine: Engine) -> Iterator[Check]:
    name = engine.identifier(field.name)
    if field.max_null_rate is not None:
        promised = f"{field.name} is NULL in at most {wording.percent(field.max_null_rate)} of rows"
        arguments = {"condition": f"{name} is null", "at_most": float(field.max_null_rate), "words": "are NULL"}
        yield Check("null_rate", promised, "row_share", arguments, field, field.severity)
    if field.drift:
        volume, within = contract.volume or Volume.model_construct(), field.drift.median_within
        promised = f"the median of {field.name} is {_band(contract, volume, wording.percent(within))}"
        arguments = {"of": name, "within": float(within), **_periods(contract, volume, engine)}
        yield Check("drift", promised, "median_drift", arguments, field, field.severity)


def volume_checks(contract: Contract, engine: Engine) -> Iterator[Check]:
    if not (volume := contract.volume):
        return
    limits = {"within": None if volume.within is None else float(volume.within), "min": volume.min, "max": volume.max}
    band = "" if volume.within is None else _band(contract, volume, wording.percent(volume.within))
    subject = f"the number of rows each {wording.due_day(contract.calendar)}" if volume.field else "the number of rows"
    allowed = " and ".join(filter(None, [band, wording.bounds(volume.min, volume.max)]))
    promised = f"{subject} is {allowed}" if allowed else "the table is not empty"
    arguments = {key: limit for key, limit in limits.items() if limit is not None} | _periods(contract, volume, engine)
    yield Check("volume", promised, "row_count_band", arguments, severity=volume.severity)


def freshness_checks(contract: Contract, engine: Engine) -> Iterator[Check]:
    freshness = contract.freshness
    if not freshness or not (field := contract.field(freshness.field)):
        return
    column, severity = _timed(contract, field, engine), freshness.severity
    found = []
    if freshness.by is not None:
        by = freshness.by.isoformat("seconds" if freshness.by.second else "minutes")
        promised = f"rows arrive by {by} {contract.calendar.timezone} each {wording.due_day(contract.calendar)}"
        arguments = {**column, "by": by, "calendar": _calendar(contract)}
        found.append(Check("freshness", promised, "fresh_by", arguments, None, severity, "deadline"))
        if field.type.kind != "date":
            arguments = arguments | {"epoch": _seconds(contract, field, engine)}
            found.append(Check("freshness", promised, "on_time", arguments, None, "warning", "on_time"))
    if freshness.max_age is not None:
        promised = f"the newest {field.name} is at most {wording.duration(freshness.max_age)} old"
        arguments = {**column, "seconds": int(freshness.max_age.total_seconds())}
        found.append(Check("freshness", promised, "max_age", arguments, None, severity, "age"))
    if freshness.lag and (since := contract.field(freshness.lag.since)):
        limit = wording.duration(freshness.lag.p95)
        promised = f"{field.name} follows {since.name} within {limit} in 95% of rows"
        arguments = _lag(contract, field, since, freshness.lag, engine) | {"words": f"took longer than {limit}"}
        found.append(Check("freshness", promised, "row_share", arguments, None, severity, "lag"))
    yield from (replace(check, personal=field.is_personal) for check in found)


def _lag(contract: Contract, field: Field, since: Field, lag: Lag, engine: Engine) -> dict[str, Any]:
    names = [engine.identifier(end.name) for end in (field, since)]
    landed, began = (_seconds(contract, end, engine) for end in (field, since))
    arguments = {
        "condition": f"{landed} - {began} > {int(lag.p95.total_seconds())}",
        "among": " and ".join(f"{name} is not null" for name in names),
        "at_most": float(_ABOVE_P95),
    }
    if lag.window is None:
        return arguments
    return arguments | _timed(contract, field, engine) | {"seconds": int(lag.window.total_seconds())}


def _seconds(contract: Contract, field: Field, engine: Engine) -> str:
    return engine.seconds(engine.identifier(field.name), field.type, clock(contract, field, engine)["timezone"])


def _band(contract: Contract, volume: Volume, within: str) -> str:
    period = wording.due_day(contract.calendar) if volume.field else "build"
    if volume.field and volume.compare == "same_weekday":
        period = "same weekday"
    earlier = f"the {period}" if volume.trailing == 1 else f"the median of the {volume.trailing} {period}s"
    return f"within {within} of {earlier} before"


def _periods(contract: Contract, volume: Volume, engine: Engine) -> dict[str, Any]:
    """What a band compares: due days if the contract names a field for them, else builds."""
    arguments: dict[str, Any] = {"trailing": volume.trailing}
    if field := contract.field(volume.field or ""):
        arguments |= _timed(contract, field, engine) | {"calendar": _calendar(contract)}
        if volume.compare == "same_weekday":
            arguments["same_weekday"] = True
    return arguments


def _timed(contract: Contract, field: Field, engine: Engine) -> dict[str, Any]:
    return {"column": engine.identifier(field.name), "clock": clock(contract, field, engine)}


def _calendar(contract: Contract) -> FlowMap:
    calendar = contract.calendar
    holidays = FlowList(sorted({day.isoformat() for day in calendar.holidays}))
    return FlowMap(timezone=calendar.timezone, weekdays=FlowList(calendar.days), holidays=holidays)
