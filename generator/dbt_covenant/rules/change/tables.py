"""Tables whose name a published view takes over."""

from collections.abc import Iterator

from dbt_covenant.analysis.changes.kinds import change
from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.review import Review
from dbt_covenant.contract.model import Contract
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.findings import Finding
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.change.wording import report_change
from dbt_covenant.rules.registry import Rule


@EACH_PAIR.rule(
    "table-replaced",
    "warning",
    summary="On PostgreSQL, a published view takes the name and schema of a table that dbt built until now.",
    reason="The table must be dropped, and PostgreSQL cannot move the views that people built on it.",
    remedy="Have the owners of those views drop them before the first build, and create them again after it.",
)
def check_replaced_tables(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    new, engine = pair.new, ENGINES.get(review.dialect)
    if not (engine and engine.views_hold_their_tables and new and _has_views(new)) or (
        pair.old and _has_views(pair.old)
    ):
        return
    if review.replaces_table(pair.old, new):
        message = f"the table `{new.model}` becomes a view. Grants to select from it carry over, and others do not"
        help = "A view on it that dbt does not manage, or row-level security, stops the build until it is dropped."
        yield report_change(rule, pair, change("view-added", "publish", path=("publish",)), message, help)


def _has_views(contract: Contract) -> bool:
    return contract.is_built and contract.publish != "in_place"
