"""Projects in memory over a few sources, and small databases that keep the sources' tests."""

import json
import random
import re
from collections import Counter
from functools import cache
from pathlib import Path

import duckdb

from dbt_covenant.analysis.cache import Cache
from dbt_covenant.analysis.derivation import Derivations
from dbt_covenant.project.project import Project

# Each has the whole numbers k, a and b. YAML says nothing of the columns of `bare`.
TABLES = ("parent", "child", "loose", "bare")
SOURCES = """
sources:
  - name: raw
    tables:
      - name: parent
        columns:
          - {name: k, data_type: bigint, data_tests: [unique, not_null]}
          - {name: a, data_type: bigint, data_tests: [not_null, {accepted_values: {values: [0, 1, 2]}}]}
          - {name: b, data_type: bigint, data_tests: [unique]}
      - name: child
        data_tests: [{dbt_utils.unique_combination_of_columns: {combination_of_columns: [k, a]}}]
        columns:
          - name: k
            data_type: bigint
            data_tests: [not_null, {relationships: {to: "source('raw', 'parent')", field: k}}]
          - {name: a, data_type: bigint, data_tests: [not_null]}
          - {name: b, data_type: bigint, data_tests: [{accepted_values: {values: [0, 1, 2]}}]}
      - name: loose
        columns: [{name: k, data_type: bigint}, {name: a, data_type: bigint}, {name: b, data_type: bigint}]
      - name: bare
      - {name: codes, columns: [{name: code, data_type: varchar}]}
"""
_SIZES = (12, 9, 9, 7, 5, 3, 1, 0)


class MemoryFiles:
    def __init__(self, texts):
        self.texts = texts

    def read(self, path):
        return self.texts[path].encode() if path in self.texts else None

    def walk(self, directory):
        return sorted(path for path in self.texts if directory in ("", ".") or path.startswith(f"{directory}/"))


def make_project(models, datasets):
    """`models` is SQL by name, which reads `raw.TABLE` and `m.MODEL`. `datasets` has the fields of published models."""
    texts = {"dbt_project.yml": "name: estate", "models/sources.yml": SOURCES}
    for name, sql in models.items():
        sql = re.sub(r"\braw\.(\w+)", r"{{ source('raw', '\1') }}", sql)
        texts[f"models/{name}.sql"] = re.sub(r"\bm\.(\w+)", r"{{ ref('\1') }}", sql)
    for name, fields in datasets.items():
        contract = {"contract": f"of_{name}", "version": "1.0.0", "owner": {"team": "data", "contact": "d@example.com"}}
        contract |= {"from": f"ref('{name}')", "fields": [{"name": each, "type": "bigint"} for each in fields]}
        texts[f"contracts/{name}.yml"] = json.dumps(contract)
    return Project(Path("/estate"), MemoryFiles(texts), "duckdb")


def find_changes(before, after, datasets):
    """What `diff` would judge, by the name of each published model. None stands for one that nothing has touched."""
    old, new = make_project(before, datasets), make_project(after, datasets)
    assert len(new.contracts) == len(datasets), new.findings
    derivations = Derivations(old, new, Cache(None))
    return {each.name.removeprefix("of_"): derivations.find_change(each, each) for each in new.contracts}


def list_findings(change):
    """Each changed part, as the name of its rule and the clauses that it shows."""
    if change is None:
        return []
    names = [field.name for field in change.new.fields]
    assert not change.find_untraced(names)
    found = [("rows-changed", change.rows)] if change.rows else []
    found += [("derivation-changed", each) for each in change.find_changed_fields(names)]
    return [(rule, " | ".join((*each.gone, *each.come))) for rule, each in found]


def is_silent(change):
    """The same as `not list_findings(change)`, but it stops at the first difference."""
    if change is None:
        return True
    names = [field.name for field in change.new.fields]
    return not (change.rows or next(change.find_changed_fields(names), None) or change.find_untraced(names))


def _make_rows(chance, size):
    def pick(values):
        return chance.choice(values)

    def count():
        return chance.randint(size // 2, size)

    keys, unique = chance.sample(range(5), min(count(), 5)), chance.sample([0, 1, 2, 3, None, None, None], 5)
    pairs = sorted({(pick(keys), pick(range(4))) for _ in range(count() if keys else 0)})
    rows = {
        "parent": [(key, pick(range(3)), b) for key, b in zip(keys, unique, strict=False)],
        "child": [(*pair, pick([0, 1, 2, None])) for pair in pairs],
    }
    for table in ("loose", "bare"):
        some = [tuple(pick([0, 1, 1, 2, 3, None]) for _ in range(3)) for _ in range(count())]
        rows[table] = some + some[: chance.randint(0, 2)]
    return rows


@cache
def _open_databases():
    chance, connections = random.Random(0), []
    for size in _SIZES:
        connections.append(connection := duckdb.connect(config={"threads": 1}))
        # The plain plan is the reference, and for so few rows it is also the quickest.
        connection.execute("create schema raw; pragma disable_optimizer")
        connection.execute("create table raw.codes as select '01' as code")
        for table, rows in _make_rows(chance, size).items():
            connection.execute(f"create table raw.{table} (k bigint, a bigint, b bigint)")
            if rows:
                connection.executemany(f"insert into raw.{table} values (?, ?, ?)", rows)
    return connections


def _inline_models(models, name):
    sql = re.sub(r"\bm\.(\w+)", r"\1", ", ".join(f"{each} as ({sql})" for each, sql in models.items() if each != name))
    last = re.sub(r"\bm\.(\w+)", r"\1", models[name])
    return f"with {sql} select * from ({last})" if sql else last


def list_columns(models, name):
    return [each[0] for each in _open_databases()[0].execute(_inline_models(models, name)).description]


def differs_in_duckdb(before, after, name, fields):
    """Models must come after those that they read."""
    queries = [f"select {', '.join(fields)} from ({_inline_models(models, name)})" for models in (before, after)]
    for connection in _open_databases():
        old, new = (Counter(connection.execute(query).fetchall()) for query in queries)
        if old != new:
            return True
    return False
