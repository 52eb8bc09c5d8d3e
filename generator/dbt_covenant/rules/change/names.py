"""Names that come back as something else."""

from collections.abc import Iterator

from dbt_covenant.analysis.changes.kinds import change
from dbt_covenant.analysis.changes.pairs import UNBOUND, Pair
from dbt_covenant.analysis.earlier import find_earlier_fields, has_history, is_history_cut
from dbt_covenant.analysis.review import Review
from dbt_covenant.contract.model import Field
from dbt_covenant.contract.types import holds
from dbt_covenant.findings import Finding
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.change.wording import report_change
from dbt_covenant.rules.registry import Rule
from dbt_covenant.wording import escape_line


@EACH_PAIR.rule(
    "incompatible-history",
    "error",
    summary="A name that was removed comes back, in any major, with another type or unit.",
    reason="Old queries, extracts and payloads that still use the name would work again, and be wrong.",
    remedy="Choose another name.",
)
def check_reused_names(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    new, added = pair.contract, _list_added_fields(pair)
    for index, field in added if added and has_history(review, new.name) else ():
        past, was = next(find_earlier_fields(review, new.name, field.name), (None, None))
        if (
            past
            and was
            and not (holds(was.type, field.type) and holds(field.type, was.type) and was.unit in (None, field.unit))
        ):
            at = change("field-added", field.name, path=("fields", index), field=field.name)
            message = f"`{field.name}` comes back as {_describe_type(field)}, "
            message += f"and in {past.version} it was {_describe_type(was)}"
            yield report_change(rule, pair, at, message, "Choose another name, or the type and unit that it had.")


def list_unchecked(review: Review) -> list[str]:
    """What this rule could not judge, because a shallow clone hides the older versions."""
    names = [pair.contract.name for pair in review.pairs if _list_added_fields(pair) and is_history_cut(review)]
    return [f"whether new fields of {name} reuse old names" for name in names]


def _list_added_fields(pair: Pair) -> list[tuple[int, Field]]:
    if not pair.new or pair.new.status in UNBOUND or not pair.changes:
        return []
    before = pair.old if pair.is_binding else pair.beside
    return [(index, field) for index, field in enumerate(pair.new.fields) if not (before and before.field(field.name))]


def _describe_type(field: Field) -> str:
    return f"{field.type} in {escape_line(field.unit)}" if field.unit else str(field.type)
