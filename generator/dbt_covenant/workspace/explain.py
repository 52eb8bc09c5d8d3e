"""`contracts explain`."""

import difflib

from dbt_covenant.findings import CannotCheck
from dbt_covenant.rules.registry import Rule, all_rules


def explain_rules(name: str | None = None) -> list[dict[str, str]]:
    """The name, severity, summary, reason and remedy of one rule, or of all."""
    rules = [_find_rule(name)] if name else all_rules().values()
    return [_describe_rule(rule) for rule in rules]


def _find_rule(typed: str) -> Rule:
    rules, name = all_rules(), typed.strip().lower().replace("_", "-")
    if name in rules:
        return rules[name]
    close = [known for known in rules if name in known] or difflib.get_close_matches(name, rules, n=1)
    advice = f"Did you mean `{'` or `'.join(close[:3])}`?" if close else "`contracts explain` lists the rules."
    raise CannotCheck(f"there is no rule `{typed}`. {advice}")


def _describe_rule(rule: Rule) -> dict[str, str]:
    return {"rule": rule.name} | {key: getattr(rule, key) for key in ("severity", "summary", "reason", "remedy")}
