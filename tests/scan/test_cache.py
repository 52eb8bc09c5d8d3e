"""The cache saves work, and changes no answer."""

import sqlite3

import pytest

from dbt_covenant.sql import analyse
from dbt_covenant.sql.binding import statements
from scan.shop import FIELDS, MAPPING, ORDERS


@pytest.fixture
def cached(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("COVENANT_CACHE_DIR", str(tmp_path / "cache"))
    shop.write("macros/m.sql", "{% macro kept() %}'{{ env_var('KEPT', 'open') }}'{% endmacro %}")
    shop.write("models/a.sql", f"select status from {ORDERS} where status <> {{{{ kept() }}}}")
    shop.write("models/b.sql", f"select {MAPPING} from {{{{ ref('a') }}}}")
    assert shop.found() == ["unbranched-enum status held"]
    return shop


def test_only_what_an_edit_changes_is_analysed_again(cached, monkeypatch):
    texts, real = [], analyse.analyse
    monkeypatch.setattr(analyse, "analyse", lambda text, *others: texts.append(text) or real(text, *others))
    cached.scan()
    assert texts == []
    cached.write("models/a.sql", "-- the same\n" + cached.read("models/a.sql"))
    cached.scan()
    assert len(texts) == 1


def test_a_plan_is_made_again_only_when_its_text_or_the_columns_that_it_sees_change(cached, monkeypatch):
    texts, real = [], statements.bind_text
    monkeypatch.setattr(statements, "bind_text", lambda text, *others: texts.append(text) or real(text, *others))
    cached.contract(fields=[FIELDS[0], {**FIELDS[1], "enum": ["open", "paid", "lost"]}, FIELDS[2]])
    assert (cached.found(), texts) == (["unbranched-enum status lost"], [])
    cached.contract(fields=FIELDS[:2])
    assert (cached.found(), len(texts)) == (["unbranched-enum status held"], 1)


@pytest.mark.parametrize(
    "edit",
    [
        lambda shop, _: shop.write("models/a.sql", f"select status from {ORDERS} where status = 'paid'"),
        lambda shop, _: shop.write("macros/m.sql", "{% macro kept() %}'held'{% endmacro %}"),
        lambda shop, _: shop.contract(fields=[{**FIELDS[1], "enum": ["open", "paid"]}]),
        lambda shop, _: (shop.root / "models/a.sql").unlink(),
        lambda _, monkeypatch: monkeypatch.setenv("KEPT", "held"),
    ],
)
def test_an_edit_upstream_reaches_the_answer(cached, monkeypatch, edit):
    edit(cached, monkeypatch)
    assert cached.found() == ([] if (cached.root / "models/a.sql").exists() else ["unchecked-consumer"])


@pytest.mark.parametrize("damage", ["garbage", "cut", "rows", "folder"])
def test_a_damaged_cache_changes_no_answer(cached, tmp_path, damage):
    before, (file,) = cached.scan(), (tmp_path / "cache").iterdir()
    if damage == "rows":
        with sqlite3.connect(file) as database:
            rows = database.execute("select replace(hex(data), hex('held'), hex('oops')), rowid from results")
            database.executemany(
                "update results set data = ? where rowid = ?", [(bytes.fromhex(a), b) for a, b in rows]
            )
    elif damage == "folder":
        file.unlink()
        file.mkdir()
    else:
        file.write_bytes(b"garbage" * 999 if damage == "garbage" else file.read_bytes()[:5000])
    assert cached.scan() == cached.scan() == before


def test_a_scan_writes_nothing_into_the_project(cached):
    before = cached.snapshot()
    assert cached.scan("--no-cache") == cached.scan()
    assert cached.snapshot() == before
