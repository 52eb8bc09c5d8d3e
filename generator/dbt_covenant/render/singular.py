"""The tests of a contract that is published in place. dbt lets a model be described only once, so they are SQL."""

from dbt_covenant.checks.check import Check, Template
from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.names import relation_call
from dbt_covenant.engines.engine import Engine
from dbt_covenant.render import relations
from dbt_covenant.render.jinja_text import call, expression
from dbt_covenant.render.meta import contract_meta


def singular_test(contract: Contract, check: Check, engine: Engine) -> str:
    alias = relations.name_failures_table(check.name, engine)
    config = call(
        "config",
        f"severity={expression(check.dbt_severity)}",
        *([f"alias={expression(alias)}"] if alias != check.name else []),
        f"tags={expression(relations.tags(contract))}",
        f"meta={expression(contract_meta(contract) | check.facts, indent='    ')}",
    )
    blocks, arguments = [], []
    for key, value in check.arguments.items():
        if isinstance(value, Template):
            blocks.append(f"{{% set {key} %}}\n{value}\n{{% endset %}}\n\n")
            arguments.append(f"{key}={key}")
        else:
            arguments.append(f"{key}={expression(value, indent='    ' if check.rule == 'types' else None)}")
    test = call(f"covenant.test_{check.test}", relation_call(contract), *arguments)
    return f"{config}\n\n{''.join(blocks)}{test}\n"
