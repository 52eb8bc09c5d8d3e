"""A day of new rows through a gate with `increment`, beside the same day through a gate that reads all rows."""

import datetime as dt
import json
import shutil
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import synthetic
import yaml
from measure import SCRIPTS, Bench, Cost, cost, in_turns, row

TIME = "seen_at_1"
ROWS_A_DAY = 30_000
NEXT_DAY = (dt.datetime.fromisoformat(synthetic.NOW[:10]) + dt.timedelta(days=1)).isoformat() + "Z"
WRITTEN_HEADER = (
    "| work | accepted: inserted | deleted | updated | all tables: inserted | deleted | updated | WAL MB |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|"
)


def select_rows(first: int, end: int) -> str:
    """Rows arrive at a steady rate. Those with a negative number are the history, which ends at `synthetic.NOW`."""
    moment = f"timestamp '{synthetic.NOW[:10]}' + to_milliseconds(({first} + id_0) * {86_400_000 // ROWS_A_DAY})"
    return f"select * replace ({first} + id_0 as id_0, {moment} as {TIME}) from ({synthetic.rows(end - first)})"


def make_project(folder: Path, output: dict[str, Any], source: dict[str, str], has_increment: bool) -> Path:
    project = folder / ("increment" if has_increment else "full")
    contract = synthetic.contract("wide", "", "gated", "sales", synthetic.FIELDS)
    contract |= {"from": "source('raw', 'wide')", "consumers": []}
    next(field for field in contract["fields"] if field["name"] == TIME)["required"] = True
    if has_increment:
        contract["increment"] = {"field": TIME}
    files = {
        "dbt_project.yml": {"name": "wide", "profile": "wide"},
        "profiles.yml": {"wide": {"target": "dev", "outputs": {"dev": output}}},
        "models/raw.yml": {"sources": [{"name": "raw", **source, "tables": [{"name": "wide"}]}]},
        "contracts/wide.yml": contract,
    }
    synthetic.write(project, ((path, yaml.dump(each, Dumper=synthetic.PlainDumper)) for path, each in files.items()))
    synthetic.set_up(project)
    return project


def run_dbt(project: Path, command: str, now: str = NEXT_DAY) -> Cost:
    return cost(project, command, "--vars", json.dumps({"contracts_now": now}), program=SCRIPTS / "dbt")


def build_next_day(project: Path, history: Path) -> Cost:
    shutil.copy(history, project / "built.duckdb")
    figures = run_dbt(project, "build")
    (project / "built.duckdb").unlink()
    return figures


def measure_next_day(bench: Bench, projects: list[Path], rows: int) -> list[Cost]:
    """Every build starts from a copy of one database, in which the history has been accepted."""
    history = bench.folder / "history.duckdb"
    (bench.folder / "raw.duckdb").unlink(missing_ok=True)
    synthetic.in_duckdb(bench.folder, "raw.duckdb", f"create table wide as {select_rows(-rows, 0)}")
    run_dbt(projects[0], "build", synthetic.NOW)
    (projects[0] / "built.duckdb").replace(history)
    synthetic.in_duckdb(bench.folder, "raw.duckdb", f"insert into wide {select_rows(0, ROWS_A_DAY)}")
    for project in projects:
        run_dbt(project, "parse")
    return in_turns(bench.runs, *(partial(build_next_day, project, history) for project in projects))


def figures(bench: Bench) -> Iterator[str]:
    output = {"type": "duckdb", "path": "built.duckdb", "threads": 2}
    output["attach"] = [{"path": str(bench.folder / "raw.duckdb"), "read_only": True}]
    source = {"database": "raw", "schema": "main"}
    projects = [make_project(bench.folder, output, source, has_increment) for has_increment in (True, False)]
    small, measured = bench.size(1_000_000), []
    for rows in (small, 10 * small) if bench.has_tenfold else (small,):
        measured.append(measure_next_day(bench, projects, rows))
        yield row(f"an increment, on {rows:,} rows", measured[-1][0], "a full gate", measured[-1][1])
    if bench.has_tenfold:
        ours, theirs = (
            Cost(*(after - before for before, after in zip(*costs, strict=True)))
            for costs in zip(*measured, strict=True)
        )
        yield row("what the longer history adds", ours, "to a full gate", theirs, 0.1)


def start_postgres(folder: Path) -> Any:
    """The tests' own server, which listens on loopback and ends with this process."""
    tests = Path(__file__).resolve().parent.parent / "tests"
    sys.path += [str(tests), str(tests / "dbt")]
    from warehouses import Postgres

    return Postgres(folder)


def load_postgres(folder: Path, database: Any, first: int, end: int) -> None:
    synthetic.in_duckdb(folder, ":memory:", f"copy ({select_rows(first, end)}) to 'rows.csv' (header false)")
    with database.connect() as cursor, (folder / "rows.csv").open() as file:
        cursor.copy_expert("copy raw.wide from stdin with csv", file)


def count_writes(database: Any) -> list[int]:
    # A connection reports what it wrote as it ends.
    while database.execute("select 1 from pg_stat_activity where usename = 'builder'", user="postgres")[1]:
        time.sleep(0.1)
    query = """
        select n_tup_ins, n_tup_del, n_tup_upd, tup_inserted, tup_deleted, tup_updated,
            (pg_current_wal_insert_lsn() - '0/0') / 2 ^ 20
        from pg_stat_user_tables, pg_stat_database
        where relname = 'wide_v1__accepted' and datname = current_database()
    """
    return [int(count) for count in database.execute(query, user="postgres")[1][0]]


def rows_written(bench: Bench) -> Iterator[str]:
    rows = bench.size(300_000)
    columns = (
        f"{name} {keys['type'].replace('string', 'text')}" for name, keys, _ in synthetic.columns(synthetic.FIELDS)
    )
    table = f"create table raw.wide ({', '.join(columns)})"
    for work, has_increment in (("an increment", True), ("a full gate", False)):
        database = start_postgres(bench.folder)
        database.execute("create schema raw", table)
        project = make_project(bench.folder, database.profile, {}, has_increment)
        load_postgres(bench.folder, database, -rows, 0)
        run_dbt(project, "build", synthetic.NOW)
        load_postgres(bench.folder, database, 0, ROWS_A_DAY)
        before = count_writes(database)
        run_dbt(project, "build")
        written = (f"{now - then:,}" for then, now in zip(before, count_writes(database), strict=True))
        yield f"| {work}, on {rows:,} rows | {' | '.join(written)} |"
