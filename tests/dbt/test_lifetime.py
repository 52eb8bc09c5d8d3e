"""One gated contract through good and bad batches and changes of its fields. Each test starts where the last ended."""

import datetime as dt

import pytest
from orders import BAD, BETTER, FIELDS, GATE, GOOD, REJECTED, load, promise, published, rejects
from shop import Shop

pytestmark = pytest.mark.dbt


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("lifetime"))


def test_a_bad_first_batch_publishes_nothing(shop):
    promise(shop)
    load(shop, [BAD[2], *((id, "paid", 0) for id in range(10, 30))])
    run = shop.dbt("build")
    assert (run.statuses["report"], shop.tables_in("main_published")) == ("skipped", [])
    assert "no batch has been accepted yet. The offending rows are in main_covenant.orders_v1__rejects." in run.output


def test_a_good_batch_passes_under_warn_error_and_is_not_measured_against_a_refused_one(shop):
    load(shop, GOOD)
    assert shop.dbt("build", "--warn-error").ok().verdicts["orders_v1_volume"]["outcome"] == "not_checked"
    assert (published(shop), rejects(shop), shop.tables_in("main_covenant")) == (GOOD, REJECTED, GATE)


def test_run_refuses_a_bad_batch_and_full_refresh_keeps_the_log_and_each_reject_once(shop):
    load(shop, [*BAD[1:], (4, "gone", 40)])
    history = shop.log()
    run = shop.dbt("run", "--full-refresh")
    assert (run.code, run.statuses["report"], run.verdicts["orders_v1_gate"]["outcome"]) == (1, "skipped", "failed")
    assert (published(shop), rejects(shop)) == (GOOD, [*REJECTED, ("enum", 4, "gone")])
    assert shop.log()[: len(history)] == history


def test_a_new_field_and_a_wider_type_reach_the_rejects(shop):
    promise(shop, FIELDS | {"size": {"type": "bigint"}, "note": {"type": "string"}})
    load(shop, [(*GOOD[0], None), (*BAD[2], None), (5, "gone", 2**40, "new")])
    assert (shop.dbt("build").code, published(shop)) == (1, GOOD)
    assert rejects(shop, "id, size, note") == [(3, 30, None), (4, 40, None), (5, 2**40, "new")]


def test_empty_keeps_the_rows_of_readers(shop):
    kept = rejects(shop)
    run = shop.dbt("build", "--empty", "--full-refresh", "--warn-error").ok()
    assert "(--empty reads no rows)" in run.output
    assert (published(shop), rejects(shop)) == ([(*row, None) for row in GOOD], kept)


def test_the_new_fields_reach_readers_and_an_empty_run_is_no_yardstick(shop):
    rows = [(id, status, 2**40, "new") for id, status, _ in BETTER]
    load(shop, rows)
    assert shop.dbt("build").ok().verdicts["orders_v1_volume"]["seen"] == "3 rows, median 2, allowed 1 to 3"
    assert published(shop) == rows


def test_a_field_can_go_and_another_change_its_type_and_the_rejects_keep_both(shop):
    promise(shop, FIELDS | {"size": {"type": "string"}})
    load(shop, [(1, "paid", "S"), (2, "paid", "XL")])
    shop.dbt("build").ok()
    assert published(shop) == [(1, "paid", "S"), (2, "paid", "XL")]
    assert rejects(shop, "size, size__before_12, note")[-1] == (None, 2**40, "new")


def test_the_report_reads_the_log(shop):
    run = shop.contracts("report", "--since", str(dt.date.today() - dt.timedelta(2)), "--format", "json").ok()
    assert {(each["rule"], each["refused"]) for each in run.json["violations"]} == {("enum", True)}
    assert sum(each["runs"] for each in run.json["violations"]) == 3
