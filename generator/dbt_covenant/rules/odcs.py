"""What an ODCS file leaves open, and what it promises that nothing here checks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.contract.odcs_origin import INCOMPLETE, OWN, OdcsDocument, Remark, own_property
from dbt_covenant.contract.suggestions import closest
from dbt_covenant.findings import Finding, Place
from dbt_covenant.rules.registry import declare

ODCS_INCOMPLETE = declare(
    INCOMPLETE,
    "warning",
    summary="An ODCS file lacks something that a contract needs, such as an owner, a type or its dbt model.",
    reason="The standard makes nearly every key optional. The message says which reading was taken in its place. "
    "If that reading is wrong, the type test fails, or the tests have no model to run on.",
    remedy="Add what the message names. See [ODCS](odcs.md) for the keys that the standard has no place for.",
)
ODCS_NOT_ENFORCED = declare(
    "odcs-not-enforced",
    "warning",
    summary="An ODCS file makes promises that no generated test checks. One finding lists them all, with their lines.",
    reason="Readers trust what a contract says. A rule for another engine, a free-form query or an availability "
    "figure is kept in the file and in its export, but a passing build says nothing about it.",
    remedy="Rewrite each in a form that [ODCS](odcs.md) lists as enforced, or check it with another tool.",
)

_MOST_LINES = 8
# The advice of these rules names a key of ours.
_WITH_KEYS = ("unit-missing", "lifecycle", "name-collision", "compatibility-none")


def check(contracts: Sequence[Contract], upstreams: Collection[Upstream] | None) -> Iterator[Finding]:
    """`upstreams` are the project's models and sources, or None outside a dbt project."""
    for document, names in documents(contracts).items():
        name = names[0] if len(names) == 1 else None
        for (text, help), places in _grouped(document.remarks, "assumed").items():
            others = f" (also {_lines(places[1:])})" if places[1:] else ""
            yield ODCS_INCOMPLETE.finding(places[0], text + others, help, contract=name)
        if promises := _grouped(document.remarks, "unenforced"):
            count = sum(map(len, promises.values()))
            lines = [f"{count} {'promise' if count == 1 else 'promises'} in this file will not be checked:"]
            lines += [f"{_lines(places)}: {text}" for (text, _), places in promises.items()]
            lines += [f"documented only: {keys}"] if (keys := documented(document)) else []
            help = "Rewrite them in a form that is enforced, or check them with another tool."
            yield ODCS_NOT_ENFORCED.finding(next(iter(promises.values()))[0], "\n".join(lines), help, contract=name)
    for contract in contracts:
        if upstreams is not None and contract.odcs and contract.odcs.upstream_assumed and contract.is_built:
            yield from _upstream(contract, upstreams)


def documents(contracts: Iterable[Contract]) -> dict[OdcsDocument, list[str]]:
    """Each ODCS document, with the names of its contracts."""
    found: dict[OdcsDocument, list[str]] = {}
    for contract in contracts:
        if contract.odcs:
            found.setdefault(contract.odcs.document, []).append(contract.name)
    return found


def documented(document: OdcsDocument) -> str:
    """The keys that only describe, as a list in words."""
    groups = _grouped(document.remarks, "documented").items()
    return ", ".join(f"{text} ({_lines(places, most=1)})" for (text, _), places in groups)


def in_odcs_terms(finding: Finding, files: Collection[str]) -> Finding:
    """A finding in one of the ODCS `files`, with a word on where a key of ours goes."""
    if finding.place.file not in files or finding.rule not in _WITH_KEYS:
        return finding
    if finding.rule == "unit-missing":
        return replace(finding, help=f"{finding.help} In ODCS, give the property {own_property('unit: ...')}.")
    if finding.rule == "lifecycle":
        return replace(finding, help=f"{finding.help} In ODCS, a contract's sunset is the SLA property `endOfLife`.")
    return replace(finding, help=f"{finding.help} In ODCS, such keys go in the custom property `{OWN}`.")


def _upstream(contract: Contract, upstreams: Collection[Upstream]) -> Iterator[Finding]:
    if contract.from_ is None or contract.from_ in upstreams:
        return
    by_name = {upstream.name: upstream for upstream in sorted(upstreams)}
    meant = by_name.get(closest(contract.from_.name, by_name) or "", Upstream("ref", ("your_model",)))
    keys = f'from: "{meant}"' + (", publish: in_place" if meant.function == "source" else "")
    yield ODCS_INCOMPLETE.finding(
        contract.at("from"),
        f"{contract.name} is taken to be the dbt model `{contract.from_.name}`, and the project has none",
        f"Name the model in `physicalName`, or give the object {own_property(keys)}.",
        contract=contract.name,
    )


def _grouped(remarks: Iterable[Remark], kind: str) -> dict[tuple[str, str], list[Place]]:
    groups: dict[tuple[str, str], list[Place]] = {}
    for remark in remarks:
        if remark.kind == kind:
            groups.setdefault((remark.text, remark.help), []).append(remark.place)
    return groups


def _lines(places: list[Place], most: int = _MOST_LINES) -> str:
    numbers = list(dict.fromkeys(str(place.line) for place in places))
    more = f" and {len(numbers) - most} more" if len(numbers) > most else ""
    return f"{'lines' if len(numbers[:most]) > 1 else 'line'} {', '.join(numbers[:most])}{more}"
