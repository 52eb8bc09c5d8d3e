"""`contracts explain`."""

import json
import textwrap
from collections.abc import Sequence

import click

from dbt_covenant.cli.terminal import show
from dbt_covenant.workspace.explain import explain_rules


@click.command()
@click.argument("rule", required=False)
@click.option("--format", "style", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
# Accepted, so that a script can pass the same flags to every command.
@click.option("--project-dir", "--dialect", "--today", hidden=True, expose_value=False)
def command(rule: str | None, style: str) -> None:
    """Give the reason for RULE and its remedy, or list all rules."""
    rules = explain_rules(rule)
    if style == "json":
        show(json.dumps({"findings": [], "rules": rules}, indent=2))
    else:
        show(_format_entry(rules[0]) if rule else _format_list(rules))


def _format_entry(rule: dict[str, str]) -> str:
    paragraphs = (
        f"{rule['rule']} ({rule['severity']})",
        rule["summary"],
        f"Why: {rule['reason']}",
        f"What to do: {rule['remedy']}",
    )
    return "\n\n".join(textwrap.fill(text, 100, break_on_hyphens=False) for text in paragraphs)


def _format_list(rules: Sequence[dict[str, str]]) -> str:
    width = max(len(rule["rule"]) for rule in rules)
    lines = [f"{rule['rule']:{width}}  {rule['severity']:7}  {rule['summary']}" for rule in rules]
    return "\n".join([*lines, "", "Run `contracts explain RULE` for a rule's reason and remedy."])
