"""The checks of the dbt tests, sorted by how they can be made on a file."""

from dataclasses import dataclass, replace
from typing import Literal

import duckdb

from dbt_covenant.checks import checks_of
from dbt_covenant.checks.check import Check
from dbt_covenant.checks.values import NOW
from dbt_covenant.contract.expressions import names_read
from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.validate.database import ENGINE, Database, quoted
from dbt_covenant.validate.package import Package

_SQL_ARGUMENTS = ("violation", "column", "field", "condition", "among", "of")


@dataclass(frozen=True)
class Promise:
    check: Check
    fields: frozenset[str]
    # If one row is enough to judge it: when the row breaks it, and the values that explain that.
    violation: str | None = None
    shows: tuple[str, ...] = ()
    # Why it is not checked: by its nature, or because DuckDB refuses its SQL.
    skipped: Literal["elsewhere", "refused"] | None = None
    reason: str = ""


def promises_of(contract: Contract, dialect: str, database: Database, package: Package) -> list[Promise]:
    rules = [
        rule.model_copy(
            update={"assert_": _translated(rule.assert_, dialect), "where": _translated(rule.where, dialect)}
        )
        for rule in contract.rules
    ]
    # A draft or a payload has no dbt tests, yet makes the same promises as a view would.
    as_view = {"from_": Upstream("ref", (contract.name,)), "publish_": "view", "status": "active", "rules": rules}
    checks = checks_of(contract.model_copy(update=as_view), ENGINE, {})
    promises = [_promise(contract, check, package) for check in checks]
    promises = [
        _tried(contract, each, database) if each.check.rule in ("rule", "pattern") else each for each in promises
    ]
    return promises + _left_to_dbt(contract)


def _promise(contract: Contract, check: Check, package: Package) -> Promise:
    arguments = check.arguments
    if check.column and check.rule != "parity" and "violation" in arguments:
        fields = frozenset([check.column.name])
    else:
        expressions = [*(arguments.get(key, "") for key in _SQL_ARGUMENTS), *arguments.get("columns", ())]
        read = names_read(" ".join(expressions))
        fields = frozenset(field.name for field in contract.fields if field.name.lower() in read)
    shows = tuple(arguments.get("shows") or arguments.get("columns") or [arguments.get("column")])
    shows = () if check.facts().get("personal") or not shows[0] else shows
    if check.test != "not_future":
        return Promise(check, fields, arguments.get("violation"), shows)
    now = package.moment_literal(package.now(), arguments["clock"])
    return Promise(check, fields, arguments["violation"].replace(NOW, now), tuple(s.replace(NOW, now) for s in shows))


def _translated(sql: str | None, dialect: str) -> str | None:
    if sql is None or dialect == ENGINE.name:
        return sql
    import sqlglot

    try:
        return sqlglot.transpile(sql, dialect, ENGINE.name, unsupported_level=sqlglot.ErrorLevel.IMMEDIATE)[0]
    except sqlglot.errors.SqlglotError:
        return sql


def _tried(contract: Contract, promise: Promise, database: Database) -> Promise:
    row = ", ".join(f"cast(null as {ENGINE.type(field.type)}) as {quoted(field.name)}" for field in contract.fields)
    try:
        database.rows(f"select 1 from (select {row}) where {promise.violation}")
    except duckdb.Error as error:
        return replace(promise, skipped="refused", reason=str(error).splitlines()[0])
    return promise


def _left_to_dbt(contract: Contract) -> list[Promise]:
    checks = [
        Check("references", f"every {field.name} is in {field.references}", "", {}, field)
        for field in contract.fields
        if field.references and field.references.contract != contract.name
    ]
    checks += [
        Check("expects", f"the queries of {consumer.name} return no rows", "", {}, label=consumer.name)
        for consumer in contract.consumers
        if consumer.expects
    ]
    return [Promise(check, frozenset(), skipped="elsewhere", reason="it needs the warehouse") for check in checks]
