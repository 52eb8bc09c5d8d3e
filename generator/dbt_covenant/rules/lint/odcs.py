"""What an ODCS file leaves open, and what it promises that nothing here checks."""

from collections.abc import Collection, Iterable, Iterator

from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.contract.odcs_origin import INCOMPLETE, OWN, OdcsDocument, Remark, own_property
from dbt_covenant.contract.suggestions import closest
from dbt_covenant.findings import Finding, Place
from dbt_covenant.rules.lint import ALL_CONTRACTS, LintContext
from dbt_covenant.rules.registry import Rule

_MOST_LINES = 8
# For a rule whose help names one of our keys.
OWN_KEYS_HELP = f"In ODCS, such keys go in the custom property `{OWN}`."


@ALL_CONTRACTS.rule(
    INCOMPLETE,
    "warning",
    summary="An ODCS file lacks something that a contract needs, such as an owner, a type or its dbt model.",
    reason="The standard makes nearly every key optional. The message says which reading was taken in its place. "
    "If that reading is wrong, the type test fails, or the tests have no model to run on.",
    remedy="Add what the message names. See [ODCS](odcs.md) for the keys that the standard has no place for.",
)
def check_assumptions(rule: Rule, context: LintContext) -> Iterator[Finding]:
    for document, names in group_by_document(context.contracts).items():
        name = names[0] if len(names) == 1 else None
        for (text, help), places in _group_remarks(document.remarks, "assumed").items():
            others = f" (also {_list_lines(places[1:])})" if places[1:] else ""
            yield rule.finding(places[0], text + others, help, contract=name)
    upstreams = context.upstreams
    for contract in context.contracts:
        if upstreams is not None and contract.odcs and contract.odcs.upstream_assumed and contract.is_built:
            yield from _check_upstream(rule, contract, upstreams)


@ALL_CONTRACTS.rule(
    "odcs-not-enforced",
    "warning",
    summary="An ODCS file makes promises that no generated test checks. One finding lists them all, with their lines.",
    reason="Readers trust what a contract says. A rule for another engine, a free-form query or an availability "
    "figure is kept in the file and in its export, but a passing build says nothing about it.",
    remedy="Rewrite each in a form that [ODCS](odcs.md) lists as enforced, or check it with another tool.",
)
def check_unenforced_promises(rule: Rule, context: LintContext) -> Iterator[Finding]:
    for document, names in group_by_document(context.contracts).items():
        name = names[0] if len(names) == 1 else None
        if promises := _group_remarks(document.remarks, "unenforced"):
            count = sum(map(len, promises.values()))
            lines = [f"{count} {'promise' if count == 1 else 'promises'} in this file will not be checked:"]
            lines += [f"{_list_lines(places)}: {text}" for (text, _), places in promises.items()]
            lines += [f"documented only: {keys}"] if (keys := list_documented_keys(document)) else []
            help = "Rewrite them in a form that is enforced, or check them with another tool."
            yield rule.finding(next(iter(promises.values()))[0], "\n".join(lines), help, contract=name)


def group_by_document(contracts: Iterable[Contract]) -> dict[OdcsDocument, list[str]]:
    """Each ODCS document, with the names of its contracts."""
    found: dict[OdcsDocument, list[str]] = {}
    for contract in contracts:
        if contract.odcs:
            found.setdefault(contract.odcs.document, []).append(contract.name)
    return found


def list_documented_keys(document: OdcsDocument) -> str:
    """The keys that are kept as documentation and never checked, with their lines."""
    groups = _group_remarks(document.remarks, "documented").items()
    return ", ".join(f"{text} ({_list_lines(places, most=1)})" for (text, _), places in groups)


def _check_upstream(rule: Rule, contract: Contract, upstreams: Collection[Upstream]) -> Iterator[Finding]:
    if contract.from_ is None or contract.from_ in upstreams:
        return
    by_name = {upstream.name: upstream for upstream in sorted(upstreams)}
    meant = by_name.get(closest(contract.from_.name, by_name) or "", Upstream("ref", ("your_model",)))
    keys = f'from: "{meant}"' + (", publish: in_place" if meant.function == "source" else "")
    yield rule.finding(
        contract.at("from"),
        f"{contract.name} is taken to be the dbt model `{contract.from_.name}`, and the project has none",
        f"Name the model in `physicalName`, or give the object {own_property(keys)}.",
        contract=contract.name,
    )


def _group_remarks(remarks: Iterable[Remark], kind: str) -> dict[tuple[str, str], list[Place]]:
    groups: dict[tuple[str, str], list[Place]] = {}
    for remark in remarks:
        if remark.kind == kind:
            groups.setdefault((remark.text, remark.help), []).append(remark.place)
    return groups


def _list_lines(places: list[Place], most: int = _MOST_LINES) -> str:
    numbers = list(dict.fromkeys(str(place.line) for place in places))
    more = f" and {len(numbers) - most} more" if len(numbers) > most else ""
    return f"{'lines' if len(numbers[:most]) > 1 else 'line'} {', '.join(numbers[:most])}{more}"
