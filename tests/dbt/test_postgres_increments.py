"""Increments and rollbacks beside readers and other builds, and when they are killed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from loads import FIRST, history, load, promise, published
from orders import stalled
from shop import Shop
from warehouses import ENGINE

pytestmark = [
    pytest.mark.dbt,
    pytest.mark.skipif(ENGINE.name != "postgres", reason="It needs COVENANT_ENGINE=postgres."),
]

# Row 1 is updated, row 5 is held, and row 6 is new.
EDITS = (
    "update raw.loads set status = 'paid', loaded_on = '2026-03-05' where id = 1;"
    "insert into raw.loads values (5, 'lost', 5, '2026-03-05'), (6, 'open', 6, '2026-03-06')"
)
SECOND = [(1, "paid", 1, 5), *FIRST[1:], (6, "open", 6, 6)]
MENDING = "update raw.loads set status = 'paid' where id = 5; insert into raw.loads values (7, 'open', 7, '2026-03-07')"
THIRD = sorted([*SECOND, (5, "paid", 5, 5), (7, "open", 7, 7)])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("loads"))
    load(shop, FIRST)
    promise(shop)
    shop.dbt("build").ok()
    return shop


@pytest.fixture
def shop(built, tmp_path):
    return built.copy_to(tmp_path / "shop")


def test_a_reader_who_polls_sees_only_whole_increments_and_rollbacks(shop):
    seen, finished = [], threading.Event()

    def poll():
        with shop.warehouse.connect() as cursor:
            while not finished.wait(0.002):
                cursor.execute("select count(*), sum(qty) from main_published.loads")
                if [found := cursor.fetchone()] != seen[-1:]:
                    seen.append(found)

    shop.query("insert into raw.loads select id, 'open', 1, '2026-03-05' from generate_series(5, 20000) as id")
    shop.query("update raw.loads set qty = 1, loaded_on = '2026-03-05'")
    with ThreadPoolExecutor() as threads:
        reader = threads.submit(poll)
        try:
            shop.dbt("build").ok()
            shop.query("update raw.loads set qty = 2, loaded_on = '2026-03-06'")
            shop.dbt("build").ok()
            shop.contracts("gate", "rollback", "loads").ok()
        finally:
            finished.wait(0.1)
            finished.set()
    reader.result()
    assert seen == [(4, 10), (20000, 20000), (20000, 40000), (20000, 20000)]


def test_a_kill_before_any_transaction_ends_loses_and_repeats_no_row(shop):
    shop.query(EDITS)
    for node, step in (("candidate", "commit"), ("accepted", "begin"), ("accepted", "commit")):
        with stalled(shop, f"loads_v1__{node}", before=step) as process:
            process.kill()
        assert published(shop) == FIRST
    with stalled(shop, "loads.v1", before="begin") as process:
        process.kill()
    assert published(shop) == SECOND
    shop.query(MENDING)
    shop.dbt("build").ok()
    assert (published(shop), len(history(shop))) == (THIRD, 3)
    assert shop.query("select id, covenant_resolved_in from main_covenant.loads_v1__rejects") == [(5, 3)]


def test_a_build_that_another_overtook_takes_its_batch_anew(shop):
    shop.query(EDITS)
    with stalled(shop, "loads_v1__accepted", before="begin") as slow:
        shop.query(MENDING)
        shop.dbt("build").ok()
    assert (slow.returncode, published(shop)) == (0, THIRD), slow.output
    assert history(shop)[1:] == [("published", 5, 4, 1, 0), ("published", 1, 0, 0, 0)]


def test_a_build_that_was_under_way_does_not_publish_after_a_rollback(shop):
    shop.query(EDITS)
    shop.dbt("build").ok()
    shop.query(MENDING)
    with stalled(shop, "loads_v1__accepted", before="begin") as slow:
        shop.contracts("gate", "rollback", "loads").ok()
    assert (published(shop), "SHUT loads 1.0.0" in slow.output) == (FIRST, True), slow.output
