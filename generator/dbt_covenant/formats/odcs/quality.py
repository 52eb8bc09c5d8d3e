"""The `quality` rules that say what one of our promises says. The others stay untaken, and so are listed."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from dbt_covenant.contract.constraints import CONSTRAINT_KEYS
from dbt_covenant.contract.values import parse_number
from dbt_covenant.formats.odcs.column import Column, find
from dbt_covenant.formats.odcs.conditions import add_rule, literals, rule_in
from dbt_covenant.formats.odcs.draft import Draft, own_keys
from dbt_covenant.formats.odcs.source import Node

_BLOCKING = {*CONSTRAINT_KEYS, "members"}
_NONE_ALLOWED = "only a rule that allows no such row is tested"


class Limits(NamedTuple):
    """What a metric may be, as whole numbers of rows, or as percentages."""

    low: Decimal | None
    high: Decimal | None
    percent: bool

    @property
    def allows_none(self) -> bool:
        return self.high == 0 and not self.low


def _limits(rule: Node) -> Limits | None:
    percent = rule["unit"].word in ("percent", "percentage", "%")
    keys = {child.key for child in rule.children if child.key.startswith("must")}
    written = {key: rule[key] for key in keys}
    if len(ends := list(rule["mustBeBetween"])) == 2:
        del written["mustBeBetween"]
        written |= {"mustBeGreaterOrEqualTo": ends[0], "mustBeLessOrEqualTo": ends[1]}
    low = high = None
    for key, node in sorted(written.items()):
        try:
            number = parse_number(node.text)
        except ValueError:
            return None
        if key in ("mustBe", "mustBeGreaterOrEqualTo"):
            low = number if percent else Decimal(math.ceil(number))
        if key in ("mustBe", "mustBeLessOrEqualTo"):
            high = number if percent else Decimal(math.floor(number))
        elif key == "mustBeLessThan":
            high = number if percent else Decimal(math.ceil(number) - 1)
        elif not percent and (key == "mustBeGreaterThan" or (key == "mustNotBe" and not number)):
            low = Decimal(math.floor(number) + 1)
        elif key != "mustBeGreaterOrEqualTo":
            return None
    # Version 3.0 writes `validValues` without an operator.
    return Limits(low, high if keys or not rule["validValues"] else Decimal(0), percent)


def _metric(rule: Node) -> str:
    return "sql" if rule["type"].word == "sql" else rule["metric"].word or rule["rule"].word


def _is_soft(rule: Node) -> bool:
    return rule["severity"].word in ("info", "warn", "warning", "low", "minor")


def _understood(rule: Node, *arguments: Node) -> None:
    for child in rule.children:
        if child.key in ("type", "metric", "rule", "unit", "severity") or child.key.startswith("must"):
            child.take()
    for argument in arguments:
        argument.take()


def read_column_rules(column: Column, tables: set[str]) -> None:
    # The blocking rules go first, since they decide whether the field as a whole may only warn.
    for rule in sorted(column.node["quality"], key=_is_soft):
        limits, reader = _limits(rule), _COLUMN_METRICS.get(_metric(rule))
        if limits and _metric(rule) == "sql" and column.contract:
            _query(column.contract, rule, limits, tables, column.name)
        elif limits and reader and (limits.allows_none or reader is _nulls):
            reader(column, rule, limits)
        elif reader:
            rule.skip(_NONE_ALLOWED)


def _fits_severity(column: Column, rule: Node) -> bool:
    """Whether the rule can be a key of the field, which has one severity for all its promises."""
    if not _is_soft(rule) or "severity" in column.field or own_keys(column.node)["severity"].word.startswith("warn"):
        return True
    if _BLOCKING & column.field.value.keys() or column.node["primaryKey"].flag():
        return False
    return column.field.put("severity", rule["severity"], "warning")


def _set(column: Column, rule: Node, key: str, value: str) -> None:
    if column.field.get(key) == value or _fits_severity(column, rule):
        column.field.put(key, rule, value)
    elif key == "required":
        column.condition(rule, "not_null", "@ is not null", soft=True)
    else:
        rule.skip("it only warns, and the other promises of its field block")


def _nulls(column: Column, rule: Node, limits: Limits) -> None:
    if limits.percent and limits.high is not None and not limits.low and not rule["mustBe"]:
        _set(column, rule, "max_null_rate", f"{limits.high}%")
    elif limits.allows_none:
        _set(column, rule, "required", "true")
    else:
        rule.skip("only `mustBe: 0` or a highest percentage is tested")
    _understood(rule)


def _missing(column: Column, rule: Node, limits: Limits) -> None:
    listed = rule["arguments"]["missingValues"]
    texts = [value.raw for value in listed if isinstance(value.raw, str)]
    if (values := literals(texts, column.type)) is None and texts:
        return
    if texts:
        column.condition(rule, "not_missing", f"@ not in ({values})", _is_soft(rule))
    if not listed or not all(listed):
        _set(column, rule, "required", "true")
    _understood(rule, listed)


def _invalid(column: Column, rule: Node, limits: Limits) -> None:
    listed, pattern = rule["arguments"]["validValues"] or rule["validValues"], rule["arguments"]["pattern"]
    if not listed.children and not pattern.text:
        return
    if pattern.text:
        _set(column, rule, "pattern", pattern.raw)
    if listed.children and _fits_severity(column, rule):
        column.set_enum(rule, list(listed))
    elif values := literals([value.raw for value in listed if isinstance(value.raw, str)], column.type):
        column.condition(rule, "valid_values", f"@ in ({values})", soft=True)
    elif listed.children:
        rule.skip("it only warns, and the other promises of its field block")
    _understood(rule, listed, pattern)


def _duplicates(column: Column, rule: Node, limits: Limits) -> None:
    _set(column, rule, "unique", "true")
    _understood(rule)


_COLUMN_METRICS: dict[str, Callable[[Column, Node, Limits], None]] = {
    **dict.fromkeys(("nullvalues", "nullcount", "nullcheck"), _nulls),
    **dict.fromkeys(("missingvalues", "missingcount"), _missing),
    **dict.fromkeys(("invalidvalues", "validvalues"), _invalid),
    **dict.fromkeys(("duplicatevalues", "duplicatecount"), _duplicates),
}


def read_object_rules(contract: Draft, columns: list[Column], tables: set[str]) -> None:
    for rule in sorted(contract.node["quality"], key=lambda rule: _metric(rule) == "rowcount" and _is_soft(rule)):
        if not (limits := _limits(rule)):
            continue
        if _metric(rule) == "sql":
            _query(contract, rule, limits, tables)
        elif _metric(rule) == "rowcount" and not limits.percent and limits[:2] != (None, None):
            _row_count(contract, rule, limits)
        elif _COLUMN_METRICS.get(_metric(rule)) is _duplicates:
            _key(contract, columns, rule, limits)


def _query(contract: Draft, rule: Node, limits: Limits, tables: set[str], column: str | None = None) -> None:
    found = rule_in(rule["query"].text, tables, column) if limits.allows_none else None
    if not found:
        rule.skip("only `select count(*) from {object} where ...` with `mustBe: 0` is tested")
        return
    name = rule["name"].text or rule["id"].text or f"{column or 'quality'}_sql"
    severity = "warning" if _is_soft(rule) else None
    description = rule["description"].text
    add_rule(contract, rule, name, holds=found[0], where=found[1], description=description, severity=severity)
    _understood(rule, rule["query"], rule["name"], rule["description"])


def _row_count(contract: Draft, rule: Node, limits: Limits) -> None:
    if own_keys(contract.node)["volume"]["field"]:
        rule.skip("`volume.field` counts days, not the whole table")
        return
    if _is_soft(rule) and "volume" in contract and "severity" not in contract.get("volume"):
        rule.skip("it only warns, and another row count blocks")
        return
    volume = contract.part("volume", rule)
    for key, value in (("min", limits.low), ("max", limits.high), ("severity", "warning" if _is_soft(rule) else None)):
        if value is not None:
            volume.put(key, rule, str(value))
    _understood(rule)


def _key(contract: Draft, columns: list[Column], rule: Node, limits: Limits) -> None:
    listed = rule["arguments"]["properties"]
    key = [column for name in listed if (column := find(columns, name.text))]
    if not key or len(key) < len(listed.children):
        rule.skip("`arguments.properties` must name properties of the object")
    elif not limits.allows_none:
        rule.skip(_NONE_ALLOWED)
    elif len(key) == 1:
        _set(key[0], rule, "unique", "true")
    elif {column.name for column in key} != set(contract.get("grain") or ()):
        if _is_soft(rule) or not all("required" in column.field for column in key):
            rule.skip("a grain blocks and forbids NULL, so make its properties `required` or a `primaryKey`")
        else:
            contract.put("grain", rule, [Draft(rule, column.name) for column in key])
    _understood(rule, listed)
