"""The gate writes only the rows whose fingerprints differ, so two rows that share one would lose an update."""

import duckdb
import pytest

from dbt_covenant.validate.package import Package


@pytest.mark.parametrize(
    ("type", "first", "second"),
    [
        ("decimal(18,0)", "0", "-1"),
        ("decimal(19,0)", "0", "-1"),
        ("decimal(38,2)", "0.05", "-0.06"),
        ("integer[][]", "[[1], [2]]", "[[1, 2]]"),
    ],
)
def test_different_values_have_different_fingerprints(type, first, second):
    fingerprint = Package(None, {}).fingerprint({"id": "integer", "amount": type})
    rows = f"(values (1, cast({first} as {type})), (1, cast({second} as {type}))) as given (id, amount)"
    assert duckdb.connect().execute(f"select count(distinct {fingerprint}) from {rows}").fetchone() == (2,)
