"""What the same build enforces on a table before anything reads it: dbt's tests and constraints, and contracts."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from dbt_covenant.contract.model import Contract
from dbt_covenant.engines.records import engine_named
from dbt_covenant.markers import TableKey
from dbt_covenant.project.data_tests import DataTest
from dbt_covenant.project.dbt_yaml import mapping
from dbt_covenant.project.graph import Graph
from dbt_covenant.project.jinja.simple import RELATION, key_of
from dbt_covenant.project.nodes import Node
from dbt_covenant.sql.outcomes import Scalar

_COMBINATIONS = ("dbt_utils.unique_combination_of_columns", "unique_combination_of_columns")


class Assumption(NamedTuple):
    # `unique` leaves out the rows with a NULL, and `key` takes NULL as a value.
    kind: Literal["not null", "unique", "key", "values", "parent"]
    columns: tuple[str, ...]
    sentence: str
    values: frozenset[Scalar] = frozenset()
    parent: tuple[TableKey, str] | None = None


def name_node(node: Node) -> str:
    """What messages call a table."""
    if node.source_name is not None:
        return f"{node.source_name}.{node.name}"
    return node.name if node.version is None else f"{node.name}.v{node.version}"


def assume_of_node(graph: Graph, node: Node) -> list[Assumption]:
    """Only what holds on every target."""
    found = [[*_read_tests(graph, node, target)] for target in graph.targets or [None]]  # type: ignore[list-item]
    tested = [each for each in found[0] if all(each in other for other in found[1:])]
    return [*tested, *_read_constraints(graph, node), *_read_snapshot_keys(graph, node)]


def assume_of_contract(contract: Contract) -> Iterator[Assumption]:
    if not contract.is_built:
        return
    source, table = f"(contract {contract.name} v{contract.major})", contract.name
    grain = tuple(name.lower() for name in contract.grain)
    if grain:
        yield Assumption("key", grain, f"{table} has one row for each {', '.join(grain)} {source}")
    for field in contract.published_fields:
        name, blocks = field.name.lower(), field.severity == "error"
        if name in grain or (field.required and blocks):
            yield Assumption("not null", (name,), f"{table}.{name} is never NULL {source}")
        if field.unique and blocks:
            yield Assumption("unique", (name,), f"{table}.{name} is unique {source}")
        if field.enum and blocks:
            yield Assumption("values", (name,), f"{table}.{name} keeps to its enum {source}", frozenset(field.enum))


def _read_tests(graph: Graph, node: Node, target: str | None) -> Iterator[Assumption]:
    table = name_node(node)
    for test in graph.properties(node, target).tests:
        name = test.name.removeprefix("dbt.")
        # A project may put a test of its own under one of dbt's names.
        if not test.blocks or name in graph.nodes.macros.own_tests:
            continue
        column = _read_name(test.column)
        if name in _COMBINATIONS and (columns := _read_names(test.arguments.get("combination_of_columns"))):
            yield Assumption("key", columns, f"{table} has one row for each {', '.join(columns)} (dbt test)")
        elif column and name == "not_null":
            yield Assumption("not null", (column,), f"{table}.{column} is never NULL (dbt test)")
        elif column and name == "unique":
            yield Assumption("unique", (column,), f"{table}.{column} is unique (dbt test)")
        elif column and name == "accepted_values" and (values := _read_values(test)):
            yield Assumption("values", (column,), f"{table}.{column} has only its accepted values (dbt test)", values)
        elif column and name == "relationships":
            named = re.fullmatch(RELATION, str(test.arguments.get("to")).strip("{} "))
            parent = named and key_of(named, graph.nodes.project.name)
            if parent and (field := _read_name(test.arguments.get("field"))):
                sentence = f"each {table}.{column} is in {parent[1]}.{field} (dbt test)"
                yield Assumption("parent", (column,), sentence, parent=(parent, field))


def _read_values(test: DataTest) -> frozenset[Scalar]:
    """Nothing if dbt would read one of them as more than a value. With a NULL in the list, the test never fails."""
    values, is_quoted = test.arguments.get("values"), test.arguments.get("quote", True) is not False
    if not isinstance(values, list):
        return frozenset()
    for value in values:
        is_plain = isinstance(value, str) and is_quoted and not any(mark in value for mark in ("'", "{", "\\", "("))
        if not (is_plain or isinstance(value, int)):
            return frozenset()
    return frozenset(values)


def _read_constraints(graph: Graph, node: Node) -> Iterator[Assumption]:
    """dbt applies constraints only under an enforced contract, and most warehouses then check only some of them."""
    properties = graph.properties(node)
    listed: list[tuple[Mapping[str, Any], object]] = [(each, each.get("columns")) for each in properties.constraints]
    listed += [(each, [column.name]) for column in properties.columns for each in column.constraints]
    config = graph.config(node) if listed and node.kind == "model" else None
    if not config or mapping(config.get("contract")).get("enforced") is not True:
        return
    enforced, table = engine_named(graph.nodes.project.dialect).semantics.enforced_constraints, name_node(node)
    for constraint, names in listed if config.materialized in ("table", "incremental") else ():
        kind, columns = constraint.get("type"), _read_names(names)
        if kind in enforced and kind in ("not_null", "primary_key"):
            yield from (Assumption("not null", (c,), f"{table}.{c} is never NULL (constraint)") for c in columns)
        if kind in enforced and kind in ("unique", "primary_key") and columns:
            yield Assumption("unique", columns, f"{table} has one row for each {', '.join(columns)} (constraint)")


def _read_snapshot_keys(graph: Graph, node: Node) -> Iterator[Assumption]:
    if node.kind != "snapshot":
        return
    config, table = graph.config(node), name_node(node)
    renamed = mapping(config.get("snapshot_meta_column_names"))
    own, start, end = (
        str(renamed.get(each, each)).lower() for each in ("dbt_scd_id", "dbt_valid_from", "dbt_valid_to")
    )
    sentence = f"the snapshot {table} has one row for each version of its unique_key"
    yield from (Assumption("not null", (name,), sentence) for name in (own, start))
    yield Assumption("key", (own,), sentence)
    if key := read_unique_key(config.get("unique_key")):
        yield from (Assumption("key", (*key, name), sentence) for name in (start, end))


def read_unique_key(written: object) -> tuple[str, ...]:
    """The columns of a `unique_key`. There are none if it is an expression."""
    return _read_names([written] if isinstance(written, str) else written)


def _read_names(written: object) -> tuple[str, ...]:
    names = [_read_name(each) for each in written] if isinstance(written, list | tuple) else []
    return tuple(names) if all(names) else ()


def _read_name(written: object) -> str:
    name = written.strip().strip('"`') if isinstance(written, str) else ""
    return name.lower() if name.replace("$", "_").isidentifier() else ""
