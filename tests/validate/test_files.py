"""Files as people save them give the result of the clean one, or a message that names the cause."""

import gzip

import duckdb
import pytest

FIELDS = {"id": {"type": "int", "required": True}, "town": {"type": "string", "enum": ["Århus"]}}
CSV = "id,town\n1,Århus\n2,Malmö\n"
ONE, TWO = '{"id": 1, "town": "Århus"}', '{"id": 2, "town": "Malmö"}'


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("t.csv", CSV.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"), 3),
        ("t.txt", CSV.replace(",", "\t").encode("utf-16"), 3),
        ("t.csv", CSV.replace("\n", "\r"), 3),
        ("t.csv", CSV.replace("\n", "\r\n", 2), 3),
        ("t.csv", CSV.replace(",", ", "), 3),
        ("t.csv", '"TOWN ","Id",\n"Århus","1",\n"Malmö","2",', 3),
        ("t.csv", "id,town\n\n1,Århus\n,\n2,Malmö\n\n", 5),
        ("t.csv", "sep=|\nOrders, by id and town\n\nid|town\n1|Århus\n  \n2|Malmö", 7),
        ("t.csv", 'id,note,town\n1,"a\nb",Århus\n2,5" disk,Malmö', 4),
        ("it's [1]*.csv.gz", gzip.compress(CSV.encode()), 3),
        ("t.jsonl", f"{ONE}\r\n\r\n{TWO}".encode("utf-8-sig"), 3),
        ("t.json", f"\n[\n  {ONE},\n  {TWO}\n]".encode("utf-16"), 4),
        ("t", f"{ONE}\n{TWO}".replace("{", "{\n").replace("town", "Town"), 3),
    ],
    ids=range(13),
)
def test_one_result(producer, name, content, line):
    assert producer.contract(FIELDS).violations(content, name=name) == [(2, line, "enum", "town", "Malmö")]


def test_a_malformed_row_is_reported_and_the_rest_are_checked(producer):
    assert producer.contract(FIELDS).violations("id,town\n1\n2,a,b\n,Århus\n") == [
        (1, 2, "malformed", None, None),
        (2, 3, "malformed", None, None),
        (3, 4, "required", "id", None),
    ]
    assert producer.violations('{"id": 1,\n{"id": 2}\n[3]\n{}\n{"id": 1, "id": "a"}', name="t.jsonl") == [
        (1, 1, "malformed", None, None),
        (3, 3, "malformed", None, None),
        (4, 4, "required", "id", None),
        (5, 5, "malformed", None, None),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", " \n", "t.csv: the file is empty"),
        ("t.csv", CSV.encode("cp1252"), "t.csv:2: this is not UTF-8"),
        ("t.csv", b"id,town\n" + b"1,a\n" * 300_000 + b"2,\xe5\n", "t.csv:300002: this is not UTF-8"),
        ("t.csv", b"\xef\xbb\xbfid,town\n" + b"1,a\n" * 300_000 + b"2,\xe5\n", "t.csv:300002: this is not UTF-8"),
        ("t.csv", "id,town\n1,a\n2,b".encode("utf-16")[:-1], "t.csv:3: this is not valid utf-16"),
        ("t.csv", 'id,town\n1,"Århus\n2,b\n', "t.csv:2: a quote is not closed"),
        ("t.csv", "1,Århus\n2,Malmö\n", "it needs a header row"),
        ("t.csv", "id,ID,town\n1,1,a\n", "`id` and `ID` both name one field"),
        ("t.csv", b"PK\x03\x04rest", "Save the sheet as CSV"),
        ("t.csv", b"abc\0\1\2", "NUL byte"),
        ("t.csv", gzip.compress(CSV.encode())[:-9], "cut short"),
        ("t.parquet", b"PAR1\0\0", "cut short"),
        ("t.json", f'[\n{ONE},\n{{"id": 2 "town": 1}}]', "t.json:3:10: not valid JSON"),
        ("t.json", f"[\n{ONE},\n{TWO}", "t.json:3:27: not valid JSON"),
        ("t.json", f'{{"data": [{ONE}]}}', "its keys are `data`"),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_names_its_cause(producer, name, content, message):
    run = producer.contract(FIELDS).validate(content, name=name)
    assert (run.code, run.stdout) == (2, "")
    assert message in run.stderr


def test_an_encoding_can_be_named(producer):
    found = producer.contract(FIELDS).violations(CSV.encode("cp1252"), "--encoding", "cp1252")
    assert found == [(2, 3, "enum", "town", "Malmö")]


def test_a_parquet_column_may_be_narrower_but_not_wider(producer):
    producer.contract({"a": {"type": "int", "min": 2}, "b": {"type": "int", "min": 2}})
    duckdb.execute(f"copy (select 1::smallint as a, 1.6::double as b) to '{producer.root}/t.parquet'")
    report = producer.contracts("validate", "t", "t.parquet", "--format", "json").json
    assert [(each["rule"], each["field"]) for each in report["findings"]] == [
        ("broken-promise", "a"),
        ("wrong-type", "b"),
    ]
    assert report["notes"] == ["Not checked: b range (a column is missing or mistyped)."]


def test_rows_keep_their_numbers_when_threads_share_a_file(producer):
    producer.contract({"rowid": {"type": "int", "unique": True}, "x": {"type": "string"}})
    rows = "select if(i = 299990, 5, i) as rowid, repeat('x', 100) as x from range(1, 300001) as t (i)"
    duckdb.execute(f"copy ({rows}) to '{producer.root}/t.csv'")
    report = producer.contracts("validate", "t", "t.csv", "--format", "json", "--rejects", "r.csv").json
    assert [(each["row"], each["line"]) for each in report["violations"]] == [(5, 6), (299990, 299991)]
    assert [line.split(",")[::3] for line in producer.read("r.csv").splitlines()[1:]] == [["5", "5"], ["5", "299990"]]
