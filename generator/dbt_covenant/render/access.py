"""Keeps generated nodes within dbt's rules on who may `ref` what, or says why they cannot be."""

import re
from collections.abc import Iterator

from dbt_covenant.checks.check import Check
from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.findings import Finding
from dbt_covenant.render.upstreams import Upstreams
from dbt_covenant.rules.generation import PROJECT_CONFLICT


def find_private_group(contract: Contract, checks: list[Check], upstreams: Upstreams) -> str | None:
    """The group that the contract's nodes must join, because they read a private model of it."""
    read = (upstreams.settings(upstream) for upstream in _list_read(contract, checks))
    return next((settings.group for settings in read if settings.is_private), None)


def find_access_faults(contract: Contract, checks: list[Check], upstreams: Upstreams) -> Iterator[Finding]:
    group = find_private_group(contract, checks, upstreams)
    for upstream in _list_read(contract, checks):
        settings = upstreams.settings(upstream)
        if settings.is_disabled:
            fault, remedy = "is disabled", "Enable it, or set the contract's `status` to `retired`."
        elif settings.restricted_by:
            fault = f"is not public, and the package {settings.restricted_by} has `restrict-access`"
            remedy = "Build the contract from a public model of the package."
        elif settings.is_private and not settings.group:
            fault, remedy = "is private and in no group, so nothing may read it", "Give it a `group`."
        elif settings.is_private and settings.group != group:
            fault = f"is private to the group {settings.group}, and also a private model of the group {group}"
            remedy = "A dbt node has one group. Give one of the two models `access: protected`."
        else:
            continue
        message = f"{contract.name} reads {upstream}, which {fault}"
        yield PROJECT_CONFLICT.finding(contract.at("from"), message, remedy, contract=contract.name)


def _list_read(contract: Contract, checks: list[Check]) -> list[Upstream]:
    needed = (parse_ref(call) for call in sorted({call for check in checks for call in check.needs}))
    return [*dict.fromkeys(filter(None, (contract.from_, *needed)))]


def parse_ref(call: str) -> Upstream | None:
    """The model that one of a check's `needs` names. None for a source."""
    names = re.findall(r"""[(,]\s*['"]([^'"]+)['"]""", call)
    version = re.search(r"""\bv(?:ersion)?\s*=\s*['"]?([\w.]+)""", call)
    return Upstream("ref", tuple(names), version and version[1]) if names and call.startswith("ref") else None
