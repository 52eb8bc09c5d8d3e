"""The page for on-call engineers, run as it is written. `status`, `prune` and `report` are tried on what it leaves."""

import datetime as dt
import json
import re
import shlex
import shutil

import click
import pytest
import yaml

from dbt_covenant.report import webhook
from scratch import Scratch

pytestmark = pytest.mark.dbt

PAGE = "docs/on-call.md"


def set_clock(monkeypatch, day):
    """The project takes `contracts_now` from the environment, because each new --vars makes dbt parse it all again."""
    monkeypatch.setenv("NOW", f"{dt.date(2026, 3, 1) + dt.timedelta(day - 1)}T06:00Z")


def is_shown(shown, printed):
    """Whether the lines are among those printed, in their order. dbt starts each message with the time."""
    lines = iter(re.sub(r"^\d\d:\d\d:\d\d  ", "", line).rstrip() for line in click.unstyle(printed).splitlines())
    return all(line in lines for line in shown.splitlines() if line != "...")


@pytest.fixture(scope="module")
def walked(module_scratch, repository, blocks):
    """The project after the page, and each command's run with what readers then saw. Each `sql` block starts a day."""
    shop, steps, day = module_scratch.install(), [], 0
    shop.write("contracts/orders.yml", blocks(PAGE, "yaml")[0])
    shop.write("models/sources.yml", {"sources": [{"name": "raw", "tables": [{"name": "orders"}]}]})
    shop.query("create schema raw; create table raw.orders (id int, status text, cents int, loaded_at timestamp)")
    project = yaml.safe_load(shop.read("dbt_project.yml"))
    shop.write("dbt_project.yml", project | {"vars": {"contracts_now": "{{ env_var('NOW') }}"}})
    shop.contracts("generate").ok()
    for language, block in re.findall(r"^```(sql|console)\n(.*?)^```", repository.read(PAGE), re.M | re.S):
        if language == "sql":
            shop.query(block)
            day += 1
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            program, *arguments = shlex.split(command)
            with pytest.MonkeyPatch.context() as monkeypatch:
                set_clock(monkeypatch, day)
                run = (shop.dbt if program == "dbt" else shop.contracts)(*arguments)
            steps.append((command, shown, run, dict(shop.query("select id, cents from main_published.orders"))))
    return shop, steps


@pytest.fixture
def shop(walked, tmp_path):
    shutil.copytree(walked[0].root, tmp_path / "shop")
    return Scratch(tmp_path / "shop", dbt=False)


def test_the_commands_print_what_the_page_shows(walked):
    for command, shown, run, _ in walked[1]:
        if command.startswith("contracts gate"):
            assert run.stdout == shown
        assert is_shown(shown, run.stdout), run.output
        assert run.code == (1 if "REFUSED orders" in shown else 0), run.output


def test_readers_see_what_the_page_says(walked):
    first, held = {1: 500, 2: 700}, {1: 500, 2: 700, 3: 300, 5: 100}
    seen = [rows for command, _, _, rows in walked[1] if command.startswith(("dbt", "contracts gate rollback"))]
    assert seen == [first, first, held, held | {2: 70000, 4: 900}, held, held, held | {4: 900}]


def test_a_shut_gate_and_held_rows_are_reported_and_posted_once(shop, monkeypatch):
    posts = []
    set_clock(monkeypatch, 6)
    monkeypatch.setenv("COVENANT_WEBHOOK", "http://127.0.0.1/unused")
    monkeypatch.setattr(webhook, "post", lambda address, text: posts.append(text))
    shop.contracts("gate", "rollback").ok()
    notify = ("report", "--today", "2026-03-06", "--notify")
    report = shop.contracts(*notify, "--format", "json", "--html", "report.html").ok().json
    assert [
        (each["rule"], each["day"][-1], each["refused"], each["held"], each["rows_held"])
        for each in report["violations"]
    ] == [
        ("quarantine", "3", False, True, 1),
        ("enum", "3", False, True, 0),
        ("quarantine", "2", True, False, 0),
        ("enum", "2", True, False, 0),
    ]
    assert report["producers"][0]["refused_batches"] == 1
    assert [each["day"] for each in report["shut_gates"]] == ["2026-03-06"]
    again = shop.contracts(*notify).ok().stdout
    [post] = posts
    assert post.startswith("checkout (#checkout): 1 shut gate and 4 new violations of your data contracts")
    for text in (post, again, shop.read("report.html")):
        assert "SHUT orders 1.0.0: the gate has been shut since the rollback at 2026-03-06 06:00:00 UTC" in text
        assert "1 row held" in text

    twice = shop.contracts("gate", "rollback")
    assert twice.code == 1
    assert "only one batch can be taken back" in twice.stdout
    shop.contracts("gate", "resume").ok()
    assert "SHUT" not in shop.contracts("report", "--today", "2026-03-06").ok().stdout


def test_prune_keeps_what_is_still_needed_and_a_rollback_then_loses_no_row(shop, monkeypatch):
    set_clock(monkeypatch, 20)
    contract = yaml.safe_load(shop.read("contracts/orders.yml"))
    shop.write("contracts/orders.yml", contract | {"volume": {"within": "50%", "trailing": 2}})
    shop.query("""
        insert into covenant_results by name
        select distinct format_version, invocation_id, logged_at, checked_at, contract, contract_version,
            'orders_v1_volume' as check_name, 'volume' as rule, 'passed' as outcome, 4 as observed
        from covenant_results where check_name = 'orders_v1_grain' and checked_at < '2026-03-04';
        insert into covenant_results (format_version, checked_at, contract, check_name)
        values (1, '2026-03-01', 'other', 'other_v1_grain'), (2, '2026-03-01', 'orders', 'later_format');
        create table covenant_notified as select 'orders_v1_status_enum/2026-03-02/failed' as violation
        union all select 'orders_v1_quarantine/2026-03-' || unnest(['02', '03']) || '/warned';
        insert into main_covenant.orders_v1__rejects (id, covenant_rejected_at) values (9, '2020-01-01')
    """)
    before = shop.query("select count(*) from covenant_results")[0][0]
    pruned = shop.contracts("gate", "prune", "orders", "--older-than", "1d", "--format", "json").ok().json
    kept = shop.query(
        "select check_name, day(checked_at) from covenant_results where rule is distinct from 'gate' order by all"
    )
    # The band compares with two builds, and never with the refused one of the 2nd. One violation was not posted.
    assert kept == [
        ("later_format", 1),
        ("orders_v1_status_enum", 3),
        ("orders_v1_volume", 1),
        ("orders_v1_volume", 3),
        ("other_v1_grain", 1),
    ]
    deleted = {table["kind"]: table["rows"] for table in pruned["tables"]}
    assert deleted == {
        "rejects": 2,
        "history": 6,
        "log": before - shop.query("select count(*) from covenant_results")[0][0],
    }
    assert shop.query("select id from main_covenant.orders_v1__rejects") == [(9,)]

    # Order 4 is behind the mark, and its reject is gone.
    shop.contracts("gate", "rollback").ok()
    assert (4,) not in shop.query("select id from main_published.orders")
    shop.contracts("gate", "resume").ok()
    shop.dbt("run").ok()
    assert shop.query("select count(*) from main_published.orders") == [(5,)]


def test_gates_that_are_old_cloned_or_never_built(shop, monkeypatch):
    set_clock(monkeypatch, 200)
    contract = yaml.safe_load(shop.read("contracts/orders.yml"))
    for name in ("cloned", "fresh", "old"):
        shop.write(f"contracts/{name}.yml", contract | {"contract": name})
    contract["fields"][-1]["classification"] = "personal"
    shop.write("contracts/orders.yml", contract)
    shop.contracts("generate").ok()
    shop.query("""
        use main_covenant;
        create table old_v1__accepted as from orders_v1__accepted;
        create table old_v1__rejects as
        select * exclude (covenant_resolved_at, covenant_resolved_in, covenant_held_in) from orders_v1__rejects;
        create view cloned_v1__accepted as from orders_v1__accepted;
        create view cloned_v1__rejects as
        from old_v1__rejects cross join (select timestamp '2020-01-01' as covenant_resolved_at)
    """)
    tables = "select schema_name, table_name, estimated_size from duckdb_tables() order by all"
    before = shop.query(tables)
    cloned, fresh, old, orders = shop.contracts("gate", "status", "--format", "json").ok().json["gates"]
    assert "is a view" in cloned["obstacle"]
    assert (fresh["is_built"], fresh["open_rejects"]) == (False, [])
    assert (old["is_built"], old["last_batch"], old["way_back"]) == (True, None, None)
    assert [(each["rule"], each["rows"]) for each in old["open_rejects"]] == [("enum", 2)]
    assert orders["mark"] is None
    assert "2026-03-04 05:00" not in json.dumps(orders)

    planned = shop.contracts("gate", "prune", "--dry-run").ok().stdout
    assert "Left alone: main_covenant.cloned_v1__rejects is a view" in planned
    assert "old_v1" not in planned
    assert shop.query(tables) == before
    assert shop.query("select count(*) from main_covenant.orders_v1__rejects") == [(2,)]
    refused = shop.contracts("gate", "rollback", "cloned")
    assert refused.code == 1
    assert "nothing was changed, because main_covenant.cloned_v1__accepted is a view" in refused.stdout
