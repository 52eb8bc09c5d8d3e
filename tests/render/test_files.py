"""What is rendered, and for which contracts."""

import pytest
import yaml

from dbt_covenant.project.project import load_project
from dbt_covenant.render.files import publications, render

ID = {"id": {"type": "int"}}


def write(scratch, name, fields=ID, file=None, **keys):
    contract = {"contract": name, "version": 1, "owner": "sales", "from": f"ref('stg_{name}')", "fields": fields}
    scratch.write(f"contracts/{file or name}.yml", contract | keys)


def loaded(scratch, dialect=None):
    project = load_project(scratch.root, dialect)
    assert project.findings == []
    return project


def checks(scratch):
    [publication], findings = publications(loaded(scratch))
    assert findings == []
    return {check.name: check for check in publication.checks}


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ({}, ["_a.yml", "a__current.sql", "a_v1.sql"]),
        ({"publish": "gated"}, ["_a.yml", "a__current.sql", "a_v1.sql", "a_v1__accepted.sql", "a_v1__candidate.sql"]),
        ({"from": "ref('a')"}, ["_contract_a_v1.yml", "a_v1.md", "a_v1_types.sql"]),
        ({"status": "draft"}, []),
        ({"status": "retired"}, []),
        ({"kind": "event", "from": None}, ["_contract_a_v1.yml"]),
    ],
)
def test_the_files_of_each_mode(scratch, keys, names):
    write(scratch, "a", **keys)
    files, _ = render(loaded(scratch))
    assert sorted(path.split("/")[-1] for path in files if "/a/" in path) == names


def test_a_candidate_takes_the_bare_name_only_when_it_is_alone(scratch):
    write(scratch, "a", file="new", version=2, status="candidate")
    for status, major in (("active", 1), ("retired", 2)):
        write(scratch, "a", status=status)
        files, _ = render(loaded(scratch))
        assert yaml.safe_load(files["models/published/a/_a.yml"])["models"][0]["latest_version"] == major
        assert f"ref('a', v={major})" in files["models/published/a/a__current.sql"]


def test_a_new_major_does_not_take_the_bare_name_from_one_in_place(scratch):
    write(scratch, "a", publish="in_place")
    write(scratch, "a", file="new", version=2, status="candidate")
    assert "a__current" not in str(render(loaded(scratch))[0])


def test_members_inherit_severity_unless_they_state_it(scratch):
    inner = {"severity": "error", "members": [{"min": 0}]}
    field = {
        "type": "struct<a int, b array<int>>",
        "severity": "warn",
        "members": {"a": {"required": True}, "b": inner},
    }
    write(scratch, "a", {"x": field}, grain="x")
    assert {name: check.severity for name, check in checks(scratch).items()} == {
        "a_v1_x_required": "error",
        "a_v1_x_a_required": "warning",
        "a_v1_x_b_item_range": "error",
        "a_v1_grain": "error",
    }


def test_every_test_has_a_name_of_its_own_that_fits_a_file(scratch):
    names = ["a b", "a-b", "a_b", "名", "前", "x" * 250, "x" * 251]
    write(scratch, "a", {name: {"type": "int", "required": True} for name in names})
    assert len(checks(scratch)) == len(names)
    assert max(map(len, checks(scratch))) < 140


@pytest.mark.parametrize(
    ("value", "builtin"), [("paid", ("accepted_values", {"values": ["paid"]})), ("won't", None), ("var(x)", None)]
)
def test_accepted_values_is_used_only_where_it_is_safe(scratch, value, builtin):
    write(scratch, "a", {"x": {"type": "string", "enum": [value]}})
    assert checks(scratch)["a_v1_x_enum"].builtin == builtin


def test_a_reference_that_would_close_a_cycle_is_tested_later_and_said(scratch):
    write(scratch, "a", {"id": {"type": "int", "references": "b.id"}}, publish="gated")
    write(scratch, "b")
    [a, _], findings = publications(loaded(scratch))
    assert (a.waits_for, findings) == (["ref('b', v=1)"], [])

    scratch.write("models/stg_b.sql", "select * from {{ ref('a') }}")
    [a, _], [finding] = publications(loaded(scratch))
    assert (a.waits_for, [check.rule for check in a.later], finding.rule) == ([], ["references"], "not-enforced")


def test_only_a_consumer_outside_dbt_is_an_exposure(scratch):
    consumers = {"inside": {"sql": "models/x/*.sql"}, "outside": {"sql": "consumers/*.sql"}, "unseen": {"team": "t"}}
    write(scratch, "a", consumers=consumers)
    exposures = yaml.safe_load(render(loaded(scratch))[0]["models/published/_exposures.yml"])["exposures"]
    assert [exposure["label"] for exposure in exposures] == ["outside", "unseen"]


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        (None, "no file matches"),
        ("select 1 from scratch.a", "does not read it"),
        ("with a as (select 1) select * from a", "does not read it"),
        ("select 1 from {{ ref('other') }}", "does not read it"),
        ("delete from published.a", "is not a single query"),
        ("select 1 from a; select 2 from a", "is not a single query"),
        ("select (1 from a", "does not parse"),
    ],
)
def test_an_expectation_that_cannot_be_run_is_refused(scratch, sql, fault):
    write(scratch, "a", consumers={"finance": {"expects": "expects/*.sql"}})
    if sql:
        scratch.write("expects/one.sql", sql)
    [finding] = render(loaded(scratch))[1]
    assert fault in finding.message
