"""Keys that work only beside others: `increment`, `quarantine`, `stamp`, `transitions`, `immutable` and `parity`."""

from collections.abc import Iterator
from typing import NamedTuple

from dbt_covenant.contract.columns import pair_keys
from dbt_covenant.contract.model import Contract, Field, KeyPath
from dbt_covenant.contract.transitions import list_steps
from dbt_covenant.contract.wording import list_values
from dbt_covenant.findings import Finding
from dbt_covenant.rules.lint import EACH_CONTRACT, LintContext
from dbt_covenant.rules.lint.enforcement import NOT_ENFORCED
from dbt_covenant.rules.lint.odcs import OWN_KEYS_HELP
from dbt_covenant.rules.registry import Rule

_ADD_GRAIN = "Add `grain`, with the fields that tell one row from another."


class _Need(NamedTuple):
    """What a key lacks, and how to add it."""

    path: KeyPath
    message: str
    help: str
    field: str | None = None


@EACH_CONTRACT.rule(
    "missing-prerequisite",
    "error",
    summary="`increment`, `quarantine`, `stamp`, `transitions`, `immutable` or `migration.parity` lacks something "
    "that it needs, such as a `grain` or `publish: gated`.",
    reason="Only the gate can hold a row back, or remember what it published. It takes a grain to tell which row "
    "replaces which, and a date in every row to tell which rows are new.",
    remedy="Add what the message names, or remove the key.",
    stops_generate=True,
    odcs_help=OWN_KEYS_HELP,
)
def check_prerequisites(rule: Rule, contract: Contract, context: LintContext) -> Iterator[Finding]:
    if contract.from_ is None:
        needs = [*_find_keys_without_table(contract)]
    else:
        needs = [*_check_increment(contract), *_check_publish(contract), *_check_row_changes(contract)]
        yield from _check_parity(contract, context)
    for need in needs:
        yield rule.finding(contract.at(*need.path), need.message, need.help, contract=contract.name, field=need.field)


def _list_row_change_keys(contract: Contract) -> Iterator[tuple[KeyPath, str, Field]]:
    for index, field in enumerate(contract.fields):
        if field.transitions is not None:
            yield ("fields", index, "transitions"), "transitions", field
        if field.immutable:
            yield ("fields", index, "immutable"), "immutable", field


def _find_keys_without_table(contract: Contract) -> Iterator[_Need]:
    help = "Add `from` if the payloads land in the warehouse, or remove the key."
    lack = f"needs a table, and {contract.name} has no `from`"
    for key in ("increment", "quarantine", "stamp"):
        if getattr(contract, key):
            yield _Need((key,), f"`{key}` {lack}", help)
    if contract.migration and contract.migration.parity:
        yield _Need(("migration", "parity"), f"`migration.parity` {lack}", help)
    for path, key, field in _list_row_change_keys(contract):
        yield _Need(path, f"`{key}` on `{field.name}` {lack}", help, field.name)


def _check_increment(contract: Contract) -> Iterator[_Need]:
    if not contract.increment or not (field := contract.field(contract.increment.field)):
        return
    if not contract.grain:
        yield _Need(("increment",), "`increment` needs a grain, to tell which rows a batch replaces", _ADD_GRAIN)
    path, entry = ("increment", "field"), f"`{field.name}` at {contract.field_at(field.name)}"
    if not field.required and field.name not in contract.grain:
        message = f"`increment` needs `{field.name}` in every row, and it is not required"
        yield _Need(path, message, f"Add `required: true` to {entry}.", field.name)
    if field.severity == "warning":
        message = f"`increment` needs `{field.name}` in every row, and with `severity: warning` a NULL would pass"
        yield _Need(path, message, f"Remove `severity` from {entry}.", field.name)


def _check_publish(contract: Contract) -> Iterator[_Need]:
    if contract.quarantine and contract.publish != "gated":
        message = f"`quarantine` needs the gate to hold rows back, and `publish` is {contract.publish}"
        yield _Need(("quarantine",), message, _suggest_gate(contract))
    if contract.stamp and contract.publish == "in_place":
        message = "`stamp` cannot add a column, because `in_place` leaves the model untouched"
        yield _Need(("stamp",), message, _suggest_gate(contract, "`publish: gated` or `publish: view`"))


def _suggest_gate(contract: Contract, setting: str = "`publish: gated`") -> str:
    is_name_taken = contract.from_ and (contract.from_.function, contract.from_.name) == ("ref", contract.model)
    name = ", and another published name in `model`" if is_name_taken else ""
    return f"{'Set' if contract.publish_ else 'Add'} {setting}{name}, or remove the key."


def _check_row_changes(contract: Contract) -> Iterator[_Need]:
    for path, key, field in _list_row_change_keys(contract):
        subject = f"`{key}` on `{field.name}`"
        if contract.publish != "gated":
            message = f"{subject} needs the gate to remember earlier rows, and `publish` is {contract.publish}"
            yield _Need(path, message, _suggest_gate(contract), field.name)
        if not contract.grain:
            yield _Need(path, f"{subject} needs a grain, to find a row's earlier value", _ADD_GRAIN, field.name)
        if key == "transitions":
            yield from _check_steps(path, field)


def _check_steps(path: KeyPath, field: Field) -> Iterator[_Need]:
    subject = f"`transitions` on `{field.name}`"
    if field.enum is None:
        yield _Need(path, f"{subject} needs an enum", "Add `enum`, with every value that it can have.", field.name)
    elif outside := {value for start, ends in list_steps(field).items() for value in (start, *ends)} - {*field.enum}:
        named = "a value" if field.is_personal else list_values(outside)
        help = "Add what is missing to `enum`, or correct the steps."
        yield _Need(path, f"{subject} names {named}, which its enum lacks", help, field.name)


def _check_parity(contract: Contract, context: LintContext) -> Iterator[Finding]:
    if not (contract.migration and contract.migration.parity) or contract.name in context.unreadable:
        return
    earlier = [each for each in context.contracts if each.name == contract.name and each.major < contract.major]
    before = max(earlier, key=lambda each: each.major, default=None)
    rule = check_prerequisites.rule
    if not earlier and contract.major <= 1:
        fault, help = f"{contract.version} is the first", "Put the key in the next major, when there is one."
    elif before is None or before.status == "retired":
        # This only warns, so that the key never stands in the way of retiring the old major.
        rule, fault, help = NOT_ENFORCED, "that is not published", "Remove the key, since nothing tests it."
    elif not before.is_built:
        fault = f"{before.version} is not built"
        help = f"Give {before.at().file} a `from` and a status other than draft, or remove the key."
    elif not pair_keys(contract, before):
        fault = f"{_describe_grain(before)} while {_describe_grain(contract)}"
        help = "Give both majors the same `grain`, so that their rows can be paired, or remove the key."
    else:
        return
    message = f"`migration.parity` compares with the major before, and {fault}"
    yield rule.finding(contract.at("migration", "parity"), message, help, contract=contract.name)


def _describe_grain(contract: Contract) -> str:
    return f"{contract.version} has " + (f"the grain [{', '.join(contract.grain)}]" if contract.grain else "no grain")
