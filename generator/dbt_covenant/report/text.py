"""A report for the terminal."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence

from dbt_covenant.report import words
from dbt_covenant.report.landings import DAYS
from dbt_covenant.report.summary import Summary, Volume
from dbt_covenant.warehouse.result_log import Entry

_MOST_ENTRIES = 15
_MOST_BARS = 90
_BARS = "▁▂▃▄▅▆▇█"


def as_text(summary: Summary) -> str:
    boundaries = [
        [use.producer, "->", use.team, f"{use.contract} {use.version}", use.fields_in_words]
        for use in sorted(summary.boundaries, key=lambda use: (use.producer, use.team))
    ]
    sections = {
        "Violations by producer": _producers(summary),
        "Accepted, or could not run": _entries(summary.set_aside),
        f"Landing times, last {DAYS} days": _landings(summary),
        "Daily volume": (line for volume in summary.volumes for line in _volume(volume)),
        "Between teams": _columns(boundaries),
        "Assertions": _columns([words.COVERAGE_COLUMNS, *map(words.coverage_cells, summary.coverage)]),
    }
    blocks = ["\n".join([words.headline(summary), *summary.notes])]
    for title, lines in sections.items():
        if body := [f"  {line}".replace("\n", " ").rstrip() for line in lines]:
            blocks.append("\n".join([title, *body]))
    return "\n\n".join(blocks)


def _producers(summary: Summary) -> Iterator[str]:
    for producer in summary.producers:
        yield f"{producer.team}{f' ({producer.contact})' if producer.contact else ''}: {words.record(producer)}"
        yield from (f"  {line}" for line in _entries(summary.violations_of(producer)))


def _entries(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries[:_MOST_ENTRIES]:
        yield f"{entry.day}  {entry.contract} {entry.version}, {words.rule(entry)}: {words.outcome(entry)}"
        yield f"  seen:      {entry.seen}"
        yield f"  promised:  {entry.promised}"
    if len(entries) > _MOST_ENTRIES:
        yield f"and {len(entries) - _MOST_ENTRIES:,} earlier. --html and --format json list them all."


def _landings(summary: Summary) -> Iterator[str]:
    for landings in summary.landings:
        yield f"{landings.contract} {landings.version}, {words.punctuality(landings)}"
        rows = []
        for week in (landings.days[:7], landings.days[7:]):
            rows.append([f"{landing.day:%a %m-%d}" for landing in week])
            rows.append(
                [words.landing(one) + (" late" if one.state == "late" and one.landed_at else "") for one in week]
            )
        yield from (f"  {line}" for line in _columns(rows))


def _volume(volume: Volume) -> Iterator[str]:
    yield f"{volume.contract} {volume.version}: {words.spread(volume)}"
    if len(volume.days) < 2:
        return
    last = volume.days[-1].day
    first = max(volume.days[0].day, last - dt.timedelta(_MOST_BARS - 1))
    points, top = {point.day: point for point in volume.days}, max(point.rows for point in volume.days) or 1
    days = [points.get(first + dt.timedelta(offset)) for offset in range((last - first).days + 1)]
    bars = "".join(_BARS[round(point.rows / top * (len(_BARS) - 1))] if point else " " for point in days)
    yield f"  {first} {bars} {last}"
    if any(point and point.is_outside for point in days):
        yield " " * len(f"  {first} ") + "".join("^" if point and point.is_outside else " " for point in days)


def _columns(rows: Sequence[Sequence[str]]) -> Iterable[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
