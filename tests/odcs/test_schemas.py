import datetime as dt
import io
import json
from decimal import Decimal

import avro.io
import avro.schema
import jsonschema
import pytest

from dbt_covenant.formats.avro import avro_schema
from dbt_covenant.formats.row_schema import row_schema

PAID = """
contract: paid
version: 1.0.0
kind: event
owner: checkout
grain: id
prohibited: email
fields:
  - {name: id, type: bigint}
  - {name: state, type: string, required: true, enum: [new, done], default: new}
  - {name: channel, type: string, enum: [web, in store]}
  - {name: fee, type: "decimal(5,2)", min: -2, default: -1.29}
  - {name: due, type: date, required: true, default: 1970-01-03}
  - {name: 1st code, type: string, pattern: "^[A-Z]+$"}
  - {name: lines, type: "array<struct<n int>>", members: [{name: n, required: true, max: 9}]}
"""


def test_avro_fields(read):
    state = {"type": "enum", "name": "state_enum", "namespace": "paid", "symbols": ["new", "done"]}
    fee = {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}
    line = {
        "type": "record",
        "name": "item_record",
        "namespace": "paid.lines",
        "fields": [{"name": "n", "type": "int"}],
    }
    assert avro_schema(read(PAID))["fields"] == [
        {"name": "id", "type": "long"},
        {"name": "state", "type": state, "default": "new"},
        {"name": "channel", "type": ["null", "string"], "default": None},
        {"name": "fee", "type": [fee, "null"], "default": "\xff\x7f"},
        {"name": "due", "type": {"type": "int", "logicalType": "date"}, "default": 2},
        {"name": "_1st_code", "type": ["null", "string"], "default": None, "column": "1st code"},
        {"name": "lines", "type": ["null", {"type": "array", "items": ["null", line]}], "default": None},
    ]


def test_a_payload_survives_avro(read):
    schema = avro.schema.parse(json.dumps(avro_schema(read(PAID))))
    row = {"id": 1, "state": "done", "channel": None, "fee": Decimal("1.50"), "due": dt.date(2030, 1, 1)}
    row |= {"_1st_code": "A", "lines": [{"n": 2}]}
    buffer = io.BytesIO()
    avro.io.DatumWriter(schema).write(row, avro.io.BinaryEncoder(buffer))
    assert avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(io.BytesIO(buffer.getvalue()))) == row


@pytest.mark.parametrize(
    ("row", "is_valid"),
    [
        ({"id": 1}, True),
        ({"id": 1, "channel": None, "fee": -2, "1st code": "AB", "lines": [{"n": 9}], "extra": 1}, True),
        ({}, False),
        ({"id": None}, False),
        ({"id": 1.5}, False),
        ({"id": 1, "state": None}, False),
        ({"id": 1, "channel": "fax"}, False),
        ({"id": 1, "fee": -2.01}, False),
        ({"id": 1, "1st code": "ab"}, False),
        ({"id": 1, "lines": [{"n": 10}]}, False),
        ({"id": 1, "lines": [{}]}, False),
        ({"id": 1, "email": "a@example.com"}, False),
    ],
)
def test_json_schema_judges_a_row(read, row, is_valid):
    assert jsonschema.Draft202012Validator(row_schema(read(PAID))).is_valid(row) == is_valid
