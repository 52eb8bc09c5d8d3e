"""The producer's SQL changing under a contract that stays as it is."""

from collections.abc import Iterator
from dataclasses import replace

from dbt_covenant.analysis.changes.fields import find_logged_fields
from dbt_covenant.analysis.changes.kinds import change
from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.derivation import DroppedColumn, UntracedModel
from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import Finding, Place
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.change.breaks import BREAKING_CHANGE
from dbt_covenant.rules.change.wording import quote_for_yaml, report_change
from dbt_covenant.rules.consumer.coverage import NOT_ANALYSED
from dbt_covenant.rules.registry import Rule
from dbt_covenant.wording import escape_line

_SHOWN_LENGTH = 400


@EACH_PAIR.extend(BREAKING_CHANGE)
def check_dropped_columns(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    for dropped in _find_dropped_columns(review, pair):
        yield _report_dropped_column(review, pair, dropped)


@EACH_PAIR.rule(
    "derivation-changed",
    "error",
    summary="The SQL that computes a field with a `meaning` or a `unit` is another expression, and no new changelog "
    "entry lists the field.",
    reason="Gross can turn into net with the same name, type and tests. No data test would notice.",
    remedy="If the field still means the same, list it in a new `changelog` entry. If not, add a field or a major.",
)
def check_derivations(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    """A model that cannot be traced is reported as `not-analysed` instead."""
    old, new = pair.old, pair.new
    if not (old and new and pair.is_binding) or pair.is_going:
        return
    dropped = {each.field.name.lower() for each in _find_dropped_columns(review, pair)}
    excused = find_logged_fields(old, new, "fields") | _list_broken_fields(pair) | dropped
    names = [field.name for field in old.fields if (field.meaning or field.unit) and field.name.lower() not in excused]
    for each in review.derivations.compare(old, new, names):
        if isinstance(each, UntracedModel):
            message = (
                f"not analysed, so how {new.name} computes its fields was not compared: {escape_line(each.reason)}"
            )
            help = "Check by hand that each field with a `meaning` or a `unit` still means the same."
            yield NOT_ANALYSED.finding(Place(each.file), message, help, contract=new.name)
            continue
        name, promised = each.field.name, old.field(each.field.name) or each.field
        was, now = _cut_around_difference(each.old, each.new)
        message = f"`{name}` is computed differently\nwas:      {was}\nnow:      {now}"
        message += f"\npromised: {escape_line(promised.meaning or f'in {promised.unit}')}"
        version = new.version if new.version > old.version else old.version._replace(patch=old.version.patch + 1)
        help = f"If it means something else, publish that as a new field. If not, say why in {new.at().file}:\n"
        help += f"version: {version}\nchangelog:\n"
        help += f"  - {{version: {version}, summary: <why>, fields: [{quote_for_yaml(name)}]}}"
        at = change("source-changed", name, field=name)
        yield replace(report_change(rule, pair, at, message, help, review.readers.of(pair, [name])), place=each.place)


def _list_broken_fields(pair: Pair) -> set[str]:
    return {(each.field or "").lower() for each in pair.changes if each.level == "breaking"}


def _find_dropped_columns(review: Review, pair: Pair) -> list[DroppedColumn]:
    """The promised columns that the SQL has lost, unless a change to the contract already breaks their field."""
    if not (pair.old and pair.new and pair.is_binding) or pair.is_going:
        return []
    broken = _list_broken_fields(pair)
    return [
        each for each in review.derivations.find_dropped(pair.old, pair.new) if each.field.name.lower() not in broken
    ]


def _report_dropped_column(review: Review, pair: Pair, dropped: DroppedColumn) -> Finding:
    contract, name = pair.contract, dropped.field.name
    message = f"{contract.from_} no longer has the column `{dropped.column}`, which breaks the field `{name}`"
    help = f"Keep the column until the field is deprecated and removed in {contract.at().file}."
    if contract.publish != "in_place":
        help += " If it has a new name, give that in the field's `from`."
    at, readers = change("source-changed", name, field=name), review.readers.of(pair, [name])
    return replace(report_change(BREAKING_CHANGE, pair, at, message, help, readers), place=Place(dropped.file))


def _cut_around_difference(old: str, new: str) -> tuple[str, str]:
    """Long expressions are shown around their first difference."""
    common = next(
        (n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    start = max(common - _SHOWN_LENGTH // 2, 0) if max(len(old), len(new)) > _SHOWN_LENGTH else 0
    end = start + _SHOWN_LENGTH
    was, now = (("..." if start else "") + text[start:end] + ("..." if len(text) > end else "") for text in (old, new))
    return was, now
