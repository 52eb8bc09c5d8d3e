"""Promises that nothing would check."""

from collections.abc import Iterator

from dbt_covenant.contract.model import Contract, KeyPath
from dbt_covenant.contract.values import in_range
from dbt_covenant.findings import Finding, Severity
from dbt_covenant.rules.lint import EACH_CONTRACT, LintContext
from dbt_covenant.rules.lint.odcs import OWN_KEYS_HELP
from dbt_covenant.rules.registry import Rule


@EACH_CONTRACT.rule(
    "not-enforced",
    "warning",
    summary="A key has no effect where it stands. A field's `from` with `publish: in_place` is an error.",
    reason="Readers trust what a contract says. `in_place` leaves your model untouched, so it cannot rename a column "
    "or fill a default. Nothing can be tested against a contract that is not built, "
    "and a bound beyond a field's type can never fail.",
    remedy="Do what the message says to make the key take effect, or remove it.",
    stops_generate=True,
)
def check_idle_keys(rule: Rule, contract: Contract, context: LintContext) -> Iterator[Finding]:
    yield from _find_idle_field_keys(contract)
    if contract.from_ is None:
        stated = {"publish": contract.publish_, "freshness": contract.freshness, "volume": contract.volume}
        for key in (key for key, value in stated.items() if value):
            help = "Add `from` if the payloads land in the warehouse, or remove the key."
            yield _report_idle_key(contract, (key,), f"`{key}` has no effect without `from`", help)
    if contract.kind == "table" and contract.policy.compatibility:
        message = "`compatibility` applies to events and APIs, and this is a table"
        yield _report_idle_key(contract, ("policy", "compatibility"), message, "Remove it, or set `kind`.")


NOT_ENFORCED = check_idle_keys.rule


@EACH_CONTRACT.rule(
    "compatibility-none",
    "error",
    summary="An event or API contract that is not a draft has `compatibility: none`.",
    reason="Old payloads outlive the code that wrote them. With no mode, nothing says that they stay readable.",
    remedy="Choose a mode such as `backward_transitive`, or use `status: draft` while the payload is taking shape.",
    odcs_help=OWN_KEYS_HELP,
)
def check_compatibility(rule: Rule, contract: Contract, context: LintContext) -> Iterator[Finding]:
    settings = context.settings
    if (
        contract.kind != "table"
        and contract.status != "draft"
        and settings.policy_for(contract).compatibility == "none"
    ):
        yield rule.finding(
            (contract if contract.policy.compatibility else settings).at("policy", "compatibility"),
            f"the {contract.kind} contract {contract.name} promises no compatibility between its versions",
            "Choose a mode, such as `backward_transitive`.",
            contract=contract.name,
        )


def _find_idle_field_keys(contract: Contract) -> Iterator[Finding]:
    in_place = contract.publish == "in_place"
    for index, field in enumerate(contract.fields):
        help = "Do it in the model, or use `publish: view`."
        if in_place and field.from_:
            message = f"`{field.name}` cannot have `from`, because `in_place` leaves the model untouched"
            yield _report_idle_key(contract, ("fields", index, "from"), message, help, field.name, "error")
        if in_place and field.default is not None:
            message = f"nothing fills the `default` of `{field.name}`, because `in_place` leaves the model untouched"
            yield _report_idle_key(contract, ("fields", index, "default"), message, help, field.name)
        for key, bound in (("min", field.min), ("max", field.max)):
            if bound is not None and not in_range(bound, field.type):
                message = f"the `{key}` of `{field.name}` is {bound}, beyond what {field.type} can hold"
                yield _report_idle_key(
                    contract, ("fields", index, key), message, "Correct the bound or the type.", field.name
                )


def _report_idle_key(
    contract: Contract, path: KeyPath, message: str, help: str, field: str | None = None, severity: Severity = "warning"
) -> Finding:
    place = contract.at(*path)
    return NOT_ENFORCED.finding(place, message, help, severity=severity, contract=contract.name, field=field)
