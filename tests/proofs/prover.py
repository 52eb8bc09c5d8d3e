"""Proves promises about models over the help desk's tables, and has DuckDB look for rows that break them."""

from itertools import combinations
from typing import NamedTuple

from dbt_covenant.analysis.assumptions import Assumption
from dbt_covenant.analysis.guarantees import add_assumptions, describe_unknown_table
from dbt_covenant.analysis.revision import StoredTable
from dbt_covenant.sql.binding.statements import bind_text
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.guarantees import Doubt
from dbt_covenant.sql.outcomes import UNKNOWN
from dbt_covenant.sql.passes.proofs.operators import prove_plan
from dbt_covenant.sql.passes.proofs.promises import judge_grain, judge_not_null, judge_unique, judge_values
from dbt_covenant.sql.passes.types import read_column_type
from dbt_covenant.sql.schema import Schema
from proofs.random_sql import COMBINATIONS, TABLES


class Promise(NamedTuple):
    rule: str
    names: tuple[str, ...]
    values: tuple = ()


def _list_assumptions(table):
    for name, _, is_required, is_unique, values, parent in TABLES[table]:
        if is_required:
            yield Assumption("not null", (name,), f"{table}.{name} is never NULL")
        if is_unique:
            yield Assumption("unique", (name,), f"{table}.{name} is unique")
        if values:
            yield Assumption("values", (name,), f"{table}.{name} has accepted values", frozenset(values))
        if parent:
            yield Assumption("parent", (name,), f"{table}.{name} has a parent", parent=(("", parent[0]), parent[1]))
    if table in COMBINATIONS:
        yield Assumption("key", COMBINATIONS[table], f"{table} has a unique combination")


def _describe_source(table):
    types = {column.name: read_column_type(column.type, "duckdb") for column in TABLES[table]}
    untested = describe_unknown_table(Doubt("untested", "nothing makes it unique", subject=table))
    return add_assumptions(untested, _list_assumptions(table), StoredTable(("", table)), types)


_SOURCES = {table: _describe_source(table) for table in TABLES}
_CLOSED = {table: Schema(tuple(column.name for column in columns), ()) for table, columns in TABLES.items()}
# As in a project whose YAML names only the columns that have tests.
_OPEN = {table: Schema(tuple(reversed(source.columns))) for table, source in _SOURCES.items()}


def prove_models(models, are_tables_open=False, dialect="duckdb"):
    """The guarantees of the last of some models, given by name. None if one cannot be bound."""
    tables, schemas = {**_SOURCES}, {**(_OPEN if are_tables_open else _CLOSED)}
    for name, sql in models.items():
        plan = bind_text(sql, dialect, lambda key: schemas[key[1]])
        if plan.result is None or any(each.table is None for each in plan.unbound):
            return None
        result = prove_plan(plan, lambda key: tables[key[1]], f"{name}.sql", lambda offset: Spot()).result
        tables[name] = add_assumptions(result, (), StoredTable(("", name)), result.types)
        schemas[name] = plan.result.heading.schema
    return result


def is_proved(promise, table):
    if promise.rule == "required":
        return not judge_not_null(table, promise.names[0]).doubts
    if promise.rule == "enum":
        return not judge_values(table, promise.names[0], promise.values).doubts
    return not (judge_grain if promise.rule == "grain" else judge_unique)(table, promise.names).doubts


def list_proved(table, names):
    """Every promise that is proved of one column or two, and of all. Each enum is as tight as the proof allows."""
    proved = [each for name in names if is_proved(each := Promise("required", (name,)), table)]
    for key in dict.fromkeys((*combinations(names, 1), *combinations(names[:5], 2), tuple(names))):
        if is_proved(unique := Promise("unique", key), table):
            proved.append(unique)
            if is_proved(grain := Promise("grain", key), table):
                proved.append(grain)
    for name in names:
        if name in table.columns and UNKNOWN not in (values := table.facts[table.columns[name]].results):
            enum = Promise("enum", (name,), tuple(values))
            assert is_proved(enum, table)
            proved.append(enum)
    return proved


def is_broken(promise, names, rows):
    positions = [names.index(name) for name in promise.names]
    keys = [tuple(row[position] for position in positions) for row in rows]
    filled = [key for key in keys if None not in key]
    if promise.rule == "enum":
        return any(value not in promise.values for (value,) in filled)
    has_null, repeats = len(filled) < len(keys), len(set(filled)) < len(filled)
    return {"required": has_null, "unique": repeats, "grain": has_null or repeats}[promise.rule]


def find_broken(promises, sql, databases):
    """The promises that the rows of a query break in some database."""
    broken = set()
    for database in databases:
        rows = database.execute(sql).fetchall()
        names = [column[0] for column in database.description]
        broken |= {promise for promise in promises if is_broken(promise, names, rows)}
    return broken
