"""The producer's SQL changing under a contract that stays as it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from dbt_covenant.analysis.changes.fields import find_logged_fields
from dbt_covenant.analysis.changes.kinds import change
from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.derivation import ChangedField, DroppedColumn, PromiseAtRisk
from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import Finding, Place
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.change.breaks import BREAKING_CHANGE
from dbt_covenant.rules.change.wording import quote_for_yaml, report_change
from dbt_covenant.rules.consumer.coverage import NOT_ANALYSED
from dbt_covenant.rules.registry import Rule
from dbt_covenant.wording import escape_line

if TYPE_CHECKING:
    from dbt_covenant.analysis.sql_changes import DatasetChange

_SHOWN_LENGTH = 400
_SHOWN_CLAUSES = 5
_RISKS = {"required": "can now be NULL", "enum": "can now have a value outside its enum"}


@EACH_PAIR.extend(BREAKING_CHANGE)
def check_dropped_columns(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    for dropped in _find_dropped_columns(review, pair):
        contract, name = pair.contract, dropped.field.name
        message = f"{contract.from_} no longer has the column `{dropped.column}`, which breaks the field `{name}`"
        help = f"Keep the column until the field is deprecated and removed in {contract.at().file}."
        if contract.publish != "in_place":
            help += " If it has a new name, give that in the field's `from`."
        yield _report(rule, review, pair, Place(dropped.file), [name], message, help)


@EACH_PAIR.rule(
    "promise-at-risk",
    "error",
    summary="A change to the producer's SQL loses the proof of a grain, `unique`, `required` or `enum`; or it brings a "
    "fan-out, an outer join, a NULL or a literal outside the enum to one that was not proved.",
    reason="The data tests would catch it only on the day that the data breaks the promise, long after the merge.",
    remedy="Mend the SQL, or add the upstream test that the message names. If the promise still holds for a reason "
    "that the SQL does not show, list the fields in a new `changelog` entry.",
)
def check_promises(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    if (found := _find_change(review, pair)) is None:
        return
    accepted, causes = _list_excused(review, pair), dict[tuple[str, Place], list[PromiseAtRisk]]()
    for risk in found.find_risks():
        if not {field.name.lower() for field in risk.fields} <= accepted:
            causes.setdefault((risk.doubt.text, risk.place), []).append(risk)
    for (cause, place), risks in causes.items():
        names = [*dict.fromkeys(field.name for risk in risks for field in risk.fields)]
        message = f"{_describe_risks(risks)}: {escape_line(cause)}"
        message += "".join(f"\nno longer enforced: {each}" for each in dict.fromkeys(s for r in risks for s in r.lost))
        remedy = risks[0].doubt.remedy
        help = f"Mend the SQL{f', or add {remedy}' if remedy else ''}. If the promise still holds, say why"
        is_of_rows = any(risk.doubt.kind == "fan-out" for risk in risks)
        help += _suggest_entry(found, review, pair, names)
        yield _report(rule, review, pair, place, names, message, help, hits_all=is_of_rows)


@EACH_PAIR.rule(
    "rows-changed",
    "warning",
    summary="The filters, joins, grouping, de-duplication, set operations or limits behind the published rows differ, "
    "and no new changelog entry has `rows: true`. It is an error if the contract has a `population`.",
    reason="Every total over the dataset moves, and no data test would notice.",
    remedy="If the same rows are still meant, add a `changelog` entry with `rows: true`. If not, publish a new major.",
)
def check_rows(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    found = _find_change(review, pair)
    if found is None or _are_rows_excused(found, pair) or (rows := found.rows) is None:
        return
    population = found.old.population
    message = f"its rows are chosen differently{_list_clauses(rows.gone, rows.come)}"
    message += f"\npromised: {escape_line(population)}" if population else ""
    help = "If other rows are meant, publish them as a new major. If not, say why" + _suggest_entry(
        found, review, pair, []
    )
    yield _report(
        rule, review, pair, rows.place, [], message, help, hits_all=True, severity="error" if population else "warning"
    )


@EACH_PAIR.rule(
    "derivation-changed",
    "error",
    summary="A field with a `meaning` or a `unit` is computed by another expression, or from other rows in an "
    "aggregate, a window or a lookup, and no new changelog entry lists the field.",
    reason="Gross can turn into net with the same name, type and tests. No data test would notice.",
    remedy="If the field still means the same, list it in a new `changelog` entry. If not, add a field or a major.",
)
def check_derivations(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    if (found := _find_change(review, pair)) is None:
        return
    causes: dict[object, list[ChangedField]] = {}
    for each in found.find_changed_fields(_list_meaningful(found, review, pair)):
        causes.setdefault(each[1:] if each.is_fed_otherwise else each.field.name, []).append(each)
    for changed in causes.values():
        first, names = changed[0], [each.field.name for each in changed]
        message = f"{_list_names(names)} {'is' if len(names) == 1 else 'are'} computed "
        message += "from other rows" if first.is_fed_otherwise else "differently"
        message += _list_clauses(first.gone, first.come)
        promised = found.old.field(names[0]) or first.field
        message += f"\npromised: {escape_line(promised.meaning or f'in {promised.unit}')}" if len(names) == 1 else ""
        help = "If it means something else, publish that as a new field. If not, say why"
        yield _report(
            rule, review, pair, first.place, names, message, help + _suggest_entry(found, review, pair, names)
        )


@EACH_PAIR.extend(NOT_ANALYSED)
def check_untraced_models(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    found = _find_change(review, pair)
    for model in found.find_untraced(_list_meaningful(found, review, pair)) if found else ():
        name = pair.contract.name
        message = f"not analysed, so how {name} gets its rows and its fields was not compared: {model.reason}"
        help = (
            "Check by hand that it has the same rows, and that each field with a `meaning` or a `unit` means the same."
        )
        yield rule.finding(Place(model.file), message, help, contract=name)


def _find_change(review: Review, pair: Pair) -> "DatasetChange | None":
    is_compared = (
        pair.is_binding
        and not pair.is_going
        and not any(e.name == "relation-changed" and not e.new for e in pair.changes)
    )
    return review.derivations.find_change(pair.old, pair.new) if pair.old and pair.new and is_compared else None


def _list_broken_fields(pair: Pair) -> set[str]:
    return {(each.field or "").lower() for each in pair.changes if each.level == "breaking"}


def _find_dropped_columns(review: Review, pair: Pair) -> list[DroppedColumn]:
    """The promised columns that the SQL has lost, unless a change to the contract already breaks their field."""
    if not (pair.old and pair.new and pair.is_binding) or pair.is_going:
        return []
    dropped, broken = review.derivations.find_dropped(pair.old, pair.new), _list_broken_fields(pair)
    return [each for each in dropped if each.field.name.lower() not in broken]


def _list_excused(review: Review, pair: Pair) -> set[str]:
    """The fields that the changelog newly lists, and those that another finding reports as broken."""
    assert pair.old and pair.new
    dropped = {each.field.name.lower() for each in _find_dropped_columns(review, pair)}
    return find_logged_fields(pair.old, pair.new, "fields") | _list_broken_fields(pair) | dropped


def _list_meaningful(found: "DatasetChange", review: Review, pair: Pair) -> list[str]:
    excused = _list_excused(review, pair)
    fields = [field for field in found.old.fields if (field.meaning or field.unit) and found.new.field(field.name)]
    return [field.name for field in fields if field.name.lower() not in excused]


def _are_rows_excused(found: "DatasetChange", pair: Pair) -> bool:
    """By a new changelog entry, or because the contract itself says that they change."""
    before, after = ({entry.version for entry in each.changelog if entry.rows} for each in (found.old, found.new))
    return bool(after - before) or any(
        each.key in ("population", "grain") and each.level == "breaking" for each in pair.changes
    )


def _suggest_entry(found: "DatasetChange", review: Review, pair: Pair, names: Sequence[str]) -> str:
    """The end of a sentence, and a changelog entry to paste."""
    old, new = found.old, found.new
    version = new.version if new.version > old.version else old.version._replace(patch=old.version.patch + 1)
    keys = ["rows: true"] if found.rows and not _are_rows_excused(found, pair) else []
    keys += [f"fields: [{', '.join(map(quote_for_yaml, names))}]"] if names else []
    entry = f"{{version: {version}, summary: <why>, {', '.join(keys)}}}"
    return f" in {new.at().file}:\nversion: {version}\nchangelog:\n  - {entry}"


def _report(
    rule: Rule,
    review: Review,
    pair: Pair,
    place: Place,
    names: Sequence[str],
    message: str,
    help: str,
    hits_all: bool = False,
    **fields: Any,
) -> Finding:
    """With `hits_all` every reader of the dataset is hit, whichever fields it reads."""
    at = change("source-changed", names[0] if names else "from", field=names[0] if names else None)
    readers = review.readers.find_all_hit(pair, () if hits_all else names)
    return replace(report_change(rule, pair, at, message, help, readers, **fields), place=place)


def _describe_risks(risks: Sequence[PromiseAtRisk]) -> str:
    effects: dict[str, list[str]] = {}
    for risk in risks:
        is_null = risk.doubt.kind in ("null", "outer join") or "NULL" in risk.doubt.text
        effect = _RISKS.get(risk.rule) or (_RISKS["required"] if is_null and risk.rule == "grain" else "can now repeat")
        # What a hook does to the rows is not worked out, so no one effect can be named.
        effect = "can no longer be proved" if risk.doubt.kind == "hook" else effect
        names = [field.name for field in risk.fields]
        effects.setdefault(effect, []).append(f"`{names[0]}`" if len(names) == 1 else f"the grain ({', '.join(names)})")
    return ", and ".join(f"{_join_words(dict.fromkeys(subjects))} {effect}" for effect, subjects in effects.items())


def _list_names(names: Sequence[str]) -> str:
    return _join_words(f"`{name}`" for name in names)


def _join_words(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _list_clauses(gone: Sequence[str], come: Sequence[str]) -> str:
    if len(gone) == len(come) == 1:
        was, now = _cut_around_difference(gone[0], come[0])
        return f"\nwas:      {escape_line(was)}\nnow:      {escape_line(now)}"
    if not gone and not come:
        return "\nthe same clauses now apply to another use of a table"
    lines = []
    for label, clauses, others in (("removed: ", gone, come), ("added:   ", come, gone)):
        for clause in clauses[:_SHOWN_CLAUSES]:
            nearest = max(others, key=partial(_count_common_start, clause), default="")
            lines.append(f"\n{label} {escape_line(_cut_around_difference(clause, nearest)[0])}")
        lines += [f"\n{label} {len(clauses) - _SHOWN_CLAUSES} more"] if len(clauses) > _SHOWN_CLAUSES else []
    return "".join(lines)


def _count_common_start(one: str, other: str) -> int:
    differing = (n for n, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _cut_around_difference(old: str, new: str) -> tuple[str, str]:
    """Long expressions are shown around their first difference."""
    common = _count_common_start(old, new)
    start = max(common - _SHOWN_LENGTH // 2, 0) if max(len(old), len(new)) > _SHOWN_LENGTH else 0
    end = start + _SHOWN_LENGTH
    was, now = (("..." if start else "") + text[start:end] + ("..." if len(text) > end else "") for text in (old, new))
    return was, now
