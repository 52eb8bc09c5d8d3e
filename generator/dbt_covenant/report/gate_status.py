"""The state of one gate, for the terminal."""

import datetime as dt
from collections.abc import Iterator

from dbt_covenant.contract.model import Contract
from dbt_covenant.warehouse.gates import GateStatus
from dbt_covenant.wording import format_count


def render_status(contract: Contract, status: GateStatus) -> str:
    facts = [f"  {f'{label}:' if label else '':<15}{text}" for label, text in _list_facts(contract, status)]
    return "\n".join([f"{contract.name} {contract.version}: {_describe_state(status)}", *facts])


def format_moment(moment: dt.datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _describe_state(status: GateStatus) -> str:
    if status.shut_at:
        return f"SHUT since {format_moment(status.shut_at)}"
    if status.refusal:
        return "open, but the latest batch was REFUSED"
    return "open" if status.is_built else "not built on this target"


def _list_facts(contract: Contract, status: GateStatus) -> Iterator[tuple[str, str]]:
    if not (status.is_built or status.refusal or status.open_rejects):
        return
    if not status.last_batch:
        yield "last batch", "none is on record"
    events = {"last batch": status.last_batch, "refused": status.refusal, "rolled back": status.rollback}
    for label, event in events.items():
        if event:
            yield label, f"{format_moment(event.at)}, {event.summary}"
    if contract.increment:
        yield "mark", _describe_mark(contract, contract.increment.field, status.mark)
    if way := status.way_back:
        undone = f"{format_count(way.rows_added, 'row')} out, {way.rows_removed:,} back"
        yield "rollback", f"would undo the batch of {format_moment(way.published_at)}: {undone}"
    else:
        yield "rollback", f"not possible, because {status.obstacle}"
    total = sum(rejects.rows for rejects in status.open_rejects)
    yield "open rejects", f"{total:,} in {status.rejects_table}" if total else "none"
    for rejects in status.open_rejects:
        yield (
            "",
            f"{rejects.rows:,} broke {rejects.rule} ({rejects.check}), the first at {format_moment(rejects.since)}",
        )


def _describe_mark(contract: Contract, name: str, mark: str | None) -> str:
    if (field := contract.field(name)) and field.is_personal:
        return f"not shown, because {name} is personal"
    return f"{name} = {mark}" if mark else "none, so the next build reads all rows"
