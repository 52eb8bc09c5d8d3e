"""The model graph says what `dbt parse` says."""

import json

import pytest

from dbt_covenant.project.project import load_project
from project.configured import write_configured

pytestmark = pytest.mark.dbt

KEYS = "materialized alias schema database access group event_time unique_key incremental_strategy full_refresh"


@pytest.fixture(scope="module")
def manifest(module_scratch):
    write_configured(module_scratch).dbt("parse", "--target", "prod").ok()
    return json.loads(module_scratch.read("target/manifest.json"))


@pytest.fixture(scope="module")
def graph(manifest, module_scratch):
    return load_project(module_scratch.root).graph


@pytest.fixture(scope="module")
def pairs(graph, manifest):
    """Each enabled node, with what the manifest has for it."""
    theirs = manifest["nodes"] | manifest["sources"]
    theirs = {name: node for name, node in theirs.items() if node["resource_type"] != "test"}
    ours = {unique_id(node): node for node in all_nodes(graph) if graph.config(node, "prod").enabled}
    assert ours.keys() == theirs.keys()
    assert len(ours) == 13
    return [(ours[name], theirs[name]) for name in ours]


def all_nodes(graph):
    return [*graph.nodes.models, *graph.nodes.seeds, *graph.nodes.snapshots, *graph.nodes.sources]


def unique_id(node):
    parts = (node.kind, "shop", node.source_name, node.name, node.version and f"v{node.version}")
    return ".".join(filter(None, parts))


def test_disabled_nodes(graph, manifest):
    disabled = [node for nodes in manifest["disabled"].values() for node in nodes if node["resource_type"] != "test"]
    ours = [(node.name, node.path) for node in all_nodes(graph) if graph.is_disabled(node)]
    assert sorted(ours) == sorted((node["name"], node["original_file_path"]) for node in disabled)


def test_configs(graph, pairs):
    for node, theirs in pairs:
        config, expected = graph.config(node, "prod"), theirs["config"]
        assert (config.unknown, config.fault) == (set(), ""), node
        assert [*node.fqn] == theirs["fqn"]
        assert {key: config.get(key) for key in KEYS.split()} == {key: expected.get(key) for key in KEYS.split()}, node
        assert set(config.get("tags")) == set(expected["tags"]), node
        assert (config.get("meta"), config.get("grants", {})) == (expected["meta"], expected.get("grants", {})), node
        assert config.get("post-hook", []) == [hook["sql"] for hook in expected.get("post-hook", [])], node
        assert config.is_contract_enforced == expected.get("contract", {}).get("enforced", False), node


def test_relations(graph, pairs):
    for node, theirs in pairs:
        relation = graph.relations(node).get("prod")
        assert (relation and ".".join(f'"{part}"' for part in relation)) == theirs["relation_name"], node


def test_inputs(graph, pairs):
    for node, theirs in pairs:
        assert {*map(unique_id, graph.inputs(node))} == set(theirs.get("depends_on", {}).get("nodes", ())), node


def test_columns_and_constraints(graph, pairs):
    def kinds(constraints):
        return [constraint["type"] for constraint in constraints]

    for node, theirs in pairs:
        properties = graph.properties(node)
        assert properties.description == theirs["description"]
        assert kinds(properties.constraints) == kinds(theirs.get("constraints", ()))
        assert [(each.name, each.data_type, kinds(each.constraints)) for each in properties.columns] == [
            (each["name"], each["data_type"], kinds(each["constraints"])) for each in theirs["columns"].values()
        ]


def test_data_tests(graph, pairs, manifest):
    defaults = {"where": None, "severity": "error", "limit": None, "error_if": "!= 0", "warn_if": "!= 0"}
    defaults["fail_calc"] = "count(*)"

    def settings(config):
        return tuple(str(config.get(key, default)).lower() for key, default in defaults.items())

    ours = {
        (unique_id(node), test.name, test.column, settings(test.config))
        for node, _ in pairs
        for test in graph.properties(node, "prod").tests
    }
    assert ours == {
        (
            test["depends_on"]["nodes"][0],
            test["test_metadata"]["name"],
            test["test_metadata"]["kwargs"]["column_name"],
            settings(test["config"]),
        )
        for test in manifest["nodes"].values()
        if test["resource_type"] == "test" and test["config"]["enabled"]
    }
    assert len({each[-1] for each in ours}) == 5
