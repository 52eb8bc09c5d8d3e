"""Three small datasets, as contracts and as DuckDB tables. DuckDB is the judge of what a query reads."""

import functools
import random

import duckdb

from dbt_covenant.analysis.datasets import published_table
from dbt_covenant.formats.reader import read_contracts
from dbt_covenant.sql.analyse import analyse
from dbt_covenant.sql.binding.statements import bind_text
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.tables import UNKNOWN_TABLE, Table

STATES = ["booked", "boarded", "flown", "missed", "void"]
CABINS = ["Y", "W", "J"]
FIELDS = {
    "trips": {
        "trip_id": ("int", range(1, 61)),
        "rider_id": ("int", range(1, 9)),
        "state": ("string", STATES),
        "cabin": ("string", CABINS),
        "stops": ("int", [0, 1, 2]),
        "fare": ("int", range(50, 900, 7)),
        "extras": ("array<string>", [["bag"], ["bag", "meal"], []]),
        "route": ("struct<origin string, miles int>", [{"origin": "OSL", "miles": 9}, {"origin": "LIS", "miles": 4}]),
    },
    "riders": {
        "rider_id": ("int", range(1, 9)),
        "city": ("string", ["Oslo", "Lisbon", "Quito"]),
        "state": ("string", ["new", "known"]),
        "points": ("int", range(100)),
    },
    "legs": {"trip_id": ("int", range(1, 20)), "gate": ("string", "ABC"), "minutes": ("int", range(30, 200))},
}
ENUMS = {"state", "cabin", "stops"}
_TYPES = {"array<string>": "varchar[]", "struct<origin string, miles int>": "struct(origin varchar, miles int)"}


def contract(name):
    fields = [
        {"name": field, "type": kind, **({"enum": list(values)} if field in ENUMS else {})}
        for field, (kind, values) in FIELDS[name].items()
    ]
    return {
        "contract": name,
        "version": "1.0.0",
        "owner": {"team": "travel"},
        "from": f"source('raw', '{name}')",
        "fields": fields,
    }


@functools.cache
def _table(name):
    import yaml

    (read,), _ = read_contracts(name, yaml.safe_dump(contract(name)).encode())
    return published_table(read, Table())


def find_table(key):
    return _table(key[1]) if key[1] in FIELDS and key[0] in ("", "published") else UNKNOWN_TABLE


def plan(sql, dialect="duckdb"):
    return bind_text(sql, dialect, lambda key: find_table(key).schema)


def facts(sql, dialect="duckdb"):
    return analyse(plan(sql, dialect), find_table, lambda offset: Spot(1, offset + 1))[0]


def our_reads(sql, dialect="duckdb"):
    """With any unpromised column that it certainly reads."""
    found = facts(sql, dialect)
    assert not found.gaps, sql
    return {f"{origin.dataset.contract}.{origin.field}" for origin, read in found.reads.items() if read.how != "maybe"}


@functools.cache
def database(dropped):
    server = _server()
    name = "without_" + str(dropped).replace(".", "_")
    cursor = server.cursor()
    cursor.execute(f"attach ':memory:' as {name}; use {name}")
    cursor.execute("create schema published")
    for table, fields in FIELDS.items():
        kept = ", ".join(field for field in fields if f"{table}.{field}" != dropped)
        cursor.execute(f"create table published.{table} as select {kept} from memory.{table}")
    cursor.execute("create table notes as select 3 as trip_id, 'late' as note")
    cursor.execute(f"set search_path = '{name}.main,{name}.published'")
    return cursor


@functools.cache
def _server():
    server, generator = duckdb.connect(config={"threads": 1}), random.Random(1)
    for table, fields in FIELDS.items():
        server.execute(f"create table {table} ({', '.join(f'{n} {_TYPES.get(k, k)}' for n, (k, _) in fields.items())})")
        rows = [[generator.choice(values) for _, values in fields.values()] for _ in range(60)]
        server.executemany(f"insert into {table} values ({', '.join('?' * len(fields))})", rows)
    return server


def outcome(sql, dropped=None):
    cursor = database(dropped)
    cursor.execute("begin")
    try:
        return [sorted(map(repr, cursor.execute(each).fetchall())) for each in (sql, "from notes")]
    except duckdb.Error as error:
        return error
    finally:
        cursor.execute("rollback")


def true_reads(sql):
    """The fields without which the query fails, or gives or writes something else."""
    whole = outcome(sql)
    assert isinstance(whole, list), (sql, whole)
    names = [f"{table}.{field}" for table, fields in FIELDS.items() if table in sql.lower() for field in fields]
    return {name for name in names if outcome(sql, name) != whole}
