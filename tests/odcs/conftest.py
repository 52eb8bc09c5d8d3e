import textwrap
from pathlib import Path

import pytest

from dbt_covenant.formats.reader import read_contracts


@pytest.fixture(scope="session")
def returns():
    return (Path(__file__).parent / "returns.odcs.yaml").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def odcs():
    """An ODCS file with one object. Each argument is YAML, and `top` adds or replaces lines of the header."""

    def write(*properties, table="", top=""):
        header = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "x", "version": "1.0.0", "team": "{name: a}"}
        top = textwrap.dedent(top).strip()
        lines = [f"{key}: {value}" for key, value in header.items() if f"\n{key}:" not in f"\n{top}"]
        lines += ["schema:", "- name: t", "  properties:"]
        lines += [f"  - {{{each}}}" for each in properties or ["name: x, logicalType: string"]]
        return "\n".join([*lines, textwrap.indent(textwrap.dedent(table).strip(), "  "), top, ""])

    return write


@pytest.fixture(scope="session")
def read():
    def one(text):
        contracts, findings = read_contracts("c.yml", text.encode())
        assert findings == [], text
        [contract] = contracts
        return contract

    return one
