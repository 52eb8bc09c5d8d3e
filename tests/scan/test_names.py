"""A dataset is found by every name that it really has, and SQL that misses it is not passed over."""

import subprocess
import sys

import pytest

MODEL = "select 1 as id, 'x' as secret"
FOR_ENV = "{% macro generate_schema_name(custom, node) %}{{ generate_schema_name_for_env(custom, node) }}{% endmacro %}"
PREFIX = "{% macro generate_alias_name(custom, node) %}t_{{ default__generate_alias_name(custom, node) }}{% endmacro %}"
VERSIONS = {
    "models/trips.sql": None,
    "models/trips_v1.sql": MODEL,
    "models/newest.sql": MODEL,
    "models/v.yml": "models: [{name: trips, versions: [{v: 1}, {v: 2, defined_in: newest}]}]",
}
SOURCE = {"models/s.yml": "sources: [{name: app, schema: landing, tables: [{name: trips, identifier: TRIP_LOG}]}]"}
VIEW = {"models/trips.sql": None, "models/stg.sql": MODEL}


def configured(arguments):
    return {"models/trips.sql": f"{{{{ config({arguments}) }}}} {MODEL}"}


def project(models):
    return {"dbt_project.yml": f"{{name: shop, profile: shop, models: {{shop: {models}}}}}"}


def write(scratch, files, **keys):
    outputs = {"dev": {"type": "duckdb", "path": "a.duckdb"}, "prod": {"type": "duckdb", "path": "a.duckdb"}}
    outputs["prod"]["schema"] = "live"
    scratch.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    contract = {"contract": "trips", "version": "1.0.0", "owner": {"team": "rides"}, "from": "ref('trips')"}
    scratch.write("contracts/trips.yml", contract | {"fields": [{"name": "id", "type": "int"}]} | keys)
    for path, text in ({"models/trips.sql": MODEL} | files).items():
        if text is not None:
            scratch.write(path, text)


def findings(scratch):
    return scratch.contracts("scan", "--no-dbt", "--format", "json").json["findings"]


@pytest.mark.parametrize(
    ("files", "keys", "found", "missed"),
    [
        ({}, {}, "main.trips live.trips trips", "raw.trips"),
        (configured("alias='rides'"), {}, "main.rides db.live.RIDES rides", "raw.rides"),
        (configured("alias='r_' ~ target.name"), {}, "main.r_dev live.r_prod", "main.r_ci"),
        ({"models/t.yml": "models: [{name: trips, config: {alias: rides}}]"}, {}, "live.rides", "raw.rides"),
        (project("{trips: {+alias: rides}}"), {}, "live.rides", "raw.rides"),
        (project("{+schema: marts}"), {}, "marts.trips live_marts.trips dbt_ann_marts.trips", "datamarts.trips"),
        (configured("schema='marts'") | {"macros/m.sql": FOR_ENV}, {}, "marts.trips main.trips", "live.trips"),
        ({"macros/m.sql": PREFIX}, {}, "live.t_trips", "raw.t_trips"),
        (
            {"macros/m.sql": "{% macro inner() %}{{ config(alias='rides') }}{% endmacro %}"
             "{% macro mart() %}{{ inner() }}{% endmacro %}", "models/trips.sql": "{{ mart() }}" + MODEL},
            {}, "live.rides", "raw.rides",
        ),
        (VERSIONS, {"from": "ref('trips', v=2)"}, "{{ref('trips')}} live.trips_v2", "{{ref('trips',v=1)}} trips_v1"),
        (VERSIONS, {}, "{{ref('trips',v=2)}} {{ref('shop','trips')}} live.trips_v2", "{{ref('trips',v=1)}}"),
        (SOURCE, {"from": "source('app', 'trips')", "publish": "in_place"}, "landing.trip_log", "app.trip_log"),
        ({"models/trips.sql": None, "seeds/trips.csv": "id,secret"} | project("{}"), {}, "live.trips", "raw.trips"),
        (VIEW | {"macros/m.sql": FOR_ENV}, {"from": "ref('stg')"}, "published.trips main.trips_v1", "live.trips"),
        (VIEW | {"macros/m.sql": PREFIX}, {"from": "ref('stg')"}, "live_published.t_trips", "live.t_trips"),
        (
            {"models/s.yml": "sources: [{name: own, schema: live, tables: [{name: trips}]},"
             " {name: far, database: lake, schema: live, tables: [{name: trips}]}]"},
            {}, "{{source('own','trips')}}", "{{source('far','trips')}}",
        ),
        (
            configured("alias='rides'") | {"models/other.sql": "{{ config(alias='trips') }}" + MODEL},
            {}, "main.rides", "main.trips",
        ),
    ],
)  # fmt: skip
def test_a_dataset_is_found_by_its_real_names_and_no_others(scratch, files, keys, found, missed):
    write(scratch, files, **keys)
    names = {f"consumers/{index}.sql": name for index, name in enumerate([*found.split(), *missed.split()])}
    for path, name in names.items():
        scratch.write(path, f"select secret from {name}")
    reported = {names[each["file"]] for each in findings(scratch) if each["rule"] == "undeclared-column"}
    assert reported == set(found.split())


def test_fields_are_followed_through_a_model_that_is_read_by_its_alias(scratch):
    fields = [{"name": "id", "type": "int", "enum": [1, 2]}]
    write(scratch, {"models/m.sql": "{{ config(alias='report') }} select id from {{ ref('trips') }}"}, fields=fields)
    scratch.write("consumers/a.sql", "select 1 from live.report where id = 3")
    assert "unknown-enum-value" in {each["rule"] for each in findings(scratch)}


def test_either_spelling_of_a_versioned_upstream_is_a_bypass(scratch):
    write(scratch, VERSIONS, model="journeys", **{"from": "ref('trips', v=2)"})
    scratch.write("models/a.sql", "select id from {{ ref('trips') }}")
    scratch.write("models/b.sql", "select id from {{ ref('trips', v=1) }}")
    assert [(each["rule"], each["file"]) for each in findings(scratch)] == [("bypass", "models/a.sql")]


@pytest.mark.parametrize(("enabled", "rules"), [("false", []), ("true", ["undeclared-column"])])
def test_a_disabled_version_is_not_scanned(scratch, enabled, rules):
    versions = f"models: [{{name: m, versions: [{{v: 1, config: {{enabled: {enabled}}}}}, {{v: 2}}]}}]"
    models = {f"models/m_v{n}.sql": f"select {name} from {{{{ ref('trips') }}}}" for n, name in ((1, "old"), (2, "id"))}
    write(scratch, models | {"models/m.yml": versions}, consumers=[{"name": "bi", "sql": ["models/m_*"]}])
    assert [each["rule"] for each in findings(scratch)] == rules


@pytest.mark.parametrize(
    ("queries", "entry", "severity", "says"),
    [
        (["select 1 from rates"], {}, "warning", "remove the entry"),
        (["select id from gold.trips"], {}, "warning", "set `schema: gold` in contracts/trips.yml"),
        (["select id, secret from gold.trips"], {}, "warning", "`secret`"),
        (["select secret from gold.trips", "select secret from {{ source('core', 'trips') }}"], {}, "error", "core"),
        (["select id from {{ source('core', 'trips') }}"], {}, "warning", "declare that source"),
        (["select secret from {{ source('core', 'trips') }}"], {}, "error", "source('core', 'trips')"),
        (["select secret from {{ ref('core', 'trips') }}"], {}, "error", "ref('core', 'trips')"),
        (["select 1 from rates", "select id from live.trips"], {}, None, ""),
        (["select count(*) from live.trips"], {}, None, ""),
        (["select count(*) from live.report"], {}, None, ""),
        (["select 1 from rates"], {"reads": []}, None, ""),
        (["select from from"], {}, None, ""),
    ],
)
def test_a_consumer_whose_sql_misses_its_contract_is_reported(scratch, queries, entry, severity, says):
    files = {f"bi/{index}.sql": sql for index, sql in enumerate(queries)}
    files["models/report.sql"] = "select id from {{ ref('trips') }}"
    write(scratch, files, consumers=[{"name": "bi", "sql": ["bi"], **entry}])
    found = [each for each in findings(scratch) if each["rule"] == "unchecked-consumer"]
    assert [each["severity"] for each in found] == ([severity] if severity else [])
    assert all(says in each["message"] + each["help"] for each in found)
    assert ("may read anything" in scratch.contracts("impact", "trips.id").stdout) == bool(severity)


def test_a_near_miss_gets_a_note_whose_advice_works(scratch):
    files = {
        "models/trips.sql": "select id from landing.trips",
        "models/s.yml": "sources: [{name: app, tables: [{name: trips}]}]",
        "consumers/a.sql": "select id from app.trips",
        "consumers/b.sql": "select id\nfrom gold.trips",
    }
    write(scratch, files)
    output = scratch.contracts("scan", "--no-dbt").ok().stdout
    assert [line for line in output.splitlines() if "not taken" in line] == [
        "In consumers/b.sql:2, gold.trips is not taken for trips, which is built as main.trips and live.trips. "
        "If it is the same table, set `schema: gold` in contracts/trips.yml."
    ]
    write(scratch, files, schema="gold")
    assert [each["file"] for each in findings(scratch)] == ["consumers/b.sql"]


@pytest.mark.parametrize(
    ("files", "is_ambiguous"),
    [
        ({}, False),
        ({"models/trips.sql": "select * from {{ ref('stg') }}", "models/stg.sql": MODEL}, False),
        ({"models/trips.sql": None, "seeds/trips.csv": "id,secret"}, False),
        ({"models/trips.sql": "select 1 as id, 2 as gate"}, True),
        ({"models/trips.sql": "select * from raw.log"}, True),
    ],
)
def test_a_name_that_the_model_lacks_is_not_ambiguous(scratch, files, is_ambiguous):
    write(scratch, files | {"consumers/a.sql": "select gate, t.id from live.trips t, raw.stops"})
    assert ("ambiguous-column" in {each["rule"] for each in findings(scratch)}) == is_ambiguous


def test_real_names_need_no_jinja_without_naming_macros(scratch):
    write(scratch, {"models/trips.sql": "{{ config(alias='rides') }} {% if x %} {{ f() }} {% endif %} select 1"})
    code = """if True:
        import sys
        from dbt_covenant.project.project import load_project
        print(load_project().graph.resolve(("live", "rides"))[1], "jinja2" in sys.modules)
        """
    done = subprocess.run([sys.executable, "-c", code], cwd=scratch.root, capture_output=True, text=True)
    assert done.stdout == "trips False\n", done.stderr
