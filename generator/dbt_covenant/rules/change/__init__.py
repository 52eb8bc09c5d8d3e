"""Rules that judge a change against its base."""

from dataclasses import replace

from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.earlier import list_base_majors
from dbt_covenant.analysis.review import Review
from dbt_covenant.findings import Finding
from dbt_covenant.rules.registry import INVALID_CONTRACT, RuleFamily, apply_severities
from dbt_covenant.wording import escape_line

# Each major on the base, with what it has become.
EACH_PAIR: RuleFamily[[Review, Pair]] = RuleFamily(__name__)
WHOLE_CHANGE: RuleFamily[[Review]] = RuleFamily(__name__)


def run_change_rules(review: Review) -> list[Finding]:
    """The findings at the severities that the base gives them."""
    findings = WHOLE_CHANGE.run(review)
    reported: set[Finding] = set()
    for pair in review.pairs:
        own = [each for each in EACH_PAIR.run(review, pair) if each not in reported]
        reported.update(own)
        graded = apply_severities(own, review.settings) if own else []
        findings += (_soften_error(each, review, pair) for each in graded if each.rule != INVALID_CONTRACT.name)
    return findings


def _soften_error(finding: Finding, review: Review, pair: Pair) -> Finding:
    """Lower an error to a warning if the contract is only observed, or if a new `exceptions` entry covers it."""
    if finding.severity != "error":
        return finding
    if (pair.old or pair.beside or pair.contract).status == "observed":
        return replace(finding, severity="warning")
    renamed = {each.field: each.new for each in pair.changes if each.name == "field-renamed"}
    fields = {str(name).lower() for name in (finding.field or "", renamed.get(finding.field)) if name is not None}
    # An exception that is already on the base covered an earlier change, and does not cover this one.
    olds = list_base_majors(review, pair.contract.name)
    spent = {each for old in olds for each in old.exceptions if each.version <= old.version}
    for contract in [pair.new] if pair.new else review.majors(pair.contract.name):
        for each in contract.exceptions:
            is_about = each.rule == finding.rule and (each.field or "").lower() in fields
            if is_about and each.version == contract.version and each not in spent:
                message = f"{finding.message}\nexcepted by {escape_line(each.approved_by)}: {escape_line(each.reason)}"
                return replace(finding, severity="warning", message=message, help="")
    return finding
