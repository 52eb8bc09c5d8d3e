"""Contracts and published names that are taken twice."""

from collections.abc import Iterator, Mapping
from itertools import combinations, islice

from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import holds
from dbt_covenant.findings import Finding
from dbt_covenant.rules.lint import ALL_CONTRACTS, LintContext
from dbt_covenant.rules.lint.odcs import OWN_KEYS_HELP
from dbt_covenant.rules.registry import Rule


@ALL_CONTRACTS.rule(
    "name-collision",
    "error",
    summary="Two files hold the same major of a contract, a published name or that of the `stamp` is already taken, "
    "or two majors in place on one model give a column conflicting types or units.",
    reason="A contract is known by its name and major, and dbt allows one model of a name in a project, "
    "whatever its schema. The majors of one contract do share a name.",
    remedy="Keep one file for each major. Publish under another name with `model`, "
    "or put the contract on your own model with `publish: in_place`. For conflicting majors, build the new one as "
    "another model and name that in `from`.",
    stops_generate=True,
    odcs_help=OWN_KEYS_HELP,
)
def check_name_collisions(rule: Rule, context: LintContext) -> Iterator[Finding]:
    majors: dict[tuple[str, int], Contract] = {}
    publishers: dict[str, Contract] = {}
    own_models = {name.lower(): file for name, file in context.models.items()}
    for contract in context.contracts:
        first = majors.setdefault((contract.name.lower(), contract.major), contract)
        if first is not contract:
            yield rule.finding(
                contract.at("version"),
                f"major {contract.major} of {contract.name} is also at {first.at('version')}",
                "Keep one file for each major, and edit it for a minor or a patch.",
                contract=contract.name,
            )
        elif contract.is_built and (clash := _find_taken_name(contract, publishers, own_models)):
            place = contract.at("model" if contract.model_ else "contract")
            yield rule.finding(place, *clash, contract=contract.name)
    in_place = sorted((c for c in majors.values() if c.is_built and c.publish == "in_place"), key=lambda c: c.major)
    for older, newer in combinations(in_place, 2):
        if (older.name, older.from_) == (newer.name, newer.from_):
            yield from islice(_find_conflicts(rule, older, newer), 1)


@ALL_CONTRACTS.extend(check_name_collisions.rule)
def check_stamp_names(rule: Rule, context: LintContext) -> Iterator[Finding]:
    for contract in context.contracts:
        if not contract.stamp or contract.status == "retired":
            continue
        if field := contract.field(contract.stamp):
            message = f"`stamp` adds the column `{contract.stamp}`, and the field at {contract.field_at(field.name)} "
            message += "has that name"
            help = "Give the stamp another name, or take it out of `fields`: it needs no entry there."
        elif contract.stamp.lower().startswith("covenant_"):
            message = f"`stamp` is `{contract.stamp}`, and names that start with `covenant_` are the gate's own"
            help = "Give it another name, such as `contract_version`."
        else:
            continue
        yield rule.finding(contract.at("stamp"), message, help, contract=contract.name, field=contract.stamp)


def _find_conflicts(rule: Rule, older: Contract, newer: Contract) -> Iterator[Finding]:
    """Two majors on one model cannot promise different things of a column."""
    columns = {column.lower(): field for field in older.fields if (column := upstream_column(field))}
    for field in newer.fields:
        other = columns.get((upstream_column(field) or "").lower())
        if other and (key := _find_conflicting_key(other, field)):
            yield rule.finding(
                newer.field_at(field.name, key),
                f"{older.name} {older.version} and {newer.version} are both in place on {newer.from_}, "
                f"where `{field.name}` cannot be both {getattr(other, key)} and {getattr(field, key)}",
                "Build the new major as another model, and name that in `from`, with `publish: in_place`.",
                contract=newer.name,
                field=field.name,
            )


def _find_conflicting_key(one: Field, other: Field) -> str | None:
    if not (holds(one.type, other.type) or holds(other.type, one.type)):
        return "type"
    return "unit" if one.unit and other.unit and one.unit != other.unit else None


def _find_taken_name(
    contract: Contract, publishers: dict[str, Contract], models: Mapping[str, str]
) -> tuple[str, str] | None:
    in_place = contract.publish == "in_place"
    for name in (contract.model,) if in_place else (contract.model, contract.versioned_model):
        other = publishers.setdefault(name.lower(), contract)
        start = f"{contract.name} {contract.version} is published as `{name}`"
        if other.name != contract.name:
            return f"{start}, and so is {other.name} at {other.at('contract')}", "Give one of them another `model`."
        if not in_place and name.lower() in models:
            help = "Publish it under another name with `model`, or check your own model with `publish: in_place`."
            return f"{start}, and {models[name.lower()]} already has that name", help
    return None
