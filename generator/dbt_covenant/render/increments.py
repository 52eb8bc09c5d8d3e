"""What the tests of a contract need for `increment` when it has no gate."""

from dataclasses import replace
from typing import Any

from dbt_covenant.checks.check import Check
from dbt_covenant.render.gate_settings import describe_increment, describe_promises
from dbt_covenant.render.publication import Publication


def limits_tests(publication: Publication) -> bool:
    return publication.contract.increment is not None and publication.contract.publish != "gated"


def list_test_arguments(publication: Publication, check: Check) -> dict[str, Any]:
    is_limited = limits_tests(publication) and check.scope == "row"
    return check.arguments | ({"increment": True} if is_limited else {})


def describe_limited_tests(publication: Publication, check: Check) -> dict[str, Any]:
    """The settings that all the tests on rows share. They are written once, in the `meta` of the first."""
    if not limits_tests(publication):
        return {}
    on_rows = [each for each in publication.all_checks if each.scope == "row"]
    increment = describe_increment(publication.contract, publication.engine)
    if not (increment and on_rows and check is on_rows[0]):
        return {}
    promises = describe_promises(replace(publication, checks=on_rows))
    return {"covenant_increment": increment | {"checks": [each.name for each in on_rows], "promises": promises}}
