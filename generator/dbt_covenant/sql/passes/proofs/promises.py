"""Judges one promise about a table by its guarantees."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from dbt_covenant.sql.guarantees import NO_ASSUMPTIONS, Assumptions, Doubt, Guarantees, merge_assumptions
from dbt_covenant.sql.outcomes import UNKNOWN, Scalar
from dbt_covenant.sql.passes.proofs.columns import describe_untested
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.proofs.summaries import open_guarantees


class Judgement(NamedTuple):
    """A promise is proved if there is no doubt."""

    doubts: tuple[Doubt, ...] = ()
    assumes: Assumptions = NO_ASSUMPTIONS


def judge_not_null(table: Guarantees, name: str) -> Judgement:
    rows, (attribute,) = open_columns(table, [name])
    facts = rows.facts_of(attribute)
    return Judgement(facts.nulls) if facts.nulls else Judgement((), facts.not_null_assumes)


def judge_unique(table: Guarantees, names: Sequence[str]) -> Judgement:
    """As dbt's `unique` test does, it leaves out the rows in which one of the columns is NULL."""
    rows, attributes = open_columns(table, names)
    for attribute in attributes:
        rows.remove_nulls(attribute)
        rows.facts[attribute] = rows.facts[attribute]._replace(not_null_assumes=NO_ASSUMPTIONS)
    if (assumes := rows.prove_key(attributes)) is not None:
        return Judgement((), assumes)
    closure, remedy = rows.find_closure(attributes), rows.suggest_key_test(attributes)
    doubts = [doubt for attribute, doubt in rows.identity.items() if attribute not in closure]
    if doubts[0].kind == "untested" and (key := rows.find_key(table.columns.values())):
        known = ", ".join(next(name for name, each in table.columns.items() if each == part) for part in key)
        doubts[0] = doubts[0]._replace(text=f"{doubts[0].subject} is only known to have one row for each {known}")
    # A join that is known to repeat rows explains more than a test that is missing.
    doubts.sort(key=lambda doubt: doubt.kind != "fan-out")
    return Judgement(tuple(each._replace(remedy=remedy or each.remedy if len(doubts) == 1 else "") for each in doubts))


def judge_grain(table: Guarantees, names: Sequence[str]) -> Judgement:
    parts = [judge_unique(table, names), *(judge_not_null(table, name) for name in names)]
    doubts = tuple(dict.fromkeys(doubt for part in parts for doubt in part.doubts))
    return Judgement(doubts) if doubts else Judgement((), merge_assumptions(part.assumes for part in parts))


def judge_values(table: Guarantees, name: str, allowed: Collection[Scalar]) -> Judgement:
    rows, (attribute,) = open_columns(table, [name])
    facts = rows.facts_of(attribute)
    # YAML does not tell whether the values of an accepted_values test are text.
    digits = {str(each) for each in allowed if type(each) is int}
    outside = sorted((each for each in facts.results if each not in allowed and each not in digits), key=str)
    doubts = []
    for value in sorted(outside, key=lambda each: each is UNKNOWN):
        text = "nothing limits its values" if value is UNKNOWN else f"it can be {value!r}"
        doubts.append(facts.origins.get(value) or table.unlisted._replace(kind="unknown", text=text, remedy=""))
    return Judgement(tuple(doubts)) if doubts else Judgement((), facts.results_assume)


def open_columns(table: Guarantees, names: Sequence[str]) -> tuple[Rows, list[int]]:
    """The rows of a table, with an attribute for each of some names, whether or not it lists them."""
    rows = open_guarantees(table)
    attributes = [table.columns.get(name, table.size + index) for index, name in enumerate(names)]
    for name, attribute in zip(names, attributes, strict=True):
        if attribute not in rows.facts:
            rows.facts[attribute] = describe_untested(table.unlisted, name)
            rows.add_dependency(rows.identity, [attribute], assumes=rows.identity_assumes)
    return rows, attributes
