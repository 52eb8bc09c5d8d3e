"""When each day's data came, against its deadline."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

from dbt_covenant.contract.model import Calendar
from dbt_covenant.render.publication import Publication
from dbt_covenant.warehouse.result_log import LogEntry

DAYS = 14

# `arrived` means that a build found the day's rows, and no timestamp says when they came.
State = Literal["on_time", "late", "missing", "arrived", "not_checked", "not_due"]


@dataclass(frozen=True)
class Landing:
    day: dt.date
    state: State
    # Negative if it was early.
    minutes_late: float | None = None
    landed_at: dt.datetime | None = None


@dataclass(frozen=True)
class Landings:
    contract: str
    version: str
    deadline: dt.time
    timezone: str
    days: list[Landing]


def find_landings(
    publication: Publication, by_check: Mapping[str, Sequence[LogEntry]], today: dt.date
) -> Landings | None:
    contract = publication.contract
    if not contract.freshness or (by := contract.freshness.by) is None:
        return None
    verdicts = {check.test: by_check.get(check.name, ()) for check in publication.checks}
    days = []
    for day in (today - dt.timedelta(back) for back in reversed(range(DAYS))):
        timed, present = (
            [
                entry
                for entry in verdicts.get(test, ())
                if entry.day == day and entry.outcome not in ("not_checked", "error")
            ]
            for test in ("on_time", "fresh_by")
        )
        days.append(_judge_landing(day, by, contract.calendar, timed, present))
    return Landings(contract.name, str(contract.version), by, contract.calendar.timezone, days)


def _judge_landing(
    day: dt.date, by: dt.time, calendar: Calendar, timed: list[LogEntry], present: list[LogEntry]
) -> Landing:
    if timed:
        # A full reload gives every row a new timestamp, so the earliest time that any build saw is used.
        first = min(timed, key=lambda entry: (entry.outcome != "passed", entry.observed or 0))
        state: State = "on_time" if first.outcome == "passed" else "late"
        if first.observed is None:
            return Landing(day, state)
        zone = ZoneInfo(calendar.timezone)
        landed = dt.datetime.combine(day, by, zone).timestamp() + first.observed * 60
        # Capped as in the macros, because a row stamped in the year 9999 would overflow.
        return Landing(day, state, first.observed, dt.datetime.fromtimestamp(min(round(landed), 4_000_000_000), zone))
    if outcomes := {entry.outcome for entry in present}:
        return Landing(day, "missing" if "passed" not in outcomes else "late" if len(outcomes) > 1 else "arrived")
    return Landing(day, "not_checked" if day.weekday() in calendar.days and day not in calendar.holidays else "not_due")
