"""Lists the public surface, one line for each part, as a user meets it: through the command, dbt and the macro files.

Each function takes a project as the release left it. PARTS names the file in released/surface/ that holds its lines.
"""

import json
import re

import jinja2
import yaml
from jinja2 import nodes

from release.shop import PROJECT, RELEASED, TODAY, listen_for_posts


def list_commands(shop):
    overview = shop.contracts("--help").ok().stdout
    yield from list_flags("contracts", overview)
    for command in re.findall(r"^  ([a-z-]+)  ", overview.partition("\nCommands:")[2], re.M):
        yield f"contracts {command}"
        yield from list_flags(f"contracts {command}", shop.contracts(command, "--help").ok().stdout)


def list_flags(command, help_text):
    for option in re.findall(r"^  (-\S+(?: \S+)*)", help_text, re.M):
        choices = re.search(r"\[(.*)\]", option)
        for flag in re.findall(r"(?:^| )(--?[a-z-]+)", option):
            yield f"{command} {flag}"
            if choices:
                yield from (f"{command} {flag} {choice}" for choice in choices[1].split("|"))


def list_rules(shop):
    return [rule["rule"] for rule in shop.contracts("explain", "--format", "json").ok().json["rules"]]


def list_contract_keys(shop):
    """Each key by its path, and each word that it takes from a fixed list."""
    schema = shop.contracts("schema").ok().json

    def walk(part, path, entered):
        if (reference := part.get("$ref")) and reference not in entered:
            _, section, name = reference.split("/")
            yield from walk(schema[section][name], path, {*entered, reference})
        yield from (f"{path}: {word}" for word in part.get("enum", []))
        for key, inner in part.get("properties", {}).items():
            inner_path = f"{path}.{key}".lstrip(".")
            yield inner_path
            yield from walk(inner, inner_path, entered)
        branches = [branch for keyword in ("allOf", "anyOf", "oneOf") for branch in part.get(keyword, [])]
        for inner in [*branches, *(part.get(keyword) for keyword in ("items", "additionalProperties", "then", "else"))]:
            if isinstance(inner, dict):
                yield from walk(inner, path, entered)

    return walk(schema, "", set())


def list_settings(shop):
    """No command lists the keys of covenant.yml, so each is tried."""
    settings = yaml.safe_load((PROJECT / "covenant.yml").read_bytes())
    dialects = "duckdb postgres snowflake bigquery spark databricks trino redshift tsql".split()
    trials = [(path, {key: value}) for key, value in settings.items() for path in list_keys({key: value})]
    trials += [("rules", {"rules": settings["severities"]}), ("max_dual_run_days", {"max_dual_run_days": 180})]
    trials += [(f"dialect: {name}", {"dialect": name}) for name in dialects]
    for line, trial in trials:
        shop.write("covenant.yml", trial)
        if not any(finding["file"] == "covenant.yml" for finding in shop.findings("lint")):
            yield line


def list_keys(value, path=""):
    if isinstance(value, list):
        for entry in value:
            yield from list_keys(entry, f"{path}[]")
    if isinstance(value, dict):
        for key, inner in value.items():
            inner_path = f"{path}.{key}".lstrip(".")
            yield inner_path
            yield from list_keys(inner, inner_path)


def list_answer(shop, situation, command):
    """A command's exit code and, unless it could not check, the keys of its JSON."""
    run = shop.contracts(*command.split(), "--format", "json")
    yield f"{command} ({situation}): exit {run.code}"
    if run.code != 2:
        yield from (f"{command}: {key}" for key in list_keys(run.json))


def list_answers(shop):
    yield from list_answer(shop, "new project", "init")
    shop.install().contracts("generate").ok()
    shop.write("good.csv", "sku,price\ntea,4\npot,6\n")
    shop.write("bad.csv", "sku,price\ntea,4\ntea,0\n")
    shop.git("init", "--quiet", "--initial-branch=main")
    shop.git("add", "contracts", "consumers", "models", "tests", "*.yml")
    shop.git("commit", "--quiet", "--message=Release")
    gates = ["lint", "generate --check", "scan", "diff --against main", "check --against main"]
    others = ["impact orders", "impact orders.status", "explain", "explain bypass"]
    for command in [*gates, *others, "validate products good.csv", "infer good.csv --owner web"]:
        yield from list_answer(shop, "sound", command)
    for command in ["lint --no-such-flag", "lint --project-dir nowhere", "diff --against nowhere", "impact nothing"]:
        yield from list_answer(shop, "misused", command)

    shop.write("contracts/orders.yml", shop.read("contracts/orders.yml").replace("[paid, ", "[held, paid, "))
    shop.write("contracts/products.yml", shop.read("contracts/products.yml").replace(", required: true", ""))
    shop.write("consumers/growth/coupons.sql", "select discount from main_published.orders")
    for command in [*gates[1:], "generate", "validate products bad.csv"]:
        yield from list_answer(shop, "changed", command)
    shop.write("contracts/broken.yml", "contract: broken\n")
    yield from list_answer(shop, "invalid", "lint")


def list_answers_from_dbt(shop):
    shop.install()
    shop.query("delete from covenant_notified")
    with listen_for_posts():
        yield from list_answer(shop, "violations", f"report --today {TODAY} --notify")
    yield from list_answer(shop, "model", "infer revenue --owner finance")


def list_macros(shop):
    """The vars, and whatever the release's files call, with each number of arguments that it takes.

    A test's arguments are keywords that no signature lists. test_upgrade.py runs them.
    """
    shop.install()
    package = "\n".join(file.read_text("utf-8") for file in (shop.root / "vendor/covenant/macros").rglob("*.sql"))
    callers = [*RELEASED.glob("files/*/published/**/*.*"), RELEASED / "files/vendor/covenant/dbt_project.yml"]
    generated = "\n".join(file.read_text("utf-8") for file in callers)
    called = set(re.findall(r"\bcovenant\.(\w+)\(", generated))
    yield from (f"var {name}" for name in re.findall(r"\bvar\(\s*['\"](\w+)", package))
    yield from (f"{kind} {name}" for kind, name in re.findall(r"\{%-? *(test|materialization) (\w+)", package))
    for head, name in re.findall(r"(\{%-? *macro (\w+)\(.*?%\})", package, re.S):
        if name in called:
            macro = jinja2.Environment().parse(head + "{% endmacro %}").find(nodes.Macro)
            counts = range(len(macro.args) - len(macro.defaults), len(macro.args) + 1)
            yield from (f"macro {name}, arguments: {count}" for count in counts)


def list_dbt_names(shop):
    """What users select in dbt and read in the warehouse."""
    shop.install().contracts("generate").ok()
    shop.dbt("parse").ok()
    manifest = json.loads(shop.read("target/manifest.json"))
    for node in [*manifest["nodes"].values(), *manifest["exposures"].values(), *manifest["groups"].values()]:
        if "published/" in node["original_file_path"]:
            name = f"{node['resource_type']} {node['name']}"
            yield name
            yield from (f"{name}, tag {tag}" for tag in node.get("tags", []))
            if node["resource_type"] == "model":
                yield f"{name}, relation {node['schema']}.{node['alias']}"


PARTS = {
    "commands": list_commands,
    "rules": list_rules,
    "contract-keys": list_contract_keys,
    "settings": list_settings,
    "answers": list_answers,
    "macros": list_macros,
    "answers-from-dbt": list_answers_from_dbt,
    "names-from-dbt": list_dbt_names,
}
