import pytest

from dbt_covenant.analysis.prover import Prover


@pytest.fixture
def chain(shop):
    """Each field is proved by way of another input."""
    shop.write("dbt_project.yml", shop.read("dbt_project.yml") + "vars: {filler: 1}\ndata_tests: {+severity: error}\n")
    shop.write("macros/fill.sql", "{% macro fill() %}2{% endmacro %}")
    shop.write("seeds/codes.csv", "code,label\n")
    shop.sources(orders="{name: id, data_tests: [not_null]}", shops="{name: city}")
    shop.promise("name: city, type: string, required: true", name="shops", **{"from": "source('raw', 'shops')"})
    shop.model(
        "stg",
        "select o.id, s.city, c.label, 3 as a, {{ fill() }} as b, {{ var('filler') }} as c, "
        "{{ env_var('FILL' ~ 'ER', '4') }} as d from raw.orders o, @shops s, @codes c",
    )
    shop.model("orders", "select * from @stg")
    shop.promise(
        "name: city, type: string, required: true", *(f"name: {n}, type: int, required: true" for n in ("id", *"abcd"))
    )
    return shop


def answer(shop, *options):
    return shop.contracts("prove", "orders", "--format", "json", *options).json


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("models/stg.sql", "3 as a", "null as a"),
        ("macros/fill.sql", "%}2", "%}null"),
        ("dbt_project.yml", "filler: 1", "filler: 'null'"),
        ("dbt_project.yml", "severity: error", "severity: warn"),
        ("models/sources.yml", "not_null", "unique"),
        ("contracts/shops.yml", "required: true", "required: false"),
        ("contracts/orders.yml", "type: string", "type: int"),
        ("seeds/codes.csv", "label", "title"),
        ("profiles.yml", "type: duckdb", "type: tsql"),
    ],
)
def test_every_input_reaches_the_answer(chain, path, old, new):
    before = answer(chain)
    chain.write(path, chain.read(path).replace(old, new))
    assert before != answer(chain) == answer(chain, "--no-cache")


@pytest.mark.parametrize(("name", "value"), [("FILLER", "null"), ("LEVEL", "warn")])
def test_the_environment_reaches_the_answer(chain, monkeypatch, name, value):
    level = "severity: \"{{ env_var('LEVEL', 'error') }}\""
    chain.write("dbt_project.yml", chain.read("dbt_project.yml").replace("severity: error", level))
    before = answer(chain)
    monkeypatch.setenv(name, value)
    assert before != answer(chain) == answer(chain, "--no-cache")


def test_an_edit_elsewhere_proves_nothing_again(chain, monkeypatch):
    before = answer(chain)
    chain.model("report", "select id from @orders")
    monkeypatch.delattr(Prover, "prove_contract")
    assert answer(chain) == before
