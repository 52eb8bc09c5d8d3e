"""The settings that decide what a run does to the rows of earlier runs."""

import pytest

from change.repo import PRODUCER, SOURCE

MODEL = "models/stg_payments.sql"


def incremental(**config):
    entry = {"name": "stg_payments", "config": {"materialized": "incremental", "unique_key": "payment_id"} | config}
    return {"models/stg_payments.yml": {"models": [entry]}}


def snapshot(**config):
    config = {"unique_key": "id", "strategy": "check", "check_cols": ["method", "gross"]} | config
    history = f"{{% snapshot history %}}{{{{ config({config}) }}}} select * from {SOURCE} {{% endsnapshot %}}"
    return {"snapshots/history.sql": history, MODEL: PRODUCER.replace(SOURCE, "{{ ref('history') }}")}


@pytest.mark.parametrize(
    ("build", "config", "expected"),
    [
        (incremental, {"incremental_strategy": "append"}, "rows-changed?"),
        (incremental, {"incremental_strategy": "delete+insert"}, ""),
        (incremental, {"incremental_predicates": ["paid_at > current_date - 7"]}, "rows-changed?"),
        (incremental, {"merge_exclude_columns": ["amount"]}, "rows-changed?"),
        (incremental, {"partition_by": "paid_at"}, ""),
        (snapshot, {"check_cols": ["method"]}, "rows-changed?"),
        (snapshot, {"check_cols": ["gross", "method"]}, ""),
        (snapshot, {"hard_deletes": "new_record"}, "rows-changed?"),
        (snapshot, {"tags": ["daily"]}, ""),
    ],
)
def test_an_edit_to_a_setting(repo, build, config, expected):
    assert repo.edit(build()).commit("01-02").edit(build(**config)).verdict("02-01") == expected


@pytest.mark.parametrize(
    ("checked", "expected"), [("all", "rows-changed?"), (["city"], "rows-changed?"), (["memo"], "")]
)
def test_a_checked_column_decides_the_rows_of_a_snapshot(repo, checked, expected):
    before, after = (
        {
            path: text.replace("select *", f"select id, method, gross, paid_at, memo, {city}")
            for path, text in snapshot(check_cols=checked).items()
        }
        for city in ("city", "lower(city) as city")
    )
    assert repo.edit(before).commit("01-02").edit(after).verdict("02-01") == expected
