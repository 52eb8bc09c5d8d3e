"""`validate` gives the verdicts of `dbt build` on the cases of the dbt tests, in each format."""

import duckdb
import pytest
import test_cases as cases
import yaml
from shop import Shop

pytestmark = pytest.mark.dbt

CASES = {name: case for name, case in cases.CASES.items() if "expects" not in case}
ENDINGS = ("csv", "json", "parquet")


def fits(name, which, ending):
    """In CSV an empty string is NULL, and a row of NULLs is a blank line."""
    rows = cases.batch(CASES[name], which)
    return ending != "csv" or not any("" in row.values() or all(v is None for v in row.values()) for row in rows)


def runs(which, formats):
    turns = [(name, ENDINGS[(n + step) % 3]) for n, name in enumerate(CASES) for step in formats]
    return list(dict.fromkeys((name, ending if fits(name, which, ending) else "json") for name, ending in turns))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("parity"))
    for name, case in CASES.items():
        fields = yaml.safe_load(yaml.safe_dump(case["fields"], sort_keys=False).replace("$self", f"t_{name}"))
        shop.contract(f"t_{name}", fields, publish="in_place", **case.get("contract", {}))
    shop.load(**{f"t_{name}": cases.as_query(case, "bad") for name, case in CASES.items()})
    shop.generate()
    shop.built = shop.dbt("build", vars=cases.CLOCK)
    assert shop.built.verdicts, shop.built.output[-3000:]
    with duckdb.connect() as shop.database:
        shop.database.execute("set timezone = 'UTC'")
        yield shop


def validate(shop, name, which, ending):
    nested = [key for key, field in CASES[name]["fields"].items() if "<" in field["type"] and ending == "csv"]
    replaced = f" replace ({', '.join(f'to_json({key}) as {key}' for key in nested)})" if nested else ""
    rows = f"select *{replaced} from ({cases.as_query(CASES[name], which)})"
    shop.database.execute(f"copy ({rows}) to '{shop.root}/rows.{ending}' {'(array true)' if ending == 'json' else ''}")
    now = cases.CLOCK["contracts_now"]
    run = shop.contracts("validate", f"contracts/t_{name}.yml", f"rows.{ending}", "--now", now, "--format", "json")
    assert run.code < 2, run.output
    return run


def outcome(check):
    return "warned" if (check["outcome"], check["severity"]) == ("failed", "warning") else check["outcome"]


@pytest.mark.parametrize(("name", "ending"), runs("bad", (0, 1)))
def test_a_bad_batch_gets_the_verdicts_of_dbt(shop, name, ending):
    run = validate(shop, name, "bad", ending)
    logged = [row for row in shop.built.verdicts.values() if row["contract"] == f"t_{name}" and row["rule"] != "types"]
    checks = run.json["checks"]
    assert sorted((check["rule"], check["field"] or "", outcome(check)) for check in checks) == sorted(
        (row["rule"], row["field"] or "", row["outcome"]) for row in logged
    )
    assert run.code == any(row["outcome"] == "failed" for row in logged)
    # A measure is told in the same words, and a rule on rows counts the same rows. For a key dbt counts the surplus.
    assert {check["seen"] for check in checks if check["seen"]} <= {row["seen"] for row in logged}
    counts = {
        (each["rule"], each["rows"]) for each in checks if each["rows"] and each["rule"] not in ("grain", "unique")
    }
    assert counts <= {(row["rule"], row["observed"]) for row in logged}
    assert not [text for text in ["SECRET", *CASES[name].get("hidden", [])] if text in run.output]


@pytest.mark.parametrize(("name", "ending"), runs("good", (2,)))
def test_the_near_misses_that_dbt_passes_pass(shop, name, ending):
    report = validate(shop, name, "good", ending).json
    assert report["findings"] == []
    unchecked = [check["rule"] for check in report["checks"] if check["outcome"] != "passed"]
    assert unchecked == cases.listed(CASES[name].get("unchecked", []))
