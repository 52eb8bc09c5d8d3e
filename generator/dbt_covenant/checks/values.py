"""Checks on the values of one field, and of the members inside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from dbt_covenant.checks.check import Check, clock
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import INTEGERS, DataType
from dbt_covenant.engines.engine import Engine
from dbt_covenant.findings import Value
from dbt_covenant.render import wording
from dbt_covenant.render.yaml_text import FlowList

# The package puts its clock here.
NOW = "__now__"
# What `accepted_values` can paste between quotes unharmed.
_HARMLESS = re.compile(r"[\w .,:/+@&-]*")


@dataclass(frozen=True)
class _Violation:
    rule: str
    subject: Field
    path: tuple[str, ...]
    promised: str
    condition: str
    # The offending value, if it is worth showing.
    shown: str | None


def value_checks(contract: Contract, column: Field, engine: Engine) -> Iterator[Check]:
    in_grain = column.name in contract.grain
    subject = column.model_copy(update={"required": True}) if in_grain else column
    for found in _violations(subject, engine.identifier(column.name), engine, (column.name,)):
        arguments: dict[str, Any] = {"violation": found.condition}
        if found.shown and not column.is_personal:
            arguments["shows"] = FlowList([found.shown])
        if found.rule == "not_future":
            arguments["clock"] = clock(contract, found.subject, engine)
        if found.rule == "enum" and column.is_personal:
            found = replace(found, promised=f"is one of {len(found.subject.enum or ())} listed values")
        is_key = in_grain and found.subject is subject and found.rule == "required"
        check = Check(
            found.rule,
            f"{'.'.join(found.path)} {found.promised}",
            "not_future" if found.rule == "not_future" else "each_row",
            arguments,
            column,
            "error" if is_key else found.subject.severity,
            label="_".join(found.path[1:]),
        )
        if found.subject is subject and found.rule == "required":
            check = replace(check, builtin="not_null")
        if found.subject is subject and found.rule == "enum":
            check = _with_accepted_values(check, column, sorted(column.enum or ()))
        yield check


def handles_checks(contract: Contract, column: Field, engine: Engine) -> Iterator[Check]:
    name = engine.identifier(column.name)
    for consumer in sorted(contract.consumers, key=lambda consumer: consumer.name):
        if values := consumer.handles.get(column.name):
            arguments: dict[str, Any] = {"violation": _not_among(name, values, column.type, engine)}
            if not column.is_personal and column.type.kind not in engine.unprintable:
                arguments["shows"] = FlowList([name])
            choices = "" if column.is_personal else f": {wording.listed(values)}"
            promised = f"{column.name} is a value that {consumer.name} handles{choices}"
            yield Check("handles", promised, "each_row", arguments, column, label=consumer.name)


def _violations(field: Field, sql: str, engine: Engine, path: tuple[str, ...]) -> Iterator[_Violation]:
    if field.required:
        yield _Violation("required", field, path, "is never NULL", f"{sql} is null", None)
    if field.enum:
        promised = f"is one of {wording.listed(field.enum)}"
        shown = None if field.type.kind in engine.unprintable else sql
        yield _Violation("enum", field, path, promised, _not_among(sql, field.enum, field.type, engine), shown)
    limits = [(sign, limit) for sign, limit in (("<", field.min), (">", field.max)) if limit is not None]
    if limits:
        outside = " or ".join(f"{sql} {sign} {engine.literal(limit, field.type)}" for sign, limit in limits)
        if field.type.kind in engine.kinds_with_nan:
            outside += f" or {engine.is_nan.format(sql)}"
        yield _Violation("range", field, path, f"is {wording.bounds(field.min, field.max)}", outside, sql)
    if field.pattern is not None:
        # In place, a string may be stored as a UUID or an enum, which no regular expression takes.
        text = f"cast({sql} as {engine.type(field.type)})"
        unmatched = f"not ({engine.matches.format(text, engine.pattern(field.pattern))})"
        yield _Violation("pattern", field, path, f"matches {field.pattern}", unmatched, sql)
    if field.not_future:
        yield _Violation("not_future", field, path, "is not in the future", f"{sql} > {NOW}", sql)
    for member in sorted(field.members, key=lambda member: member.name):
        yield from _inside(field.type, sql, member, engine, (*path, member.name))


def _inside(
    container: DataType, sql: str, member: Field, engine: Engine, path: tuple[str, ...], depth: int = 0
) -> Iterator[_Violation]:
    """A member's violations, as conditions on the struct or list that holds it."""
    if container.kind == "struct":
        value = engine.member.format(sql, engine.identifier(member.name))
        for found in _violations(member, engine.element.format(value, engine.type(member.type)), engine, path):
            # A struct that is NULL has no members to require.
            absent = found.rule == "required" and found.subject is member
            yield replace(found, condition=f"{sql} is not null and {found.condition}") if absent else found
        return
    item, item_type = f"item_{len(path) + depth - 1}", container.parts[0]
    value = engine.element.format(item, engine.type(item_type))
    if item_type == member.type:
        violations = _violations(member, value, engine, path)
    else:
        violations = _inside(item_type, value, member, engine, path, depth + 1)
    for found in violations:
        offending = engine.items.format(list=sql, item=item, condition=found.condition)
        shown = offending if found.shown and "array" not in engine.unprintable else None
        yield replace(found, condition=engine.not_empty.format(offending), shown=shown)


def _not_among(sql: str, values: tuple[Value, ...], data_type: DataType, engine: Engine) -> str:
    return f"{sql} not in ({', '.join(engine.literal(value, data_type) for value in sorted(values))})"


def _with_accepted_values(check: Check, column: Field, values: list[Value]) -> Check:
    if column.type.kind in INTEGERS:
        return replace(check, builtin="accepted_values", builtin_arguments={"values": FlowList(values), "quote": False})
    if column.type.kind == "string" and all(_HARMLESS.fullmatch(str(value)) for value in values):
        return replace(check, builtin="accepted_values", builtin_arguments={"values": FlowList(values)})
    return check
