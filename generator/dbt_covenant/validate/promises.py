"""Prepares a contract's checks to run on a file in DuckDB."""

from dataclasses import dataclass, replace
from typing import Literal

import duckdb

from dbt_covenant.checks.build import build_checks
from dbt_covenant.checks.check import Check, QueryCheck, ReferenceCheck, RowCheck, ShownValue
from dbt_covenant.checks.rows import respell_rules
from dbt_covenant.contract.constraints import NOW
from dbt_covenant.contract.model import Contract, Upstream
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.validate.database import ENGINE, Database, quote_name
from dbt_covenant.validate.package import Package


@dataclass(frozen=True)
class Promise:
    """A check, made ready to run on a file."""

    check: Check
    # The condition under which a row breaks it, if one row is enough to judge it.
    violation: str | None = None
    shown: tuple[ShownValue, ...] = ()
    # Why it is not checked: it needs the warehouse, or DuckDB refuses its SQL.
    skipped: Literal["elsewhere", "refused"] | None = None
    reason: str = ""


def prepare_promises(contract: Contract, dialect: str, database: Database, package: Package) -> list[Promise]:
    rules = [
        rule.model_copy(
            update={"assert_": _translate_sql(rule.assert_, dialect), "where": _translate_sql(rule.where, dialect)}
        )
        for rule in respell_rules(contract, ENGINES.get(dialect, ENGINE))
    ]
    # A draft or a payload has no dbt tests, yet makes the same promises as a view would.
    as_view = {"from_": Upstream("ref", (contract.name,)), "publish_": "view", "status": "active", "rules": rules}
    checks = build_checks(contract.model_copy(update=as_view), ENGINE, {})
    promises = [_prepare_check(check, package) for check in checks]
    promises = [
        _skip_if_refused(contract, each, database) if each.check.rule in ("rule", "pattern") else each
        for each in promises
    ]
    return promises + _list_warehouse_promises(contract)


def _prepare_check(check: Check, package: Package) -> Promise:
    shown = () if check.is_personal else check.shown
    if not isinstance(check, RowCheck):
        return Promise(check, shown=shown)
    if not check.clock:
        return Promise(check, check.violation, shown)
    now = package.moment_literal(package.now(), check.clock)
    shown = tuple(ShownValue(label, sql.replace(NOW, now)) for label, sql in shown)
    return Promise(check, check.violation.replace(NOW, now), shown)


def _translate_sql(sql: str | None, dialect: str) -> str | None:
    if sql is None or dialect == ENGINE.name:
        return sql
    import sqlglot

    try:
        return sqlglot.transpile(sql, dialect, ENGINE.name, unsupported_level=sqlglot.ErrorLevel.IMMEDIATE)[0]
    except sqlglot.errors.SqlglotError:
        return sql


def _skip_if_refused(contract: Contract, promise: Promise, database: Database) -> Promise:
    row = ", ".join(f"cast(null as {ENGINE.type(field.type)}) as {quote_name(field.name)}" for field in contract.fields)
    try:
        database.rows(f"select 1 from (select {row}) where {promise.violation}")
    except duckdb.Error as error:
        return replace(promise, skipped="refused", reason=str(error).splitlines()[0])
    return promise


def _list_warehouse_promises(contract: Contract) -> list[Promise]:
    """The promises that read other relations, which are listed as not checked."""
    checks: list[Check] = [
        ReferenceCheck(
            rule="references",
            promised=f"every {field.name} is in {field.references}",
            fields=(field.name,),
            column=field,
            needs=(f"ref('{field.references.contract}')",),
            child=quote_name(field.name),
            parent=quote_name(field.references.field),
        )
        for field in contract.fields
        if field.references and field.references.contract != contract.name
    ]
    for consumer in contract.consumers:
        if consumer.expects:
            promised = f"the queries of {consumer.name} return no rows"
            checks.append(QueryCheck(rule="expects", promised=promised, fields=(), label=consumer.name, query=""))
    return [Promise(check, skipped="elsewhere", reason="it needs the warehouse") for check in checks]
