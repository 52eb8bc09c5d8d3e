import os

import pytest

from dbt_covenant.findings import CannotCheck
from dbt_covenant.project.generated import with_header
from dbt_covenant.project.project import load_project


def contract(name, version="1.0.0"):
    fields = [{"name": "id", "type": "int"}]
    return {"contract": name, "version": version, "owner": {"team": "a"}, "from": "ref('up')", "fields": fields}


def profile(adapter):
    return {"shop": {"target": "dev", "outputs": {"dev": {"type": adapter}, "prod": {"type": "bigquery"}}}}


def test_the_project_is_found_from_a_subfolder_or_the_environment(scratch, tmp_path, monkeypatch):
    monkeypatch.chdir(scratch.write("models/deep/a.sql", "").parent)
    assert load_project(None, None).root == scratch.root
    monkeypatch.chdir(tmp_path)
    assert load_project(None, None).root == tmp_path
    monkeypatch.setenv("DBT_PROJECT_DIR", "shop")
    assert load_project(None, None).root == scratch.root


def test_contracts_are_sorted_by_name_and_major_whatever_their_files(scratch):
    scratch.write("contracts/a.yml", contract("orders", "10.0.0"))
    scratch.write("contracts/deep/b.YAML", contract("orders", "2.0.0"))
    scratch.write("contracts/c.yaml", contract("customers"))
    scratch.write("contracts/README.md", "Not a contract.")
    project = load_project(scratch.root)
    assert [(each.name, each.major) for each in project.contracts] == [("customers", 1), ("orders", 2), ("orders", 10)]
    assert project.findings == []


def test_a_contract_that_cannot_be_opened_is_a_finding(scratch):
    scratch.write("contracts/good.yml", contract("orders"))
    os.mkfifo(scratch.root / "contracts/pipe.yml")
    (scratch.root / "contracts/dangling.yml").symlink_to("nowhere")
    (scratch.root / "contracts/loop.yml").symlink_to("loop.yml")
    project = load_project(scratch.root)
    assert len(project.contracts) == 1
    assert [(finding.rule, finding.place.file) for finding in project.findings] == [
        ("invalid-contract", f"contracts/{name}.yml") for name in ("dangling", "loop", "pipe")
    ]


def test_values_of_dbt_project_may_be_jinja(scratch, monkeypatch):
    monkeypatch.setenv("REGION", "eu")
    scratch.write(
        "dbt_project.yml",
        """
        name: shop
        profile: shop
        model-paths: ["{{ 'dbt/' ~ env_var('REGION') if target.profile_name == 'shop' else 'other' }}", more]
        test-paths: "{{ ['checks'] | as_native }}"
        vars:
          on_sale: "{{ env_var('NOT_SET', 'false') | as_bool }}"
          table: "{{ ref('orders') }}"
          days: 3
          shop: {days: 7}
        """,
    )
    project = load_project(scratch.root)
    assert (project.published_dir, project.tests_dir) == ("dbt/eu/published", "checks/published")
    assert [project.vars[name] for name in ("on_sale", "table", "days")] == [False, "{{ ref('orders') }}", 7]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name: shop\nmodel-paths: [a\n", r"dbt_project.yml:3:1: not valid YAML"),
        ("vars:\n\ta: 1\n", "dbt_project.yml:2:1: .* holds a tab"),
        ("- a list\n", "expected keys and values"),
        ("model-paths: models\n", "must be a list"),
        ("""model-paths: ["{{ env_var('NOT_SET') }}"]""", "NOT_SET is not set"),
        ("""model-paths: ["{{ ''.__class__.__mro__ }}"]""", "unsafe"),
    ],
)
def test_a_broken_dbt_project_names_the_cause(scratch, text, said):
    scratch.write("dbt_project.yml", text)
    with pytest.raises(CannotCheck, match=said):
        _ = load_project(scratch.root).model_paths


def test_the_dialect_comes_from_the_flag_then_the_settings_then_the_profile(scratch, monkeypatch):
    scratch.write("profiles.yml", "{broken")
    assert load_project(scratch.root).dialect == "duckdb"
    scratch.write("profiles.yml", profile("postgres"))
    assert load_project(scratch.root).dialect == "postgres"
    monkeypatch.setenv("DBT_PROFILES_DIR", str(scratch.write("ci/profiles.yml", profile("spark")).parent))
    assert load_project(scratch.root).dialect == "spark"
    monkeypatch.setenv("DBT_TARGET", "prod")
    assert load_project(scratch.root).dialect == "bigquery"
    scratch.write("covenant.yml", {"dialect": "snowflake"})
    assert load_project(scratch.root).dialect == "snowflake"
    assert load_project(scratch.root, "Postgres").dialect == "postgres"


def test_models_are_the_users_own(scratch):
    scratch.write(".dbtignore", "models/old/\n")
    for path in ("models/a.sql", "models/b.py", "seeds/c.csv", "models/old/d.sql", "models/published/mine.sql"):
        scratch.write(path, "")
    scratch.write("models/published/orders_v1.sql", with_header("orders_v1.sql", "select 1\n"))
    scratch.write("snapshots/any.sql", "{% snapshot history %} select 1 {% endsnapshot %}")
    scratch.write("snapshots/more.yml", {"snapshots": [{"name": "later", "relation": "ref('a')"}]})
    scratch.write("models/dim_v1.sql", "")
    scratch.write("models/dim_new.sql", "")
    versions = [{"v": 1}, {"v": 2, "defined_in": "dim_new"}]
    scratch.write("models/dim.yml", {"models": [{"name": "dim", "latest_version": 1, "versions": versions}]})
    models = load_project(scratch.root).graph.nodes.files
    assert set(models) == {"a", "b", "c", "mine", "history", "later", "dim", "dim_v1", "dim_new"}
    assert models["dim"] == "models/dim_v1.sql"


def test_sources_groups_and_refs(scratch):
    scratch.write("models/s.yml", {"sources": [{"name": "raw", "tables": [{"name": "orders"}]}]})
    scratch.write("models/g.yaml", {"groups": [{"name": "finance"}]})
    scratch.write("models/broken.yml", "sources: [name: {")
    scratch.write("models/published/g.yml", with_header("g.yml", "groups: [{name: checkout}]\n"))
    scratch.write("models/a.sql", """{{ ref('b') }} {{ ref( "pkg", "c" ) }} {{ref('d', v=2)}} {# ref('e') #}""")
    scratch.write("models/d.yml", {"models": [{"name": "d", "versions": [{"v": 2}]}]})
    scratch.write("models/d_v2.sql", "select 1")
    project = load_project(scratch.root)
    assert project.graph.nodes.source_names == {("raw", "orders")}
    assert project.graph.nodes.yaml.groups == {"finance"}
    assert project.graph.ref_names() == {"a": {"b", "c", "d"}, "d": set()}
