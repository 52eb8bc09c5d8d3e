"""Changes that consumers must hear of in time."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dbt_covenant.analysis.changes.kinds import Change
from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.changes.relations import RELATION_CHANGED
from dbt_covenant.analysis.readers import Reader
from dbt_covenant.analysis.review import Review, add_days
from dbt_covenant.contract.baseline import value_text
from dbt_covenant.contract.model import Contract, Notice
from dbt_covenant.findings import Finding
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.change.wording import describe_change, quote_for_yaml, report_change
from dbt_covenant.rules.registry import Rule


@EACH_PAIR.rule(
    "notice-required",
    "error",
    summary="A change that needs notice hits a consumer, and no notice of it has been served.",
    reason="A new value, a NULL or a later deadline makes numbers wrong without making any query fail.",
    remedy="Merge a `notices` entry on its own, and make the change once `effective` and `notice_days` have passed.",
)
def check_notices(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    if not pair.is_binding or pair.is_going:
        return
    days = review.policy(pair).notice_days
    for change in (each for each in pair.changes if each.level == "notice" and each.name != "contract-demoted"):
        owed = {}
        for single in [replace(change, values=(value,)) for value in change.values] or [change]:
            readers = find_affected_readers(review, pair, single)
            due = find_notice_end(review, pair, single) if readers else review.today
            if due is None or due > review.today:
                owed[single.values] = readers, due
        if not owed:
            continue
        change = replace(change, values=tuple(value for values in owed for value in values))
        readers = [*{str(reader): reader for each, _ in owed.values() for reader in each}.values()]
        dates = [due for _, due in owed.values() if due]
        if len(dates) == len(owed):
            message = f"{describe_change(change)}, and its notice is not served until {max(dates)}"
            help = f"Merge this on or after that date. Notice runs for {days} days from the commit that merged it."
        else:
            message = f"{describe_change(change)}, which needs {days} days' notice"
            help = "Merge this first, on its own, and make the change on or after that date:\n"
            help += f"notices:\n  - {_draft_notice(change, add_days(review.today, days))}"
        if change.name == "enum-value-added":
            help += "\nNo notice is owed to a consumer whose SQL or `handles` names the value."
        yield report_change(rule, pair, change, message, help, readers)


def find_affected_readers(review: Review, pair: Pair, change: Change) -> list[Reader]:
    if change.field and change.name == "enum-value-added":
        found = (
            reader for value in change.values for reader in review.readers.find_unprepared(pair, change.field, value)
        )
        return [*{str(reader): reader for reader in found}.values()]
    if change.name == RELATION_CHANGED and change.new:
        return review.readers.of_old_name(pair)
    is_new = change.name.endswith("field-added")
    return review.readers.of(pair, [change.field] if change.field and not is_new else change.concerns)


def find_notice_end(review: Review, pair: Pair, change: Change) -> dt.date | None:
    assert pair.old
    contract, days = review.on_tip(pair.old), review.policy(pair).notice_days
    dates = (
        review.due(contract, notice.effective, days, partial(_has_notice, change, notice.effective))
        for notice in contract.notices
        if _covers_change(notice, change, contract)
    )
    return min(filter(None, dates), default=None)


def _has_notice(change: Change, effective: dt.date, contract: Contract) -> bool:
    """A notice with a later date does not count, so moving the date forward restarts the notice period."""
    return any(
        notice.effective <= effective and _covers_change(notice, change, contract) for notice in contract.notices
    )


def _covers_change(notice: Notice, change: Change, contract: Contract) -> bool:
    subject = (notice.field or "").lower()
    if change.field:
        named = set(map(value_text, notice.values))
        is_about = bool(change.values) and set(map(value_text, change.values)) <= named if named else True
        return subject == change.field.lower() and is_about
    key = change.key.partition(".")[0]
    measured = getattr(getattr(contract, key, None), "field", None) or ""
    return not notice.values and subject in ("", key, *map(str.lower, (measured, *change.concerns)))


def _draft_notice(change: Change, effective: dt.date) -> str:
    keys = [f"field: {quote_for_yaml(change.field)}"] if change.field else []
    keys += [f"effective: {effective}", f"summary: {quote_for_yaml(describe_change(change).replace('`', '') + '.')}"]
    keys += [f"values: [{', '.join(map(quote_for_yaml, change.values))}]"] if change.values else []
    return "{" + ", ".join(keys) + "}"
