"""The rule reference. Rewrite it with `python -m dbt_covenant.rules.reference > docs/rules.md`."""

from dbt_covenant.rules.registry import all_rules

_INTRODUCTION = """\
# Rules

<!-- Written by `python -m dbt_covenant.rules.reference > docs/rules.md` from the rules' declarations. -->

Every finding names its rule, and `contracts explain RULE` prints the rule's entry. An error makes the command exit
with 1, and a warning does not. Change a severity in [covenant.yml](contract.md#covenantyml):

```yaml
severities: {unit-missing: warning, unclassified-personal: off}
```

| rule | default | when |
|---|---|---|
"""


def render_reference() -> str:
    rules = all_rules().values()
    rows = (f"| [`{rule.name}`](#{rule.name}) | {rule.severity} | {rule.summary} |\n" for rule in rules)
    entries = (f"\n## {r.name}\n\n{r.summary}\n\n**Why.** {r.reason}\n\n**Remedy.** {r.remedy}\n" for r in rules)
    return "".join([_INTRODUCTION, *rows, *entries])


if __name__ == "__main__":
    print(render_reference(), end="")
