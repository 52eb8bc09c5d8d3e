"""Whether the version says what happened."""

from collections.abc import Iterator

from dbt_covenant.analysis.changes.kinds import KINDS, LEVELS, change
from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import Finding
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.change.breaks import is_break_reported
from dbt_covenant.rules.change.wording import describe_change, next_version, report_change
from dbt_covenant.rules.registry import Rule


@EACH_PAIR.rule(
    "version-bump",
    "error",
    summary="A change has no higher version, a change that needs notice has no higher minor, a served removal has no "
    "new major, or the version goes down.",
    reason="Consumers pin versions, and the result log records them. One version must mean one promise.",
    remedy="Set the version that the message gives.",
)
def check_version(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    old, new = pair.old, pair.new
    if not (old and new and pair.is_binding):
        return
    at = change("wording-changed", "version", path=("version",))
    if new.version < old.version:
        message = f"the version goes down from {old.version} to {new.version}"
        yield report_change(rule, pair, at, message, "To undo a change, give the undoing a higher version.")
        return
    changes = [each for each in pair.changes if KINDS[each.name].needs_version]
    # A new version would not mend a break that another rule reports, so none is asked for.
    if any(each.level == "breaking" for each in changes) and is_break_reported(review, pair):
        changes = [each for each in changes if each.level != "breaking"]
    if not changes:
        return
    worst = max(changes, key=lambda each: LEVELS.index(each.level))
    parts = 3 - LEVELS.index(worst.level)
    if new.version[:parts] == old.version[:parts]:
        needed = ("a new major", "a higher minor", "a higher version")[parts - 1]
        message = f"{describe_change(worst)}, which needs {needed} than {old.version}".replace(
            "major than", "major after"
        )
        help = f"Write `version: {next_version(old.version, worst.level)}`."
        yield report_change(rule, pair, at, message, help)
