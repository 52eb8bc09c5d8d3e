"""Statuses and sunsets, as far as they can be judged without history."""

import datetime as dt
from collections.abc import Iterator, Sequence

from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import Finding
from dbt_covenant.rules.lint import ALL_CONTRACTS, LintContext
from dbt_covenant.rules.registry import Rule


@ALL_CONTRACTS.rule(
    "lifecycle",
    "error",
    summary="Two majors are active, `status` and `sunset` disagree, a contract goes back to `draft`, `candidate` or "
    "`observed`, or two majors run side by side for longer than `max_dual_run_days`. A passed sunset is a warning.",
    reason="Consumers must be able to tell which major to build on, and when the one that they read will go.",
    remedy="Keep one major `active`. Make the newer one a `candidate`, or the older one `deprecated` with a `sunset`, "
    "and `retired` after that date.",
    odcs_help="In ODCS, a contract's sunset is the SLA property `endOfLife`.",
)
def check_lifecycle(rule: Rule, context: LintContext) -> Iterator[Finding]:
    return find_lifecycle_faults(context.contracts, context.today)


LIFECYCLE = check_lifecycle.rule


def find_lifecycle_faults(contracts: Sequence[Contract], today: dt.date) -> Iterator[Finding]:
    newest: dict[str, Contract] = {}
    for contract in sorted(contracts, key=lambda contract: -contract.major):
        if contract.status == "active" and (newer := newest.setdefault(contract.name, contract)).major > contract.major:
            yield LIFECYCLE.finding(
                contract.at("status"),
                f"{contract.name} {contract.version} is active, and so is {newer.version} at {newer.at('version')}",
                "Make this one `deprecated` with a `sunset`, or the newer one a `candidate`.",
                contract=contract.name,
            )
        if contract.status != "retired":
            yield from _check_sunsets(contract, today)


def _check_sunsets(contract: Contract, today: dt.date) -> Iterator[Finding]:
    name, title = contract.name, f"{contract.name} {contract.version}"
    if contract.status == "deprecated" and not contract.sunset:
        message = f"{title} is deprecated, and has no `sunset`"
        yield LIFECYCLE.finding(contract.at("status"), message, "Add the date on which it goes.", contract=name)
    elif contract.sunset and contract.status != "deprecated":
        message = f"{title} has a `sunset`, and its status is {contract.status}"
        help = "Set `status: deprecated`, or remove the date."
        yield LIFECYCLE.finding(contract.at("sunset"), message, help, contract=name)
    elif contract.sunset and contract.sunset < today:
        message = f"the sunset of {title} passed on {contract.sunset}"
        help = "Set `status: retired` once nobody reads it, or move the date."
        yield LIFECYCLE.finding(contract.at("sunset"), message, help, severity="warning", contract=name)
    for index, field in enumerate(contract.fields):
        if field.deprecated and field.deprecated.sunset < today and contract.status != "deprecated":
            yield LIFECYCLE.finding(
                contract.at("fields", index, "deprecated", "sunset"),
                f"the sunset of `{field.name}` passed on {field.deprecated.sunset}",
                "Remove it in a new major once nobody reads it, or move the date.",
                severity="warning",
                contract=name,
                field=field.name,
            )
