"""The gates in the warehouse, reached through the project's own dbt. Each is named by its candidate model."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from dbt_covenant.warehouse.operation import parse_moment, read_answer, run_operation

_COUNTS = ("rows_read", "rows_added", "rows_removed", "rows_held")


@dataclass(frozen=True)
class GateEvent:
    at: dt.datetime
    version: str
    summary: str
    rows_read: int | None
    rows_added: int | None
    rows_removed: int | None
    rows_held: int | None


@dataclass(frozen=True)
class WayBack:
    """The batch that a rollback would undo."""

    published_at: dt.datetime
    rows_added: int
    rows_removed: int


@dataclass(frozen=True)
class OpenRejects:
    rule: str
    check: str
    rows: int
    since: dt.datetime


@dataclass(frozen=True)
class GateStatus:
    is_built: bool
    shut_at: dt.datetime | None
    last_batch: GateEvent | None
    # These two only if they came after the last batch.
    refusal: GateEvent | None
    rollback: GateEvent | None
    mark: str | None
    way_back: WayBack | None
    # Why there is no way back.
    obstacle: str | None
    rejects_table: str
    open_rejects: list[OpenRejects]


@dataclass(frozen=True)
class GateChange:
    done: bool
    message: str
    # Whether it was refused because one of the gate's tables is a view.
    is_view: bool = False


@dataclass(frozen=True)
class LogScope:
    """Which rows of the result log may be pruned."""

    # Each has a `name`, and a `major` that may be None. Without any, all contracts are meant.
    contracts: list[dict[str, object]]
    # How many earlier builds each band compares with, by its check.
    bands: dict[str, int]
    notify_days: int


@dataclass(frozen=True)
class PrunedTable:
    kind: Literal["rejects", "history", "log"]
    table: str
    rows: int
    # Why it was left alone.
    skipped: str | None


@dataclass(frozen=True)
class Gates:
    root: Path
    dbt_options: Sequence[str] = ()

    def read_status(self, candidates: Sequence[str]) -> list[GateStatus]:
        return [_parse_status(found) for found in self._operate("gate_status", "read the gate", candidates=candidates)]

    def roll_back(self, candidate: str) -> GateChange:
        return GateChange(**self._operate("gate_rollback", "finish the rollback", candidate=candidate))

    def resume(self, candidate: str) -> GateChange:
        return GateChange(**self._operate("gate_resume", "open the gate", candidate=candidate))

    def prune(
        self, candidates: Sequence[str], age: dt.timedelta, log: LogScope, dry_run: bool
    ) -> tuple[dt.datetime, list[PrunedTable]]:
        """Returns the moment up to which rows were old enough, and what each table lost."""
        seconds = int(age.total_seconds())
        answer = self._operate(
            "gate_prune", "finish pruning", candidates=candidates, seconds=seconds, log=asdict(log), dry_run=dry_run
        )
        return parse_moment(answer["before"]), [PrunedTable(**table) for table in answer["tables"]]

    def _operate(self, macro: str, aim: str, **arguments: object) -> Any:
        output = run_operation(self.root, macro, arguments, self.dbt_options, aim)
        return read_answer(output, "covenant-gate: ", "the gate's answer")


def _parse_status(found: Mapping[str, Any]) -> GateStatus:
    last = max((int(row["event_number"]) for row in found["events"] if row["event"] == "published"), default=0)
    events = {row["event"]: _parse_event(row) for row in found["events"] if int(row["event_number"]) >= last}
    rejects = [
        OpenRejects(row["covenant_rule"], row["covenant_check"], int(row["total"]), parse_moment(row["oldest"]))
        for row in found["open_rejects"]
    ]
    way = found["way_back"]
    return GateStatus(
        is_built=found["is_built"],
        shut_at=parse_moment(found["shut_at"]) if found["shut_at"] else None,
        last_batch=events.get("published"),
        refusal=events.get("refused"),
        rollback=events.get("rolled_back"),
        mark=found["mark"],
        way_back=WayBack(parse_moment(way["published_at"]), way["rows_added"], way["rows_removed"]) if way else None,
        obstacle=found["obstacle"],
        rejects_table=found["rejects_table"],
        open_rejects=sorted(rejects, key=lambda each: (-each.rows, each.check)),
    )


def _parse_event(row: Mapping[str, Any]) -> GateEvent:
    counts = {name: None if row[name] is None else int(row[name]) for name in _COUNTS}
    return GateEvent(parse_moment(row["happened_at"]), row["contract_version"], row["summary"], **counts)
