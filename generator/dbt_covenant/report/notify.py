"""Telling each producer of its new violations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dbt_covenant.contract.names import slug
from dbt_covenant.report import webhook, words
from dbt_covenant.warehouse.result_log import Entry, Warehouse
from dbt_covenant.wording import format_count

FALLBACK = "COVENANT_WEBHOOK"
# Slack cuts a message at 40,000 characters, and a channel is no place for a year's backlog at once.
_IN_A_MESSAGE, _MOST_MESSAGES, _LONGEST_LINE = 20, 5, 600


@dataclass
class Delivery:
    team: str
    variable: str
    has_webhook: bool
    posted: list[str] = field(default_factory=list)
    waiting: int = 0
    error: str | None = None

    def __str__(self) -> str:
        said = [f"Posted {format_count(len(self.posted), 'violation')} to {self.team}."] if self.posted else []
        waiting = f"{format_count(self.waiting, 'violation')} for {self.team}"
        if not self.has_webhook:
            said.append(f"Not posted: {waiting}, because {self.variable} is not set.")
        elif self.error:
            said.append(f"Not posted: {waiting}, because the webhook in {self.variable} failed: {self.error}.")
        elif self.waiting:
            said.append(f"{self.waiting:,} older ones wait for the next run.")
        return " ".join(said)


def has_webhooks(environment: Mapping[str, str]) -> bool:
    return any(name.startswith(FALLBACK) and address.strip() for name, address in environment.items())


def notify(new: Sequence[Entry], environment: Mapping[str, str], warehouse: Warehouse) -> list[Delivery]:
    """Post violations, given newest first. What was posted is recorded even if the run is interrupted."""
    deliveries: list[Delivery] = []
    try:
        for team in sorted({entry.owner for entry in new}):
            own, variable = [entry for entry in new if entry.owner == team], f"{FALLBACK}_{slug(team).upper()}"
            variable = next((name for name in (variable, FALLBACK) if environment.get(name, "").strip()), variable)
            address = environment.get(variable, "").strip()
            deliveries.append(delivery := Delivery(team, variable, bool(address), waiting=len(own)))
            try:
                for batch in _batches(own) if address else ():
                    webhook.post(address, _message(team, batch))
                    delivery.posted += [entry.id for entry in batch]
                    delivery.waiting -= len(batch)
            except webhook.Undelivered as failure:
                delivery.error = str(failure)
    finally:
        posted = {id for delivery in deliveries for id in delivery.posted}
        warehouse.mark_notified([entry for entry in new if entry.id in posted])
    return deliveries


def _batches(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    for start in range(0, min(len(entries), _IN_A_MESSAGE * _MOST_MESSAGES), _IN_A_MESSAGE):
        yield entries[start : start + _IN_A_MESSAGE]


def _message(team: str, entries: Sequence[Entry]) -> str:
    contact = f" ({entries[0].contact})" if entries[0].contact else ""
    lines = [f"{team}{contact}: {format_count(len(entries), 'new violation')} of your data contracts"]
    for entry in entries:
        lines += [
            "",
            f"{entry.day}  {entry.contract} {entry.version}, {words.rule(entry)}: {words.outcome(entry)}",
            f"seen: {entry.seen}",
            f"promised: {entry.promised}",
            f"test: {entry.check}",
        ]
    return "\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
