"""A dbt adapter that we have no record for."""

from collections.abc import Iterator, Sequence

from dbt_covenant.contract.model import Contract
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.findings import Finding
from dbt_covenant.rules.generation import UNSUPPORTED_FEATURE
from dbt_covenant.rules.registry import Rule, RuleFamily

# Given the contracts, the adapter's name, and whether the generated files are current. `severities` does not apply.
UNKNOWN_ADAPTER: RuleFamily[[Sequence[Contract], str, bool]] = RuleFamily(__name__)


@UNKNOWN_ADAPTER.extend(UNSUPPORTED_FEATURE)
def check_adapter(rule: Rule, contracts: Sequence[Contract], adapter: str, is_current: bool) -> Iterator[Finding]:
    if (contract := next((each for each in contracts if each.is_built), None)) is None:
        return
    message = f"dbt files cannot be generated for {adapter}, an adapter that Covenant does not know"
    # Earlier versions generated DuckDB's SQL for such an adapter. While those files are current, it is a warning.
    if is_current:
        message += ". The present ones hold DuckDB's SQL"
    yield rule.finding(
        contract.at(), message, advise_on_dialect(adapter), severity="warning" if is_current else "error"
    )


def advise_on_dialect(adapter: str) -> str:
    return f"Set `dialect` in covenant.yml to the one whose SQL {adapter} accepts: {', '.join(sorted(ENGINES))}."
