"""Several contracts in one project: majors, references, vars and dbt's other commands."""

import pytest
from shop import Shop

from dbt_covenant.render.docs.markdown import text

pytestmark = pytest.mark.dbt

AWKWARD = """{{ 1 + 1 }} {% endraw %} {# it's "a" \\ '); drop table x; --"""
ID = {"id": {"type": "int"}}
NOW = {"contracts_now": "2026-03-09T14:00:00+01:00"}
CHILDREN = ("view", "gated", "in_place")


def load(shop, days, customer):
    visits = f"select date '{days}' as day, {customer} as customer, unnest([null, 1]) as score"
    shop.load(customers="select 1 as id, 'Ann' as name", **dict.fromkeys(CHILDREN, visits))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("project"))
    shop.write("models/groups.yml", {"groups": [{"name": "checkout", "owner": {"name": "Ours"}}]})
    shop.contract("customers", ID, "v1", status="retired")
    shop.contract("customers", ID, "v2", version="2.0.0", status="deprecated", sunset="2020-01-01", publish="gated")
    named = {"name": {"type": "string", "required": True, "description": AWKWARD, "default": AWKWARD}}
    awkward = {"description": AWKWARD, "owner": {"team": AWKWARD, "contact": AWKWARD}, "consumers": [{"name": AWKWARD}]}
    shop.contract("customers", ID | named, "v10", version="10.0.0", status="candidate", **awkward)
    shop.contract("people", ID, table="customers", publish="in_place", **awkward)
    shop.write("models/contacts.sql", "select * from {{ ref('customers') }}")
    for mode in CHILDREN:
        fields = {
            "day": {"type": "date"},
            "customer": {"type": "int", "references": "customers.id"},
            "score": {"type": "int", "max_null_rate": "50%"},
        }
        measures = {"freshness": {"field": "day", "max_age": "2d"}, "volume": {"field": "day", "min": 1}}
        shop.contract(mode, fields, publish=mode, model=f"visits_{mode}", **measures)
    shop.write("models/funnel.sql", "select * from {{ ref('visits_view') }}")
    load(shop, "2026-03-08", customer=1)
    shop.generate()
    shop.compiled = shop.dbt("compile", vars=NOW)
    shop.after_compile = shop.tables_in("main")
    shop.build = shop.dbt("build", "--warn-error", vars=NOW)
    return shop


@pytest.fixture
def stale(first, tmp_path):
    """The next batch is a month old, and names a customer that does not exist."""
    shop = first.copy_to(tmp_path / "shop")
    load(shop, "2026-02-01", customer=7)
    return shop


def outcomes(run, contract):
    return {row["rule"]: row["outcome"] for row in run.verdicts.values() if row["contract"] == contract}


def test_compile_needs_no_tables_and_writes_none(first):
    first.compiled.ok()
    assert first.after_compile == []


def test_good_data_passes_without_a_warning(first):
    assert {row["outcome"] for row in first.build.ok().verdicts.values()} == {"passed"}
    assert {str(row["checked_at"]) for row in first.build.verdicts.values()} == {"2026-03-09 13:00:00"}


def test_the_bare_name_and_ref_stay_on_the_oldest_living_major(first):
    assert first.query("select * from main_published.customers") == first.query("from main.contacts") == [(1,)]
    assert first.query("select * from main_published.customers_v10") == [(1, "Ann")]
    assert first.build.statuses["customers_v10_name_required"] == "pass"
    assert "customers_v1" not in first.tables_in("main_published")


def test_docs_hold_the_users_words_and_groups(stale):
    stale.dbt("docs", "generate", vars=NOW).ok()
    manifest = stale.manifest()
    model = manifest["nodes"]["model.shop.customers.v10"]
    assert model["description"].startswith(text(AWKWARD))
    assert model["columns"]["name"]["description"].strip().startswith(AWKWARD)
    assert manifest["docs"]["doc.shop.contract_people_v1"]["block_contents"]
    assert model["config"]["meta"]["owner"] == stale.build.verdicts["people_v1_types"]["owner"] == AWKWARD
    assert stale.build.verdicts["customers_v10_name_required"]["contact"] == AWKWARD
    assert AWKWARD in [exposure["label"] for exposure in manifest["exposures"].values()]
    assert manifest["groups"]["group.shop.checkout"]["owner"]["name"] == "Ours"
    assert len(stale.log()) == len(stale.build.verdicts)


def test_test_alone_reports_and_stores_failures(stale):
    run = stale.dbt("test", "--store-failures", vars=NOW)
    for mode in CHILDREN:
        assert run.verdicts[f"visits_{mode}_v1_customer_references"]["seen"] == "2 rows: '7' (2 rows)"
        assert stale.query(f"select count(*) from main_dbt_test__audit.visits_{mode}_v1_customer_references") == [(2,)]
    assert stale.query("from main_dbt_test__audit.visits_view_v1_volume") == [
        ("0 rows on 2026-03-08, allowed at least 1",)
    ]


def test_a_sample_is_not_checked_for_what_it_cannot_show(stale):
    run = stale.dbt("build", vars=NOW | {"contracts_data": "sample"}).ok()
    for mode in CHILDREN:
        unchecked = {rule for rule, outcome in outcomes(run, mode).items() if outcome == "not_checked"}
        assert unchecked == {"freshness", "volume", "null_rate", "references"}
    assert "(the data is a sample)" in run.output


def test_accept_admits_only_what_it_names_and_says_what_matched_nothing(stale):
    accept = {"gated": ["volume", "freshness", "drift"], "view": "volume", "veiw": ["freshness"]}
    run = stale.dbt("build", vars=NOW | {"contracts_accept": accept})
    assert [outcomes(run, mode)["volume"] for mode in CHILDREN] == ["accepted", "accepted", "failed"]
    assert [outcomes(run, mode)["freshness"] for mode in CHILDREN] == ["failed", "accepted", "failed"]
    assert run.output.count("admits nothing") == 2
    assert "for gated: [drift], because it has no such rule." in run.output
    assert "for veiw: [freshness], because no built contract has that name. There are: customers, gated," in run.output

    assert (outcomes(run, "gated")["gate"], run.statuses["funnel"]) == ("failed", "skipped")
    assert stale.query("select distinct customer from main_published.visits_gated") == [(1,)]
    assert stale.query("select distinct covenant_rule from main_covenant.visits_gated_v1__rejects") == [("references",)]


@pytest.mark.parametrize(
    ("vars", "message"),
    [
        ({"contracts_now": "yesterday"}, "must be ISO 8601"),
        ({"contracts_data": "sampled"}, "is 'full' or 'sample', not 'sampled'"),
        ({"contracts_accept": {"view": ["enum"]}}, "'enum' cannot be accepted"),
    ],
)
def test_a_mistyped_var_stops_dbt_before_it_builds(stale, vars, message):
    run = stale.dbt("build", vars=vars)
    assert (run.code, run.results, run.output.count(message)) == (2, {}, 1)
