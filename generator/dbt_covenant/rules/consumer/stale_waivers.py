"""Waivers that no longer waive anything."""

from collections.abc import Collection, Iterator, Mapping

from dbt_covenant.contract.suggestions import did_you_mean
from dbt_covenant.findings import Finding
from dbt_covenant.rules.consumer import USED_WAIVERS, list_waivable_rules
from dbt_covenant.rules.consumer.waivers import Waiver, Waivers
from dbt_covenant.rules.consumer.wording import list_values
from dbt_covenant.rules.registry import Rule


@USED_WAIVERS.rule(
    "stale-waiver",
    "warning",
    summary="A waiver comment or a baseline entry waives nothing, or a comment gives no reason.",
    reason="Left in place, it would hide the fault when it comes back.",
    remedy="Remove the comment or the value, or run `contracts scan --update-baseline`.",
)
def check_waivers(rule: Rule, waivers: Waivers, unanalysed: Collection[str]) -> Iterator[Finding]:
    """A waiver in a file that was not analysed may still be needed, so it does not count as unused."""
    waivable = list_waivable_rules()
    for file, waiver in waivers.list_by_file():
        if fault := _find_fault(waiver, file, waivable, file in unanalysed):
            yield rule.finding(waiver.place, *fault)


def _find_fault(waiver: Waiver, file: str, rules: Mapping[str, Rule], is_unanalysed: bool) -> tuple[str, str] | None:
    rule, unused = waiver.rule, [item for item in waiver.items if item not in waiver.used]
    if rule not in rules:
        return f"`{rule}` is no rule that can be waived", did_you_mean(rule, rules, "Only the rules of `scan` can be.")
    if rules[rule].is_waived_by_value and not waiver.items:
        return f"a waiver of `{rule}` must name the values, so that a new one still fails", f"Write {rule}(a, b)."
    if (unused or not waiver.used) and not is_unanalysed:
        message = f"{file} has no `{rule}` to waive" + (f" for {list_values(unused)}" if unused else "")
        return message, "Run `contracts scan --update-baseline`." if waiver.subject else "Remove it from the comment."
    return None if waiver.has_reason else ("the waiver gives no reason", "Say after it why the finding is acceptable.")
