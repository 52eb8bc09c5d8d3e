import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from dbt_covenant.contract.descriptions import DESCRIPTIONS
from dbt_covenant.contract.schema import json_schema
from dbt_covenant.formats.reader import read_contracts

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "contract.md").read_text(encoding="utf-8")
EVERY_KEY = Path(__file__).with_name("every_key.yml").read_text(encoding="utf-8")
CONTRACT, MEMBERS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def as_an_editor_sees(text):
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "contract.schema.json").read_text(encoding="utf-8"))
    assert published == json_schema(), "run: contracts schema > docs/contract.schema.json"
    jsonschema.Draft7Validator.check_schema(published)


@pytest.mark.parametrize(
    "text",
    [EVERY_KEY, CONTRACT, f"contract: a\nversion: 1\nkind: api\nowner: t\nfields:\n{MEMBERS}"],
    ids=["every key", "first example", "members example"],
)
def test_reader_and_schema_accept(text):
    assert read_contracts("a.yml", text.encode())[1] == []
    jsonschema.validate(as_an_editor_sees(text), json_schema())


@pytest.mark.parametrize(
    ("old", "new"), [("unique:", "uniqe:"), ("gated", "gate"), ("name: trip_id, ", ""), ("min: -90", "default: 1")]
)
def test_reader_and_schema_refuse(old, new):
    text = EVERY_KEY.replace(old, new)
    assert read_contracts("a.yml", text.encode())[0] == []
    assert not jsonschema.Draft7Validator(json_schema()).is_valid(as_an_editor_sees(text))


def test_the_page_has_every_key():
    rows = [
        f"{key}` | {text} |" for title, keys in DESCRIPTIONS.items() if title != "Member" for key, text in keys.items()
    ]
    assert [row for row in rows if row not in PAGE] == []
