"""Writes a dbt project of any size: each contract has a staging model, and the mix of promises that people write."""

import argparse
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from measure import cost

STATUSES = ["pending", "paid", "refunded", "cancelled"]

# The stem of a field's name, its promises, and a value that keeps them. The first two give the grain and the days.
KINDS: list[tuple[str, dict[str, Any], str]] = [
    ("id", {"type": "bigint", "required": True}, "1"),
    ("seen_at", {"type": "timestamp", "timezone": "UTC", "not_future": True}, "timestamp '2026-01-01 00:00:00'"),
    ("status", {"type": "string", "required": True, "enum": STATUSES}, "'paid'"),
    ("total", {"type": "bigint", "unit": "cents", "min": 0, "max": 500000, "meaning": "Tax included."}, "1200"),
    ("code", {"type": "string", "pattern": "^[A-Z0-9]+$", "max_null_rate": "95%"}, "'A1'"),
    ("note", {"type": "string", "description": "What the agent typed."}, "'fragile'"),
    ("flag", {"type": "boolean"}, "true"),
    ("score", {"type": "decimal(12,2)"}, "0.5"),
]
# Varied values that keep the promises of `KINDS`, from the row number i and the field's number n.
VALUES = {
    "id": "i",
    "seen_at": "timestamp '2026-01-01' + to_seconds(hash(i, {n}) % (200 * 86400))",
    "status": f"{STATUSES}[1 + cast(hash(i, {{n}}) % 4 as int)]",
    "total": "cast(hash(i, {n}) % 500000 as bigint)",
    "code": "case when hash(i, {n}) % 3 > 0 then 'A' || hash(i, {n}) % 9999 end",
    "note": "'left with neighbour ' || hash(i, {n}) % 100",
    "flag": "hash(i, {n}) % 2 = 0",
    "score": "cast(hash(i, {n}) % 100000 / 100 as decimal(12,2))",
}
# When the last of those 200 days has just ended.
NOW = "2026-07-20T00:00:00Z"
FIELDS = 30
# The number of models in a chain behind a contract.
CHAIN = 20
MODES = ["view", "gated", "in_place"]


def columns(count: int) -> list[tuple[str, dict[str, Any], str]]:
    kinds = [KINDS[number % len(KINDS)] for number in range(count)]
    return [(f"{stem}_{number}", promises, value) for number, (stem, promises, value) in enumerate(kinds)]


def rows(count: int) -> str:
    """A query for DuckDB."""
    names = [name for name, _, _ in columns(FIELDS)]
    values = ", ".join(f"{VALUES[name.rpartition('_')[0]].format(n=n)} as {name}" for n, name in enumerate(names))
    return f"select {values} from range({count}) as t (i)"


def in_duckdb(folder: Path, database: str, statement: str) -> None:
    """In a process of its own, since a child's peak memory starts at its parent's."""
    script = "import duckdb, sys; duckdb.connect(sys.argv[1]).sql(sys.argv[2])"
    cost(folder, "-c", script, database, f"set enable_progress_bar = false; {statement}", program=Path(sys.executable))


def contract(name: str, upstream: str, mode: str, team: str, fields: int) -> dict[str, Any]:
    return {
        "contract": name,
        "version": "1.0.0",
        "owner": {"team": team, "contact": f"#{team}"},
        "from": f"ref('{upstream}')",
        "publish": mode,
        "grain": ["id_0"],
        "fields": [{"name": column, **promises} for column, promises, _ in columns(fields)],
        "freshness": {"field": "seen_at_1", "max_age": "2h"},
        "volume": {"field": "seen_at_1", "within": "40%"},
        "consumers": [{"name": "marts", "sql": ["models/marts"]}],
    }


def upstream_name(number: int) -> str:
    return f"dataset_{number}" if MODES[number % len(MODES)] == "in_place" else f"stg_dataset_{number}"


def project_files(contracts: int, fields: int) -> Iterable[tuple[str, str]]:
    yield "dbt_project.yml", "name: synthetic\nprofile: synthetic\nflags: {send_anonymous_usage_stats: false}\n"
    yield "profiles.yml", "synthetic: {target: dev, outputs: {dev: {type: duckdb, path: synthetic.duckdb}}}\n"
    yield "covenant.yml", "dialect: duckdb\n"
    select = "select\n" + ",\n".join(f"    {value} as {column}" for column, _, value in columns(fields)) + "\n"
    for number in range(contracts):
        name, mode = f"dataset_{number}", MODES[number % len(MODES)]
        upstream = upstream_name(number)
        yield f"models/staging/{upstream}.sql", select
        document = contract(name, upstream, mode, f"team_{number % 5}", fields)
        yield f"contracts/{name}.yml", yaml.dump(document, Dumper=PlainDumper, sort_keys=False)


def consumer_files(models: int, contracts: int) -> Iterable[tuple[str, str]]:
    """Chains of four: a join of two datasets, a mapping, a pivot in a Jinja loop, and a summary through a macro."""
    yield "macros/units.sql", "{% macro in_units(cents) %}round({{ cents }} / 100.0, 2){% endmacro %}\n"
    arms = "".join(f"        when '{status}' then '{status[:3]}'\n" for status in STATUSES)
    for number in range(models):
        first, second = (f"{{{{ ref('dataset_{(number // 4 + n) % contracts}') }}}}" for n in (0, 7))
        parent = f"{{{{ ref('model_{number - 1}') }}}}"
        texts = (
            f"with a as (select * from {first}),\n\nb as (select * from {second})\n\n"
            "select\n    a.id_0 as id,\n    a.seen_at_1 as seen_at,\n    a.status_2 as status,\n"
            f"    a.total_3 + coalesce(b.total_11, 0) as total,\n    b.code_4 as code,\n    {number} as batch\n"
            "from a\nleft join b on a.id_0 = b.id_8\nwhere a.flag_6 and a.score_7 > 0\n",
            f"{{{{ config(materialized='table') }}}}\n\nselect\n    *,\n    case status\n{arms}    end as stage,\n"
            f"    row_number() over (partition by id order by seen_at desc) as recency\nfrom {parent}\n",
            f"select\n    code,\n    {{% for status in {STATUSES} %}}\n"
            "    sum(case when status = '{{ status }}' then total else 0 end) as {{ status }},\n"
            f"    {{% endfor %}}\n    count(*) as n\nfrom {parent}\nwhere recency = 1\ngroup by code\n",
            f"select code, {{{{ in_units('paid - refunded') }}}} as net, n\nfrom {parent}\nwhere n > 10\n",
        )
        yield f"models/marts/model_{number}.sql", texts[number % 4]


def chain_files(chains: int, length: int = CHAIN) -> Iterable[tuple[str, str]]:
    """For each of the first contracts, a chain of models from two tested sources to its upstream model."""
    names = [name for name, _, _ in columns(FIELDS)]
    described = [{"name": name, "data_type": promises["type"]} for name, promises, _ in columns(FIELDS)]
    described[0]["data_tests"] = ["unique", "not_null"]
    described[2]["data_tests"] = ["not_null", {"accepted_values": {"arguments": {"values": STATUSES}}}]
    rates = {"name": "rates", "columns": [{"name": "code", "data_tests": ["unique"]}, {"name": "rate"}]}
    listed = ",\n".join(f"    a.{name}" for name in names)
    for number in range(chains):
        tables = [{"name": "events", "columns": described}, rates]
        sources = {"sources": [{"name": f"raw_{number}", "tables": tables}]}
        yield f"models/chains/raw_{number}.yml", yaml.dump(sources, Dumper=PlainDumper, sort_keys=False)
        parent, lookup = (f"{{{{ source('raw_{number}', '{table}') }}}}" for table in ("events", "rates"))
        for step in range(length):
            texts = (
                f"select\n{listed}\nfrom {parent} as a\nwhere a.score_7 >= {step}\n",
                f"with a as (select * from {parent})\n\nselect a.*, coalesce(r.rate, 1) as rate\n"
                f"from a\nleft join {lookup} as r on a.code_4 = r.code\n",
                f"select *, row_number() over (partition by id_0 order by seen_at_1 desc) as recency\nfrom {parent}\n",
                f"select *, {{{{ in_units('total_3') }}}} * rate as amount\nfrom {parent}\nwhere recency = 1\n",
            )
            is_last = step == length - 1
            name = upstream_name(number) if is_last else f"chain_{number}_{step}"
            yield f"models/{'staging' if is_last else 'chains'}/{name}.sql", texts[step % 4]
            parent = f"{{{{ ref('{name}') }}}}"


class PlainDumper(yaml.SafeDumper):
    """Repeats a shared list as a person would, where an alias would spare the reader some work."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def write(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    for path, text in files:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def set_up(project: Path) -> None:
    """The copy stands in for `dbt deps`."""
    cost(project, "init")
    cost(project, "generate")
    shutil.copytree(project / "vendor/covenant", project / "dbt_packages/covenant")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write; it must not exist")
    parser.add_argument("--contracts", type=int, default=50)
    parser.add_argument("--fields", type=int, default=FIELDS)
    parser.add_argument("--models", type=int, default=4, help="consumer models; they need 12 fields")
    parser.add_argument("--chains", type=int, default=0, help=f"contracts with {CHAIN} models behind them")
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists")
    if options.contracts < 1 or options.fields < 2:
        parser.error("a project needs at least 1 contract and 2 fields")
    if not 0 <= options.chains <= options.contracts or (options.chains and options.fields > FIELDS):
        parser.error(f"each chain needs a contract of at most {FIELDS} fields")
    write(options.folder, project_files(options.contracts, options.fields))
    write(options.folder, consumer_files(options.models, options.contracts))
    write(options.folder, chain_files(options.chains))


if __name__ == "__main__":
    main()
