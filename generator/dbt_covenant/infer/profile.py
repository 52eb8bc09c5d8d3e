"""What is known of a dataset: the answer of the package's macro `profile`."""

import datetime as dt
import re
from typing import Any

import pydantic

from dbt_covenant.contract.model import Upstream

KEY_NAME = r"(?i:(^|[_ ])(id|key|uuid|guid|pk|sk|sku|code|number|no))$|[a-z](Id|ID|Key)$"


class Column(pydantic.BaseModel):
    name: str
    type: str
    is_time: bool
    # Whether it is named like a key.
    is_key: bool
    filled: int = 0
    distinct: int | None = None
    # How many values look like an e-mail address.
    addresses: int = 0
    # Rows by value, if there are few values.
    tally: dict[str, int] | None = None
    # Rows by age in days. See the macro `count_days`.
    days: dict[int, int] | None = None
    # Why a file's column is taken as text.
    doubt: str = ""

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())


class Note(pydantic.BaseModel):
    description: str = ""
    # Its `meta`, and each tag as "true".
    labels: dict[str, str] = {}


class Test(pydantic.BaseModel):
    name: str
    arguments: dict[str, Any]
    severity: str


class Key(pydantic.BaseModel):
    names: list[str]
    is_declared: bool


class Age(pydantic.BaseModel):
    column: str
    key: str
    seconds: int
    kept: bool


class Profile(pydantic.BaseModel):
    rows: int
    columns: list[Column]
    key: Key | None = None
    description: str = ""
    owner: str | None = None
    # By column name in lower case.
    notes: dict[str, Note] = {}
    tests: list[Test] = []
    declared_age: Age | None = None

    def note(self, column: Column) -> Note:
        return self.notes.get(column.name.lower(), Note())

    def test(self, column: Column, name: str) -> Test | None:
        own = (
            each
            for each in self.tests
            if str(each.arguments.get("column_name")).strip('"`').lower() == column.name.lower()
        )
        return next((each for each in own if each.name == name), None)


def arguments(today: dt.date) -> dict[str, str]:
    return {"today": today.isoformat(), "key_name": KEY_NAME}


def called(text: object) -> list[Upstream]:
    """The `ref` and `source` calls in a test's argument."""
    calls = re.findall(r"""\b(ref|source)\s*\(\s*['"]([^'"]+)['"](?:\s*,\s*['"]([^'"]+)['"])?""", str(text))
    return [
        Upstream(kind, (first, second) if kind == "source" else (second or first,)) for kind, first, second in calls
    ]
