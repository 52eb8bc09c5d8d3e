"""Freshness and a volume band, from the rows of each of the last weeks' days."""

import datetime as dt
import itertools
import math
import re
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dbt_covenant.infer.draft import Draft, DraftField, count
from dbt_covenant.render import wording

_WINDOW = 42
_LEAST_DAYS = 14
_LEAST_JUDGED = 7
_LONGEST_GAP = 3
_LEAST_DAILY_ROWS = 20
_WIDEST_BAND = 80
# A band is this much wider than the widest swing that it was fitted to.
_MARGIN = 1.5
_LOADED = re.compile(r"load|ingest|sync|insert|extract|receiv|etl|import")
_CHANGED = re.compile(r"updat|modif|chang|last|latest|recent")


class _Band(NamedTuple):
    within: int
    volume: dict[str, object]
    evidence: str
    is_business: bool


def propose_arrivals(draft: Draft, today: dt.date) -> None:
    dated = [field for field in draft.fields if field.column.days and not field.is_personal]
    # A column with days to come, such as a due date, does not say when a row arrived.
    dated = [field for field in dated if -1 not in _days(field)]
    _freshness(draft, sorted(dated, key=lambda field: (min(_days(field)), not _LOADED.search(field.name.lower()))))
    # A row moves to another day when such a column changes, so its counts are no history.
    _volume(draft, [field for field in dated if not _CHANGED.search(field.name.lower())], today)


def _days(field: DraftField) -> Mapping[int, int]:
    return field.column.days or {}


def _lack(fields: Sequence[DraftField]) -> str:
    """Why none of some columns has a history that reaches the present."""
    if not fields:
        return "no date or timestamp says when every row arrived"
    field = min(fields, key=lambda field: min(_days(field)))
    newest, oldest = min(_days(field)), max(_days(field))
    if newest > _LONGEST_GAP:
        return f"the newest {field.name} is {f'over {_WINDOW}' if newest > _WINDOW else newest} days old"
    return (
        f"{field.name} goes back {count(oldest, 'day')}, and {_LEAST_DAYS} are needed" if oldest < _LEAST_DAYS else ""
    )


def _freshness(draft: Draft, fields: Sequence[DraftField]) -> None:
    age = draft.profile.declared_age
    if age and (field := draft.field_named(age.column)):
        limit = wording.duration(dt.timedelta(seconds=age.seconds))
        if age.kept:
            warns = {"severity": "warning"} if age.key == "warn_after" else {}
            draft.propose("freshness", {"field": field.name, "max_age": limit, **warns}, f"the source's {age.key}")
        else:
            draft.hold_back("freshness", f"the source's {age.key} is {limit}, but the newest {field.name} is older")
        return
    for field in fields:
        days = _days(field)
        span = range(min(max(days), _WINDOW) + 1)
        gap = max(
            (len([*run]) for has_rows, run in itertools.groupby(span, days.__contains__) if not has_rows), default=0
        )
        if not _lack([field]) and gap <= _LONGEST_GAP:
            # A row may come early on one day, and the next late on another.
            seen = f"rows on {sum(age in days for age in span)} of the last {len(span)} days"
            seen += f", and at most {count(gap, 'day')} in a row without" if gap else ""
            draft.propose("freshness", {"field": field.name, "max_age": f"{gap + 2}d"}, seen)
            return
    draft.hold_back("freshness", _lack(fields) or f"rows have stayed away for more than {_LONGEST_GAP} days in a row")


def _volume(draft: Draft, fields: Sequence[DraftField], today: dt.date) -> None:
    bands = [band for field in fields if not _lack([field]) for band in _bands(field, today) if band]
    if not bands:
        unsteady = f"it takes over {_LEAST_DAYS} steady due days of {_LEAST_DAILY_ROWS} rows or more"
        draft.hold_back("volume", _lack(fields) or unsteady)
        return
    band = min(bands, key=lambda band: band.within)
    draft.propose("volume", band.volume, band.evidence)
    if band.is_business:
        draft.propose("calendar", {"days": "business"}, "no rows on any weekend")


def _bands(field: DraftField, today: dt.date) -> list[_Band | None]:
    # The first day of all may have been a part of one.
    ages = range(min(max(_days(field)) - 1, _WINDOW), 0, -1)
    weekdays = [age for age in ages if (today - dt.timedelta(age)).weekday() < 5]
    if not any(age in _days(field) for age in {*ages} - {*weekdays}):
        return [_band(field, weekdays, 7, 1, is_business=True)]
    return [_band(field, ages, 7, 1), _band(field, ages, 3, 7)]


def _band(field: DraftField, ages: Sequence[int], trailing: int, step: int, is_business: bool = False) -> _Band | None:
    """Replays the volume test over the days, oldest first, and leaves room beyond the swings that it saw."""
    counts, reach = [_days(field).get(age, 0) for age in ages], trailing * step
    medians = [statistics.median(counts[n - reach : n : step]) for n in range(reach, len(counts))]
    if len(medians) < _LEAST_JUDGED or min(medians) < _LEAST_DAILY_ROWS:
        return None
    swings = [abs(rows / median - 1) for rows, median in zip(counts[reach:], medians, strict=True)]
    # One day in twenty may have been an incident. Never the latest, which the next build will judge.
    usual = max(sorted(swings)[-1 - len(swings) // 20], swings[-1])
    # Counts of independent events scatter by their square root.
    within = max(20, 10 * math.ceil(10 * max(_MARGIN * usual, 4 / math.sqrt(min(medians)))))
    if within > _WIDEST_BAND:
        return None
    volume: dict[str, object] = {"field": field.name, "within": f"{within}%"}
    volume |= {"trailing": trailing, "compare": "same_weekday"} if step > 1 else {}
    kept = [swing for swing in swings if swing <= within / 100]
    days = f"the last {len(swings)}" if kept == swings else f"{len(kept)} of the last {len(swings)}"
    evidence = (
        f"about {statistics.median(counts):,.0f} rows a day; {days} days were within {max(kept):.0%} of their median"
    )
    return _Band(within, volume, evidence, is_business)
