"""Contracts and data that are full of awkward text, in one build, one docs page, and each command's output."""

import json
import re

import pytest
from shop import Shop

NAME = "a</ScRipt><!--"
TEXT = f"{NAME}\nSTART\rSTART\u2028START\x85START\x0bSTART\x1b[2J b"
LITERAL = f"'{TEXT}'"
MODES = ("view", "gated", "in_place")


def write_contract(shop, mode, version="1.0.0", enum=(TEXT, "b"), text=TEXT):
    tag = {"type": "string", "enum": [*enum], "pattern": f"^({NAME}[^z]*|b)$", "description": text, "meaning": text}
    fields = {
        "id": {"type": "int", "unit": text},
        "tag": tag,
        "old": {"type": "string", "deprecated": {"sunset": "2099-01-01", "replaced_by": "tag"}},
        "tags": {"type": "array<string>", "members": [{"enum": [TEXT]}]},
        "who": {"type": "string", "classification": "personal", "lawful_basis": text, "approved_by": text},
    }
    if mode != "in_place":
        fields["made"] = {"type": "string", "from": f"nullif(tag, {LITERAL})", "default": f"{TEXT}!"}
    consumer = {"name": NAME, "team": text, "contact": text, "handles": {"tag": [TEXT, "b"]}}
    consumer |= {"expects": f"expects/{mode}.sql", "sql": "consumers/*.sql", "reads": ["id"]}
    shop.write(f"expects/{mode}.sql", f"select * /* <!-- */ from published.t_{mode} where tag not like '{NAME}%'")
    shop.contract(
        f"t_{mode}",
        fields,
        version=version,
        publish=mode,
        description=text,
        owner={"team": text, "contact": text, "oncall": text},
        rules=[{"name": NAME, "assert": f"tag = {LITERAL}", "where": f"{LITERAL} <> ''", "description": text}],
        consumers=[consumer],
        notices=[{"field": "tag", "effective": "2099-01-01", "summary": text, "values": [f"{TEXT}?"]}],
        changelog=[{"version": version, "summary": text}],
        retention=text,
        limitations=text,
        delivery={"ordering": text, "replay": text},
    )


def load(shop, tag):
    row = f"select 1 as id, {tag} as tag, 'x' as old, [{tag}] as tags, 'x' as who"
    shop.load(**{f"t_{mode}": row for mode in MODES})


def assert_stays_on_its_line(output):
    assert re.findall(r".{0,60}(?:\n|%0A|<br>) *START", output) == []
    assert not set(output) & set("\r\u2028\x85\x0b")
    assert "\x1b[2J" not in output


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    for mode in MODES:
        write_contract(shop, mode)
    load(shop, LITERAL)
    shop.write("consumers/a.sql", "select id from published.t_view")
    shop.generate()
    return shop


@pytest.mark.dbt
def test_dbt_judges_the_true_value_and_shows_it_harmlessly(shop):
    query = 'select count(*) from "${object}" where "${property}" < 0'
    column = {"name": "Net Qty", "physicalType": "int", "quality": [{"type": "sql", "query": query, "mustBe": 0}]}
    own = [{"property": "covenant", "value": {"from": "source('raw', 'lines')"}}]
    header = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "x", "version": "1.0.0", "team": {"name": "a"}}
    table = {"name": "lines", "properties": [column], "customProperties": own}
    shop.write("contracts/lines.yml", header | {"status": "active", "schema": [table]})
    shop.load(lines='select 1 as "Net Qty"')
    shop.generate()
    assert {row["outcome"] for row in shop.dbt("build").ok().verdicts.values()} == {"passed"}
    assert shop.query("select made from main_published.t_gated") == [(f"{TEXT}!",)]

    shop.dbt("docs", "generate", "--static").ok()
    for artifact in ("manifest", "catalog"):
        assert re.findall(r"(?i).{0,60}(?:</script|<!--).{9}", shop.read(f"target/{artifact}.json")) == []

    # It looks like the promised value, and is not.
    load(shop, LITERAL.replace("<", "<\u200b") + " || '</script>'")
    shop.load(lines='select -1 as "Net Qty"')
    run = shop.dbt("build")
    failed = {(row["contract"], row["rule"]) for row in run.verdicts.values() if row["outcome"] == "failed"}
    rules = ("enum", "pattern", "handles", "rule", "expects")
    assert failed >= {(f"t_{mode}", rule) for mode in MODES for rule in rules} | {("lines", "rule")}
    assert_stays_on_its_line(run.output)
    # `dbt docs generate --no-compile` uses the manifest of the last build.
    assert re.findall(r"(?i).{0,60}(?:</script|<!--).{9}", shop.read("target/manifest.json")) == []


@pytest.mark.parametrize("style", ["text", "github", "markdown"])
def test_no_value_starts_a_line_of_our_own_output(shop, style):
    shop.git("init", "-qb", "main")
    shop.git("add", ".")
    shop.git("commit", "-qm", "Start")
    write_contract(shop, "view", "1.1.0", (TEXT, "b", f"{TEXT}c"), f"{TEXT}d")
    write_contract(shop, "gated", "1.0.0", (TEXT, "b", f"{TEXT}c"), f"{TEXT}d")
    sql = f"select who, old, case tag when 'b' then 1 end from published.t_view where tag <> '{TEXT}e'"
    shop.write("consumers/a.sql", sql.encode())
    shop.write("rows.jsonl", json.dumps({"id": TEXT, "tag": f"{TEXT}f", TEXT: 1}).encode())
    outputs = [
        shop.contracts(*command.split(), "--format", style).output
        for command in ("check --no-dbt", "impact t_view --no-dbt", "validate t_view rows.jsonl")
    ]
    assert "START" in outputs[0]
    assert "START" in outputs[2]
    assert_stays_on_its_line("\n".join(outputs))
