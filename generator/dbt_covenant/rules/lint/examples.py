"""Example files that are not there."""

from collections.abc import Iterator

from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import Finding
from dbt_covenant.rules.generation import MISSING_FILE
from dbt_covenant.rules.lint import EACH_CONTRACT, LintContext
from dbt_covenant.rules.registry import Rule


@EACH_CONTRACT.extend(MISSING_FILE)
def check_examples_exist(rule: Rule, contract: Contract, context: LintContext) -> Iterator[Finding]:
    for index, path in enumerate(contract.examples):
        if context.examples.get(path, ()) is None:
            help = "Add it, or correct the path. It is relative to the dbt project."
            message = f"the example `{path}` does not exist"
            yield rule.finding(contract.at("examples", index), message, help, contract=contract.name)
