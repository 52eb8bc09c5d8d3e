"""What is generated, or refused, under a project's own settings and naming macros."""

import sys

import pytest
import yaml

from dbt_covenant.project.project import load_project
from dbt_covenant.render.files import publications, render

ID = {"id": {"type": "int", "required": True}}
BEFORE_VERSIONS = "{{ custom or node.name }}"


def write(scratch, name="a", fields=ID, file=None, config="", **keys):
    contract = {"contract": name, "version": 1, "owner": "sales", "from": f"ref('stg_{name}')", "fields": fields}
    scratch.write(f"contracts/{file or name}.yml", contract | keys)
    scratch.write(f"models/stg_{name}.sql", f"{{{{ config({config}) }}}} select 1 as id")


def configure(scratch, **sections):
    scratch.write("dbt_project.yml", yaml.safe_load(scratch.read("dbt_project.yml")) | sections)


def name_with(scratch, part, body):
    scratch.write(f"macros/{part}.sql", f"{{% macro generate_{part}_name(custom, node) %}}{body}{{% endmacro %}}")


def rendered(scratch):
    project = load_project(scratch.root)
    assert project.findings == []
    return render(project)


def configs(scratch, name="a"):
    files, findings = rendered(scratch)
    assert findings == []
    models = yaml.safe_load(files[f"models/published/{name}/_{name}.yml"])["models"]
    return {model["name"]: model.get("versions", [model])[0]["config"] for model in models}


def faults(scratch):
    return [(finding.rule, finding.severity, finding.message) for finding in rendered(scratch)[1]]


@pytest.mark.parametrize(
    ("section", "is_builtin"),
    [
        ({"data_tests": {"+limit": 0}}, False),
        ({"tests": {"shop": {"published": {"a": {"+where": "id > 5"}}}}}, False),
        ({"data_tests": {"shop": {"staging": {"+error_if": ">5"}}}}, True),
        ({"data_tests": {"+severity": "warn", "+store_failures": True}}, True),
    ],
)
def test_dbts_own_tests_are_used_only_where_no_setting_changes_their_verdict(scratch, section, is_builtin):
    write(scratch)
    configure(scratch, **section)
    text = rendered(scratch)[0]["models/published/a/_a.yml"]
    assert ("- not_null:" in text, "- covenant.each_row:" in text) == (is_builtin, not is_builtin)


@pytest.mark.parametrize("opening", ["test not_null", "macro test_unique", "macro default__test_not_null"])
def test_a_projects_own_version_of_a_builtin_test_is_not_used(scratch, opening):
    write(scratch)
    scratch.write("macros/own.sql", f"{{% {opening}(model) %}}select 1{{% end{opening.split()[0]} %}}")
    assert "- not_null:" not in rendered(scratch)[0]["models/published/a/_a.yml"]


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ({"data_tests": {"+enabled": False}}, [("inherited-setting", "warning")]),
        ({"data_tests": {"+enabled": False, "shop": {"published": {"+enabled": True}}}}, []),
        ({"models": {"shop": {"published": {"+enabled": False}}}}, [("project-conflict", "error")]),
        ({"models": {"shop": {"published": {"+enabled": "{{ var('on', false) }}"}}}}, [("project-conflict", "error")]),
        ({"models": {"+enabled": "{{ var('on', false) }}"}}, []),
        ({"models": {"+post-hook": "delete from {{ this }} where id < 0"}}, [("inherited-setting", "warning")]),
        ({"models": {"+post-hook": "insert into audit values ('{{ this }}')"}}, []),
    ],
)
def test_a_setting_that_cannot_be_left_to_work_is_said_once(scratch, section, expected):
    write(scratch)
    write(scratch, "b", publish="in_place")
    configure(scratch, **section)
    findings = rendered(scratch)[1]
    assert [(finding.rule, finding.severity) for finding in findings] == expected
    for finding in findings:
        assert "+" in scratch.read(finding.place.file).splitlines()[finding.place.line - 1]


@pytest.mark.parametrize(
    ("body", "alias"),
    [
        (BEFORE_VERSIONS, "a_v1"),
        ("dev_{{ custom or node.name }}", "a_v1"),
        ("{{ custom or node.name }}{{ '_v' ~ node.version if node.version }}", None),
    ],
)
def test_a_version_gets_an_alias_only_if_the_macro_would_drop_its_number(scratch, body, alias):
    write(scratch)
    name_with(scratch, "alias", body)
    assert configs(scratch)["a"].get("alias") == alias


@pytest.mark.parametrize(
    ("body", "name"),
    [(BEFORE_VERSIONS, "a_v1"), ("{{ custom or 't_' ~ node.name ~ '_v' ~ node.version }}", "t_a_v1")],
)
def test_consumers_find_a_version_under_the_name_that_generate_leaves_it(scratch, body, name):
    write(scratch)
    name_with(scratch, "alias", body)
    assert configs(scratch)["a"].get("alias") == (name if name == "a_v1" else None)
    graph = load_project(scratch.root).graph
    assert graph.published.by_key[graph.resolve(("main_published", name))].name == "a"


def test_a_computed_alias_can_take_the_name_of_a_view(scratch):
    write(scratch, config="alias='A' | lower ~ '_v1', schema='published'")
    assert "and so is models/stg_a.sql" in faults(scratch)[0][2]


def test_a_macro_that_ignores_aliases_is_said_and_refused_once_names_collide(scratch):
    write(scratch)
    name_with(scratch, "alias", "{{ node.name }}")
    [(_, severity, message)] = faults(scratch)
    assert (severity, "builds a_v1 as a," in message) == ("warning", True)
    write(scratch, file="next", version=2)
    assert faults(scratch) == [
        ("project-conflict", "error", "a_v2 would be built as main_published.a on the target dev, and so is a_v1")
    ]


def test_a_name_that_a_model_has_by_its_alias_is_refused_only_in_the_same_schema(scratch):
    write(scratch, config="alias='a'")
    assert faults(scratch) == []
    name_with(scratch, "schema", "{{ target.schema }}")
    assert faults(scratch) == [
        ("project-conflict", "error", "a would be built as main.a on the target dev, and so is models/stg_a.sql")
    ]


def test_a_view_may_not_replace_the_source_that_it_reads(scratch):
    write(scratch, **{"from": "source('raw', 'a')"})
    scratch.write("models/sources.yml", {"sources": [{"name": "raw", "schema": "main", "tables": [{"name": "a"}]}]})
    assert faults(scratch) == []
    name_with(scratch, "schema", "{{ target.schema }}")
    assert "and so is the source raw.a" in faults(scratch)[0][2]


def test_a_macro_that_refuses_the_schema_is_quoted(scratch):
    refusal = "{{ exceptions.raise_compiler_error('use marts') if custom and custom != 'marts' }}"
    name_with(scratch, "schema", refusal + "{{ custom or target.schema }}")
    write(scratch)
    message = "the project's naming macro refuses a_v1: use marts (in the macro `generate_schema_name`)"
    assert faults(scratch) == [("project-conflict", "error", message)]
    write(scratch, schema="marts")
    assert faults(scratch) == []


@pytest.mark.parametrize(
    ("config", "fault"), [("access='private'", "private and in no group"), ("enabled=false", "is disabled")]
)
@pytest.mark.parametrize("mode", ["view", "in_place"])
def test_a_model_that_nothing_may_read_is_refused(scratch, config, fault, mode):
    write(scratch, config=config, publish=mode)
    [(rule, severity, message)] = faults(scratch)
    assert (rule, severity, fault in message) == ("project-conflict", "error", True)


@pytest.mark.parametrize(("group", "count"), [("finance", 0), ("risk", 1)])
def test_a_reference_cannot_join_the_private_models_of_two_groups(scratch, group, count):
    write(scratch, fields={"id": {"type": "int", "references": "b.id"}}, config="access='private', group='finance'")
    write(scratch, "b", config=f"access='private', group='{group}'", publish="in_place")
    assert len(faults(scratch)) == count


@pytest.mark.parametrize(("access", "count"), [("public", 0), ("protected", 1)])
def test_a_package_that_restricts_access_offers_only_its_public_models(scratch, access, count):
    write(scratch, **{"from": "ref('billing', 'fees')"})
    scratch.write("dbt_packages/billing/dbt_project.yml", {"name": "billing", "restrict-access": True})
    scratch.write("dbt_packages/billing/models/fees.sql", f"{{{{ config(access='{access}') }}}} select 1 as id")
    assert len(faults(scratch)) == count


@pytest.mark.parametrize(("switch", "is_exposed"), [("var('on', true)", False), ("true", True)])
def test_no_exposure_depends_on_a_model_that_a_var_can_switch_off(scratch, switch, is_exposed):
    write(scratch, config=f"enabled={switch}", publish="in_place", consumers={"bi": {"team": "t"}})
    files, _ = rendered(scratch)
    for path in ("a/_contract_a_v1.yml", "_exposures.yml"):
        assert bool(yaml.safe_load(files[f"models/published/{path}"])["exposures"][0].get("depends_on")) == is_exposed


def test_event_time_follows_its_field_through_contracts(scratch):
    write(scratch, fields={"seen_at": {"type": "timestamp", "from": "AT_TS"}}, config="event_time='at_ts'")
    write(scratch, "b", {"order": {"type": "timestamp", "from": "seen_at"}}, publish="gated", **{"from": "ref('a')"})
    write(scratch, "c", config="event_time='at_ts'")
    assert [config["event_time"] for config in configs(scratch).values()] == ["seen_at", "seen_at"]
    assert [config.get("event_time") for config in configs(scratch, "b").values()] == ['"order"', '"order"', None, None]
    assert "event_time" not in configs(scratch, "c")["c"]


@pytest.mark.parametrize(
    ("call", "is_late"),
    [("the_a()", True), ("pick('a')", True), ("ref(var('table', 'a'))", True), ("pick('stg_a')", False)],
)
def test_a_cycle_is_seen_through_macros_and_computed_names(scratch, call, is_late):
    write(scratch, fields={"id": {"type": "int", "references": "b.id"}})
    write(scratch, "b")
    macros = "{% macro the_a() %}{{ ref('a') }}{% endmacro %}{% macro pick(name) %}{{ ref(name) }}{% endmacro %}"
    scratch.write("macros/own.sql", macros)
    scratch.write("models/stg_b.sql", f"select * from {{{{ {call} }}}}")
    [a, _], _ = publications(load_project(scratch.root))
    assert (bool(a.later), bool(a.waits_for)) == (is_late, not is_late)


@pytest.mark.parametrize(
    ("name", "physical", "config"),
    [("x", "STG_A", ""), ("STG_A", None, ""), ("x", "db.marts.TBL", "alias='tbl'"), ("stg_a", "tbl", "")],
)
def test_an_odcs_object_finds_its_model(scratch, name, physical, config):
    write(scratch, config=config)
    table = {"name": name, "physicalName": physical, "properties": [{"name": "id", "logicalType": "integer"}]}
    header = {"apiVersion": "v3.1.0", "kind": "DataContract", "version": "1.0.0", "team": {"name": "sales"}}
    scratch.write("contracts/a.yml", header | {"schema": [table]})
    [contract] = load_project(scratch.root).contracts
    assert (str(contract.from_), contract.publish) == ("ref('stg_a')", "in_place")


def test_an_odcs_object_without_a_model_is_refused(scratch):
    table = {"name": "nowhere", "properties": [{"name": "id", "logicalType": "integer"}]}
    header = {"apiVersion": "v3.1.0", "kind": "DataContract", "version": "1.0.0", "team": {"name": "sales"}}
    scratch.write("contracts/a.yml", header | {"schema": [table]})
    run = scratch.contracts("generate")
    assert (run.code, "Nothing was written" in run.output, "ref('nowhere')" in run.output) == (1, True, True)


@pytest.mark.parametrize(("call", "count"), [("ref('a', v=2)", 1), ("newest()", 1), ("ref('a', v=1)", 0)])
def test_a_model_may_read_an_older_major_but_not_the_view_that_is_built_from_it(scratch, call, count):
    write(scratch)
    write(scratch, file="next", version=2, **{"from": "ref('later')"})
    scratch.write("macros/own.sql", "{% macro newest() %}{{ ref('a', v=2) }}{% endmacro %}")
    scratch.write("models/later.sql", f"select * from {{{{ {call} }}}}")
    assert ["dbt allows no cycle" in message for _, _, message in faults(scratch)] == [True] * count


def test_jinja_is_not_loaded_for_settings_that_do_not_need_it(scratch):
    write(scratch)
    scratch.write("models/stg_a.sql", "{{ config(materialized='table') }} select {{ dbt.current_timestamp() }} as id")
    name_with(scratch, "schema", "{{ custom }}")
    configure(scratch, models={"+contract": {"enforced": True}}, data_tests={"+error_if": ">5"})
    code = "from dbt_covenant.project.project import load_project; from dbt_covenant.render.files import render"
    code += "; import sys; render(load_project()); print('jinja2' in sys.modules)"
    assert scratch.run(sys.executable, "-c", code).ok().stdout == "False\n"
