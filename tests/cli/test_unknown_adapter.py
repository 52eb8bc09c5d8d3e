"""A project whose dbt adapter has no record."""

import pytest

from dbt_covenant.infer import warehouse
from dbt_covenant.infer.profile import ColumnProfile, Profile

ADVICE = "Set `dialect` in covenant.yml to the one whose SQL exasol accepts: bigquery, databricks, duckdb,"


def use_adapter(shop, adapter):
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": {"type": adapter}}}})


def severities(findings):
    return [(finding["rule"], finding["severity"]) for finding in findings]


@pytest.fixture
def exasol(shop):
    use_adapter(shop, "exasol")
    shop.contracts("init").ok()
    return shop


def test_generate_refuses_it_by_name_and_writes_nothing(exasol):
    before, run = exasol.snapshot(), exasol.contracts("generate")
    assert (run.code, exasol.snapshot()) == (1, before)
    assert "dbt files cannot be generated for exasol" in run.stdout
    assert "Assumed" not in run.stdout
    [finding] = exasol.findings("generate")
    assert (finding["rule"], finding["help"][: len(ADVICE)]) == ("unsupported-feature", ADVICE)


def test_a_dialect_lifts_the_refusal(exasol):
    exasol.contracts("generate", "--dialect", "bigquery").ok()
    assert "int64" in exasol.read("models/published/orders/orders_v1.sql")
    exasol.write("covenant.yml", "dialect: postgres\n")
    assert exasol.findings("generate") == exasol.findings("generate", "--check") == []


@pytest.mark.parametrize("command", [("check",), ("generate", "--check")])
def test_checking_gives_the_refusal_and_not_each_missing_file(exasol, command):
    found = [each for each in severities(exasol.findings(*command)) if each[0] != "no-base"]
    assert found == [("unsupported-feature", "error")]


def test_files_from_an_earlier_version_only_warn_until_they_are_stale(exasol):
    exasol.contracts("generate", "--dialect", "duckdb").ok()
    exasol.contracts("check").ok()
    assert severities(exasol.findings("generate", "--check")) == [("unsupported-feature", "warning")]
    exasol.write("contracts/orders.yml", exasol.read("contracts/orders.yml").replace("true", "false"))
    assert severities(exasol.findings("generate", "--check")) == [("unsupported-feature", "error")]


def test_contracts_that_build_nothing_need_no_dialect(exasol):
    exasol.write("contracts/orders.yml", exasol.read("contracts/orders.yml") + "status: draft\n")
    assert exasol.findings("generate") == []


def test_init_asks_for_a_dialect_and_guesses_none(shop):
    use_adapter(shop, "exasol")
    assert ADVICE in shop.contracts("init").ok().stdout
    assert "duckdb" not in shop.read("covenant.yml")


def test_infer_drafts_and_says_how_it_read_the_types(exasol, monkeypatch):
    # The adapter is not installed, so its answer is given.
    column = ColumnProfile(name="id", type="bigint", is_time=False, is_key=True)
    monkeypatch.setattr(warehouse, "profile_tables", lambda *arguments: [Profile(rows=0, columns=[column])])
    assert ADVICE in exasol.install().contracts("infer", "stg_orders").ok().stdout
    assert "# Check the types: Covenant does not know exasol" in exasol.read("contracts/stg_orders.yml")


def test_an_adapter_that_stands_for_a_dialect_is_not_refused(shop):
    use_adapter(shop, "alloydb")
    shop.contracts("init").ok()
    (shop.root / "covenant.yml").unlink()
    assert shop.findings("generate") == []


@pytest.mark.parametrize("adapter", [None, "{{ env_var('AN_UNSET_ADAPTER') }}"])
def test_without_a_profile_that_names_an_adapter_duckdb_is_assumed(shop, adapter, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    if adapter:
        use_adapter(shop, adapter)
    else:
        (shop.root / "profiles.yml").unlink()
    shop.contracts("init").ok()
    assert "Assumed the dialect duckdb" in shop.contracts("generate").ok().stdout
