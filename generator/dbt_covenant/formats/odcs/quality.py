"""Reads the `quality` rules that match one of our promises. The others are listed as not enforced."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from dbt_covenant.contract.constraints import CONSTRAINT_KEYS
from dbt_covenant.contract.values import parse_number
from dbt_covenant.formats.odcs.column import OdcsProperty, find_column
from dbt_covenant.formats.odcs.conditions import add_rule, find_rule_in_query, write_literals
from dbt_covenant.formats.odcs.draft import Draft, own_keys
from dbt_covenant.formats.odcs.source import OdcsNode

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


def _read_limits(rule: OdcsNode) -> Limits | None:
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


def _metric(rule: OdcsNode) -> str:
    return "sql" if rule["type"].word == "sql" else rule["metric"].word or rule["rule"].word


def _is_soft(rule: OdcsNode) -> bool:
    return rule["severity"].word in ("info", "warn", "warning", "low", "minor")


def _mark_understood(rule: OdcsNode, *arguments: OdcsNode) -> None:
    for child in rule.children:
        if child.key in ("type", "metric", "rule", "unit", "severity") or child.key.startswith("must"):
            child.take()
    for argument in arguments:
        argument.take()


def read_column_rules(column: OdcsProperty, tables: set[str]) -> None:
    # The blocking rules go first, since they decide whether the field as a whole may only warn.
    for rule in sorted(column.node["quality"], key=_is_soft):
        limits, reader = _read_limits(rule), _COLUMN_METRICS.get(_metric(rule))
        if limits and _metric(rule) == "sql" and column.contract:
            _read_query_rule(column.contract, rule, limits, tables, column.name)
        elif limits and reader and (limits.allows_none or reader is _read_null_rule):
            reader(column, rule, limits)
        elif reader:
            rule.skip(_NONE_ALLOWED)


def _fits_severity(column: OdcsProperty, rule: OdcsNode) -> bool:
    """Whether the rule can be a key of the field, which has one severity for all its promises."""
    if not _is_soft(rule) or "severity" in column.field or own_keys(column.node)["severity"].word.startswith("warn"):
        return True
    if _BLOCKING & column.field.value.keys() or column.node["primaryKey"].flag():
        return False
    return column.field.put("severity", rule["severity"], "warning")


def _set_key(column: OdcsProperty, rule: OdcsNode, key: str, value: str) -> None:
    if column.field.get(key) == value or _fits_severity(column, rule):
        column.field.put(key, rule, value)
    elif key == "required":
        column.condition(rule, "not_null", "@ is not null", soft=True)
    else:
        rule.skip("it only warns, and the other promises of its field block")


def _read_null_rule(column: OdcsProperty, rule: OdcsNode, limits: Limits) -> None:
    if limits.percent and limits.high is not None and not limits.low and not rule["mustBe"]:
        _set_key(column, rule, "max_null_rate", f"{limits.high}%")
    elif limits.allows_none:
        _set_key(column, rule, "required", "true")
    else:
        rule.skip("only `mustBe: 0` or a highest percentage is tested")
    _mark_understood(rule)


def _read_missing_rule(column: OdcsProperty, rule: OdcsNode, limits: Limits) -> None:
    listed = rule["arguments"]["missingValues"]
    texts = [value.raw for value in listed if isinstance(value.raw, str)]
    if (values := write_literals(texts, column.type)) is None and texts:
        return
    if texts:
        column.condition(rule, "not_missing", f"@ not in ({values})", _is_soft(rule))
    if not listed or not all(listed):
        _set_key(column, rule, "required", "true")
    _mark_understood(rule, listed)


def _read_invalid_rule(column: OdcsProperty, rule: OdcsNode, limits: Limits) -> None:
    listed, pattern = rule["arguments"]["validValues"] or rule["validValues"], rule["arguments"]["pattern"]
    if not listed.children and not pattern.text:
        return
    if pattern.text:
        _set_key(column, rule, "pattern", pattern.raw)
    if listed.children and _fits_severity(column, rule):
        column.set_enum(rule, list(listed))
    elif values := write_literals([value.raw for value in listed if isinstance(value.raw, str)], column.type):
        column.condition(rule, "valid_values", f"@ in ({values})", soft=True)
    elif listed.children:
        rule.skip("it only warns, and the other promises of its field block")
    _mark_understood(rule, listed, pattern)


def _read_duplicate_rule(column: OdcsProperty, rule: OdcsNode, limits: Limits) -> None:
    _set_key(column, rule, "unique", "true")
    _mark_understood(rule)


_COLUMN_METRICS: dict[str, Callable[[OdcsProperty, OdcsNode, Limits], None]] = {
    **dict.fromkeys(("nullvalues", "nullcount", "nullcheck"), _read_null_rule),
    **dict.fromkeys(("missingvalues", "missingcount"), _read_missing_rule),
    **dict.fromkeys(("invalidvalues", "validvalues"), _read_invalid_rule),
    **dict.fromkeys(("duplicatevalues", "duplicatecount"), _read_duplicate_rule),
}


def read_object_rules(contract: Draft, columns: list[OdcsProperty], tables: set[str]) -> None:
    for rule in sorted(contract.node["quality"], key=lambda rule: _metric(rule) == "rowcount" and _is_soft(rule)):
        if not (limits := _read_limits(rule)):
            continue
        if _metric(rule) == "sql":
            _read_query_rule(contract, rule, limits, tables)
        elif _metric(rule) == "rowcount" and not limits.percent and limits[:2] != (None, None):
            _read_row_count_rule(contract, rule, limits)
        elif _COLUMN_METRICS.get(_metric(rule)) is _read_duplicate_rule:
            _read_key_rule(contract, columns, rule, limits)


def _read_query_rule(
    contract: Draft, rule: OdcsNode, limits: Limits, tables: set[str], column: str | None = None
) -> None:
    found = find_rule_in_query(rule["query"].text, tables, column) if limits.allows_none else None
    if not found:
        rule.skip("only `select count(*) from {object} where ...` with `mustBe: 0` is tested")
        return
    name = rule["name"].text or rule["id"].text or f"{column or 'quality'}_sql"
    severity = "warning" if _is_soft(rule) else None
    description = rule["description"].text
    add_rule(contract, rule, name, holds=found[0], where=found[1], description=description, severity=severity)
    _mark_understood(rule, rule["query"], rule["name"], rule["description"])


def _read_row_count_rule(contract: Draft, rule: OdcsNode, limits: Limits) -> None:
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
    _mark_understood(rule)


def _read_key_rule(contract: Draft, columns: list[OdcsProperty], rule: OdcsNode, limits: Limits) -> None:
    listed = rule["arguments"]["properties"]
    key = [column for name in listed if (column := find_column(columns, name.text))]
    if not key or len(key) < len(listed.children):
        rule.skip("`arguments.properties` must name properties of the object")
    elif not limits.allows_none:
        rule.skip(_NONE_ALLOWED)
    elif len(key) == 1:
        _set_key(key[0], rule, "unique", "true")
    elif {column.name for column in key} != set(contract.get("grain") or ()):
        if _is_soft(rule) or not all("required" in column.field for column in key):
            rule.skip("a grain blocks and forbids NULL, so make its properties `required` or a `primaryKey`")
        else:
            contract.put("grain", rule, [Draft(rule, column.name) for column in key])
    _mark_understood(rule, listed)
