"""Freshness and a volume band, proposed from the daily row counts of the last six weeks."""

import datetime as dt
import itertools
import math
import re
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dbt_covenant.contract import wording
from dbt_covenant.infer.draft import ContractDraft, DraftField
from dbt_covenant.wording import format_count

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


class _VolumeBand(NamedTuple):
    within: int
    volume: dict[str, object]
    evidence: str
    is_business: bool


def propose_arrivals(draft: ContractDraft, today: dt.date) -> None:
    dated = [field for field in draft.fields if field.column.days and not field.is_personal]
    # A column with values in the future, such as a due date, does not say when a row arrived.
    dated = [field for field in dated if -1 not in _rows_by_age(field)]
    _propose_freshness(
        draft, sorted(dated, key=lambda field: (min(_rows_by_age(field)), not _LOADED.search(field.name.lower())))
    )
    # A row moves to another day when such a column changes, so its daily counts do not show what arrived.
    _propose_volume(draft, [field for field in dated if not _CHANGED.search(field.name.lower())], today)


def _rows_by_age(field: DraftField) -> Mapping[int, int]:
    return field.column.days or {}


def _explain_missing_history(fields: Sequence[DraftField]) -> str:
    """Why none of the fields has enough history up to the present, or nothing if one has."""
    if not fields:
        return "no date or timestamp says when every row arrived"
    field = min(fields, key=lambda field: min(_rows_by_age(field)))
    newest, oldest = min(_rows_by_age(field)), max(_rows_by_age(field))
    if newest > _LONGEST_GAP:
        return f"the newest {field.name} is {f'over {_WINDOW}' if newest > _WINDOW else newest} days old"
    return (
        f"{field.name} goes back {format_count(oldest, 'day')}, and {_LEAST_DAYS} are needed"
        if oldest < _LEAST_DAYS
        else ""
    )


def _propose_freshness(draft: ContractDraft, fields: Sequence[DraftField]) -> None:
    age = draft.profile.declared_age
    if age and (field := draft.find_field(age.column)):
        limit = wording.duration(dt.timedelta(seconds=age.seconds))
        if age.kept:
            warns = {"severity": "warning"} if age.key == "warn_after" else {}
            draft.propose("freshness", {"field": field.name, "max_age": limit, **warns}, f"the source's {age.key}")
        else:
            draft.hold_back("freshness", f"the source's {age.key} is {limit}, but the newest {field.name} is older")
        return
    for field in fields:
        days = _rows_by_age(field)
        span = range(min(max(days), _WINDOW) + 1)
        gap = max(
            (len([*run]) for has_rows, run in itertools.groupby(span, days.__contains__) if not has_rows), default=0
        )
        if not _explain_missing_history([field]) and gap <= _LONGEST_GAP:
            # The limit is two days above the gap: one day's rows may come early, and the next day's late.
            seen = f"rows on {sum(age in days for age in span)} of the last {len(span)} days"
            seen += f", and at most {format_count(gap, 'day')} in a row without" if gap else ""
            draft.propose("freshness", {"field": field.name, "max_age": f"{gap + 2}d"}, seen)
            return
    draft.hold_back(
        "freshness",
        _explain_missing_history(fields) or f"rows have stayed away for more than {_LONGEST_GAP} days in a row",
    )


def _propose_volume(draft: ContractDraft, fields: Sequence[DraftField], today: dt.date) -> None:
    bands = [
        band for field in fields if not _explain_missing_history([field]) for band in _fit_bands(field, today) if band
    ]
    if not bands:
        unsteady = f"it takes over {_LEAST_DAYS} steady due days of {_LEAST_DAILY_ROWS} rows or more"
        draft.hold_back("volume", _explain_missing_history(fields) or unsteady)
        return
    band = min(bands, key=lambda band: band.within)
    draft.propose("volume", band.volume, band.evidence)
    if band.is_business:
        draft.propose("calendar", {"days": "business"}, "no rows on any weekend")


def _fit_bands(field: DraftField, today: dt.date) -> list[_VolumeBand | None]:
    # The oldest day is left out, because loading may have begun partway through it.
    ages = range(min(max(_rows_by_age(field)) - 1, _WINDOW), 0, -1)
    weekdays = [age for age in ages if (today - dt.timedelta(age)).weekday() < 5]
    if not any(age in _rows_by_age(field) for age in {*ages} - {*weekdays}):
        return [_fit_band(field, weekdays, 7, 1, is_business=True)]
    return [_fit_band(field, ages, 7, 1), _fit_band(field, ages, 3, 7)]


def _fit_band(
    field: DraftField, ages: Sequence[int], trailing: int, step: int, is_business: bool = False
) -> _VolumeBand | None:
    """Replays the volume test over the days, oldest first, and leaves room beyond the swings that it saw."""
    counts, reach = [_rows_by_age(field).get(age, 0) for age in ages], trailing * step
    medians = [statistics.median(counts[n - reach : n : step]) for n in range(reach, len(counts))]
    if len(medians) < _LEAST_JUDGED or min(medians) < _LEAST_DAILY_ROWS:
        return None
    swings = [abs(rows / median - 1) for rows, median in zip(counts[reach:], medians, strict=True)]
    # One day in twenty is set aside as an incident. The latest day must fit, because the next build judges it.
    usual = max(sorted(swings)[-1 - len(swings) // 20], swings[-1])
    # A count of independent events varies by about its square root, so a small count needs a wider band.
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
    return _VolumeBand(within, volume, evidence, is_business)
