"""`migration.parity`: many pairs of majors in one project."""

from functools import partial

import pytest
from shop import Shop
from warehouses import ENGINE, Warehouse

from dbt_covenant.contract.types import parse_type
from dbt_covenant.project.project import load_project
from dbt_covenant.render.files import render
from scratch import Scratch

FIELDS = {
    "id": {"type": "int"},
    "status": {"type": "string"},
    "total": {"type": "int", "unit": "cents"},
    "email": {"type": "string", "classification": "personal"},
}
ROWS = [(1, "paid", 100, "a@example.com"), (2, None, 200, None), (3, "open", 300, "c@example.com")]
OTHER = [(1, "paid", 100, "z@example.com"), (2, "open", 200, None), (4, "open", 400, None)]
IN_EUROS = [(id, status, total // 100, email) for id, status, total, email in ROWS]
RETYPED = {"id": {"type": "string", "from": "id + 0"}, "status": FIELDS["status"]}
SECRET = FIELDS | {"id": {"type": "int", "classification": "personal"}}
HOLDING = {
    "publish": "gated",
    "quarantine": {"max": 1},
    "fields": FIELDS | {"status": {"type": "string", "enum": ["paid"]}},
}
# The new major's rows, its keys, and those of the old major.
PAIRS = {
    "same": (IN_EUROS, {"fields": FIELDS | {"total": {"type": "int", "unit": "euros"}}}, {}),
    "apart": (OTHER, {}, {}),
    "narrowed": (ROWS[:1], {"population": "Paid orders.", "publish": "in_place"}, {}),
    "retyped": (OTHER, {"fields": RETYPED}, {}),
    "secret": (ROWS[:2], {}, {"fields": SECRET}),
    "holding": (ROWS, {"publish": "gated"}, HOLDING),
}


def write_pair(shop, name, new, old):
    old = {"fields": FIELDS, "grain": ["id"], "table": "old"} | old
    new = {"fields": FIELDS, "grain": ["id"], "version": "2.0.0", "migration": {"parity": True}} | new
    shop.contract(name, file=f"{name}_v1", **old)
    shop.contract(name, file=f"{name}_v2", **new)


def select(rows):
    types = {name: ENGINE.type(parse_type(field["type"])) for name, field in FIELDS.items()}
    return Warehouse.select([dict(zip(types, row, strict=True)) for row in rows], types)


def read_parity(run, name):
    verdict = run.verdicts[f"{name}_v2_parity_v1"]
    return verdict["outcome"], verdict["seen"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("majors"))
    shop.load(old=select(ROWS), **{name: select(rows) for name, (rows, _, _) in PAIRS.items()})
    for name, (_, new, old) in PAIRS.items():
        write_pair(shop, name, new, old)
    shop.generate()
    return shop


@pytest.mark.dbt
def test_majors_are_compared_on_the_fields_that_did_not_change(shop):
    run = shop.dbt("build")
    one_sided = "only in this major (1 key), only in the major before (1 key)"
    assert {name: read_parity(run, name) for name in PAIRS} == {
        "same": ("passed", "no difference in 3 keys"),
        "apart": (
            "failed",
            f"4 of 4 keys: status differs (1 key), email differs (1 key), {one_sided}; the first is id = '1'",
        ),
        "narrowed": ("passed", "no difference in 3 keys"),
        "retyped": ("failed", f"3 of 4 keys: status differs (1 key), {one_sided}; the first is id = '2'"),
        "secret": ("failed", "1 of 3 keys: only in the major before (1 key)"),
        "holding": ("passed", "no difference in 2 keys; keys that a gate holds back are left out"),
    }
    assert (run.code, "example.com" in run.output) == (1, False)


@pytest.mark.dbt
def test_a_gate_that_is_behind_is_not_compared_and_does_not_stop_the_other_major(shop):
    rows = [*ROWS, (5, "open", 500, None)]
    shop.load(old=select(rows), holding=select(rows))
    assert shop.dbt("run", "--select", "tag:contract_holding").code == 1
    assert shop.query("select count(*) from main_published.holding_v2") == [(4,)]
    run = shop.dbt("test", "--select", "holding_v2_parity_v1").ok()
    assert read_parity(run, "holding") == ("not_checked", "the gate of holding 1.0.0 refused its last batch")


@pytest.mark.parametrize(
    ("new", "old", "is_tested", "warning"),
    [
        ({}, {}, True, None),
        ({}, {"status": "retired"}, False, None),
        ({"migration": {"parity": False}}, {}, False, None),
        ({"fields": {"id": FIELDS["id"]}, "population": "Paid orders."}, {}, False, "all fields changed"),
    ],
)
def test_the_test_is_written_while_there_is_something_to_compare(tmp_path, new, old, is_tested, warning):
    shop = Scratch(tmp_path)
    shop.write("models/sources.yml", {"sources": [{"name": "raw", "tables": [{"name": "old"}, {"name": "orders"}]}]})
    shop.contract = partial(Shop.contract, shop)
    write_pair(shop, "orders", new, old)
    files, findings = render(load_project(shop.root))
    assert ("orders_v2_parity_v1" in "".join(files.values())) == is_tested
    assert [finding.message.partition("because ")[2] for finding in findings] == ([warning] if warning else [])
