"""Checks that compare a row's fields with each other, or with other rows."""

import re
from collections.abc import Iterable, Iterator, Mapping

from dbt_covenant.checks.check import Check
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import NUMBERS, DataType
from dbt_covenant.engines.engine import Engine
from dbt_covenant.render.jinja_text import Template
from dbt_covenant.render.relations import published
from dbt_covenant.render.yaml_text import FlowList


def key_checks(contract: Contract, engine: Engine) -> Iterator[Check]:
    grain = [field for field in contract.fields if field.name in contract.grain]
    if grain:
        only = grain[0] if len(grain) == 1 else None
        yield Check(
            "grain",
            f"one row for each {', '.join(field.name for field in grain)}",
            "unique_rows",
            _key(grain, engine),
            only,
            builtin="unique" if only else None,
            personal=any(field.is_personal for field in grain),
        )
    for field in contract.fields:
        if field.unique and [field] != grain:
            arguments = _key([field], engine)
            promised = f"no two rows share a {field.name}"
            yield Check("unique", promised, "unique_rows", arguments, field, field.severity, builtin="unique")


def _key(fields: list[Field], engine: Engine) -> dict[str, FlowList]:
    columns = {"columns": FlowList(engine.identifier(field.name) for field in fields)}
    is_printable = all(field.type.kind not in engine.unprintable for field in fields)
    return columns if is_printable else columns | {"shows": _shown(fields, engine)}


def reference_checks(contract: Contract, current: Mapping[str, Contract], engine: Engine) -> Iterator[Check]:
    for field in contract.fields:
        if not field.references:
            continue
        own = field.references.contract == contract.name
        target = contract if own else current.get(field.references.contract)
        key = target.field(field.references.field) if target and target.is_built else None
        if not target or not key:
            continue
        to, key_name = Template(f"{{{{ {published(target)} }}}}"), engine.identifier(key.name)
        yield Check(
            "references",
            f"every {field.name} is in {field.references}",
            "references",
            {"column": engine.identifier(field.name), "field": key_name} | ({} if own else {"to": to}),
            field,
            field.severity,
            builtin="relationships",
            builtin_arguments={"to": Template(published(target)), "field": key_name},
            personal=key.is_personal,
            needs=() if own else (published(target),),
        )


def parity_checks(contract: Contract, engine: Engine) -> Iterator[Check]:
    for old in contract.fields:
        new = contract.field(old.deprecated.replaced_by or "") if old.deprecated and old.deprecated.parity else None
        if new:
            names = [engine.identifier(field.name) for field in (old, new)]
            if old.type != new.type and not {old.type.kind, new.type.kind} <= set(NUMBERS):
                names = [f"cast({name} as {engine.type(DataType('string'))})" for name in names]
            arguments = {"violation": " is distinct from ".join(names), "shows": _shown([old, new], engine)}
            promised = f"{old.name} equals {new.name}, which replaces it"
            yield Check("parity", promised, "each_row", arguments, old, old.severity, personal=new.is_personal)


def rule_checks(contract: Contract, engine: Engine) -> Iterator[Check]:
    for rule in sorted(contract.rules, key=lambda rule: rule.name):
        violation = f"not {bracketed(rule.assert_)}"
        promised = f"{rule.name}: {rule.assert_}"
        if rule.where:
            violation = f"{bracketed(rule.where)} and {violation}"
            promised += f" where {rule.where}"
        named = [f for f in contract.fields if re.search(rf"(?i)(?<!\w){re.escape(f.name)}(?!\w)", violation)]
        arguments = {"violation": violation, "shows": _shown(named, engine)}
        yield Check("rule", " ".join(promised.split()), "each_row", arguments, None, rule.severity, label=rule.name)


def bracketed(sql: str) -> str:
    """A user's expression as one operand. A comment at its end must not swallow the bracket."""
    return f"({sql}\n)" if "--" in sql or "#" in sql or "//" in sql else f"({sql})"


def _shown(fields: Iterable[Field], engine: Engine) -> FlowList:
    shown = (field for field in fields if not field.is_personal and field.type.kind not in engine.unprintable)
    return FlowList(engine.identifier(field.name) for field in shown)
