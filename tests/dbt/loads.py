"""The contract with increments that several tests share. It has four accepted rows, loaded on four days."""

import datetime as dt

from warehouses import ENGINE, Warehouse

from dbt_covenant.contract.types import parse_type

FIELDS = {
    "id": {"type": "int", "min": 1},
    "status": {"type": "string", "enum": ["open", "paid"]},
    "qty": {"type": "int", "min": 1},
    "loaded_on": {"type": "date", "required": True},
}
FIRST = [(id, "open", id, id) for id in (1, 2, 3, 4)]


def promise(shop, fields=FIELDS, **keys):
    gate = {"publish": "gated", "grain": ["id"], "increment": {"field": "loaded_on"}, "quarantine": {"max": 1}}
    shop.contract("loads", fields, **gate | {"stamp": "accepted_under"} | keys)
    shop.generate()


def load(shop, rows):
    """The last value of a row is a day of March."""
    types = {name: ENGINE.type(parse_type(field["type"])) for name, field in FIELDS.items()}
    rows = [dict(zip(types, (*row[:-1], str(dt.date(2026, 3, row[-1]))), strict=True)) for row in rows]
    shop.load(loads=Warehouse.select(rows, types))


def published(shop):
    rows = shop.query("select id, status, qty, loaded_on from main_published.loads order by id")
    return [(*row[:-1], row[-1].day) for row in rows]


def history(shop, columns="event, rows_read, rows_added, rows_removed, rows_held"):
    return shop.query(f"select {columns} from main_covenant.loads_v1__batches order by event_number")
