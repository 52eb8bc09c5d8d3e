"""Phrases that the formats of a report share."""

from collections import Counter

from dbt_covenant.report.landings import Landing, Landings
from dbt_covenant.report.summary import Coverage, Producer, Summary, VolumeSeries
from dbt_covenant.warehouse.result_log import LogEntry
from dbt_covenant.wording import format_count

COVERAGE_COLUMNS = (
    "Contract",
    "Status",
    "Publish",
    "Enforced",
    "Only warn",
    "Documented only",
    "Latest verdicts",
    "Checked (UTC)",
)
_OUTCOMES = {"failed": "broken", "warned": "warning", "accepted": "accepted", "error": "could not run"}


def write_headline(summary: Summary) -> str:
    period = f"from {summary.since} to {summary.today}"
    checked = {day for producer in summary.producers for day in producer.days}
    if not checked:
        return f"Nothing was checked {period}."
    extent = f"Builds checked {len(checked):,} of {format_count(len(summary.days), 'day')}."
    if not summary.violations:
        return f"No violations {period}. {extent}"
    teams = format_count(len({entry.owner for entry in summary.violations}), "producer")
    return f"{format_count(len(summary.violations), 'violation')} by {teams} {period}. {extent}"


def describe_record(producer: Producer) -> str:
    if not producer.days:
        return "nothing was checked"
    counts, checked = [count for count in producer.days.values() if count], format_count(len(producer.days), "day")
    if not counts:
        return f"no violations on {checked} checked"
    refused = (
        f", {format_count(producer.refused_batches, 'batch', 'batches')} refused" if producer.refused_batches else ""
    )
    return f"{format_count(sum(counts), 'violation')}, on {len(counts)} of {checked} checked{refused}"


def describe_outcome(entry: LogEntry) -> str:
    refused, runs = ", batch refused" if entry.refused else "", f", in {entry.runs:,} runs" if entry.runs > 1 else ""
    if entry.is_shut_gate:
        return "shut"
    if entry.held:
        return f"{format_count(entry.rows_held, 'row') if entry.rows_held else 'rows'} held{runs}"
    return f"{_OUTCOMES[entry.outcome]}{refused}{runs}"


def describe_shut_gate(entry: LogEntry) -> str:
    return f"SHUT {entry.contract} {entry.version}: {entry.seen}"


def describe_rule(entry: LogEntry) -> str:
    return f"{entry.rule} of {entry.field}" if entry.field else entry.rule


def describe_entry(entry: LogEntry) -> str:
    return f"{entry.day}  {entry.contract} {entry.version}, {describe_rule(entry)}: {describe_outcome(entry)}"


def describe_punctuality(landings: Landings) -> str:
    counts = Counter(landing.state.replace("_", " ") for landing in landings.days if landing.state != "not_due")
    tally = ", ".join(f"{count} {state}" for state, count in counts.most_common()) or "nothing was due"
    return f"due by {landings.deadline:%H:%M} {landings.timezone}: {tally}"


def describe_landing(landing: Landing) -> str:
    if landing.landed_at is None:
        return landing.state.replace("_", " ")
    later = (landing.landed_at.date() - landing.day).days
    return f"{landing.landed_at:%H:%M}" + (f"{later:+}d" if later else "")


def describe_volume(volume: VolumeSeries) -> str:
    if not volume.days:
        return "no counts were logged"
    counts = [point.rows for point in volume.days]
    rows = f"{min(counts):,} to {max(counts):,} rows" if min(counts) < max(counts) else format_count(counts[0], "row")
    outside = [str(point.day) for point in volume.days if point.is_outside]
    unjudged = sum(point.outcome == "not_checked" for point in volume.days)
    facts = [rows]
    if outside:
        facts.append(f"outside the band on {', '.join(outside) if len(outside) <= 4 else f'{len(outside)} days'}")
    if unjudged:
        facts.append(f"{format_count(unjudged, 'day')} without enough history")
    return "; ".join(facts)


def list_coverage_cells(coverage: Coverage) -> list[str]:
    verdicts = {"kept": coverage.kept, "broken": coverage.broken, "not checked": coverage.not_checked}
    return [
        f"{coverage.contract} {coverage.version}",
        coverage.status,
        (coverage.publish or "not built").replace("_", " "),
        *map(str, (coverage.enforced, coverage.warning_only, coverage.documented_only)),
        ", ".join(f"{count} {word}" for word, count in verdicts.items() if count),
        f"{coverage.checked_at:%Y-%m-%d %H:%M}" if coverage.checked_at else "never",
    ]
