"""Pins against the versions that exist."""

from collections.abc import Iterator, Sequence

from dbt_covenant.analysis.changes.pairs import Pair
from dbt_covenant.analysis.review import Review
from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.pins import pin_matches
from dbt_covenant.findings import Finding
from dbt_covenant.rules.change import EACH_PAIR
from dbt_covenant.rules.consumer.access import PIN_MISMATCH, find_unknown_versions
from dbt_covenant.rules.registry import Rule
from dbt_covenant.wording import escape_line


@EACH_PAIR.extend(PIN_MISMATCH)
def check_pins(rule: Rule, review: Review, pair: Pair) -> Iterator[Finding]:
    if not pair.is_touched:
        return
    yield from _find_unmet_pins(review.majors(pair.contract.name))
    if pair.old and pair.old.major != pair.contract.major:
        scan = review.readers.scan
        found = (each for analysed in scan.analysed_queries for each in find_unknown_versions(scan, analysed))
        yield from (each for each in found if each.contract == pair.contract.name)


def _find_unmet_pins(contracts: Sequence[Contract]) -> Iterator[Finding]:
    living = [contract for contract in contracts if contract.status != "retired"]
    for contract in living:
        versions = [each.version for each in living if each.name == contract.name]
        for index, consumer in enumerate(contract.consumers):
            if consumer.pin and not any(pin_matches(consumer.pin, version) for version in versions):
                yield PIN_MISMATCH.finding(
                    contract.at("consumers", index, "pin"),
                    f"{consumer.name} is pinned to {consumer.pin}, and {contract.name} is at "
                    + " and ".join(map(str, versions)),
                    f"Ask {escape_line(consumer.contact or consumer.team or consumer.name)} to move the pin, "
                    "or keep their version.",
                    contract=contract.name,
                    consumers=(consumer.name,),
                )
