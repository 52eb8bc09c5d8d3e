"""The gated contract that the tests of the gate share, and its batches."""

import contextlib
import subprocess
import sys
from subprocess import PIPE

from warehouses import ENGINE, Warehouse

from dbt_covenant.contract.types import parse_type

FIELDS = {"id": {"type": "int"}, "status": {"type": "string", "enum": ["paid"]}, "size": {"type": "int"}}
GOOD = [(1, "paid", 10), (2, "paid", 20)]
BETTER = [*GOOD, (3, "paid", 30)]
BAD = [*GOOD, (3, "lost", 30)]
REJECTED = [("enum", 3, "lost")]
GATE = ["orders_v1__accepted", "orders_v1__batches", "orders_v1__candidate", "orders_v1__rejects"]
# Once a batch has replaced another, the way back is there too.
CHANGED_GATE = sorted([*GATE, "orders_v1__changes", "orders_v1__replaced"])


def promise(shop, fields=FIELDS):
    shop.write(
        "models/stg_orders.sql", "{{ config(materialized='table') }} select * from {{ source('raw', 'orders') }}"
    )
    shop.write("models/report.sql", "select count(*) as orders from {{ ref('orders') }}")
    keys = {"publish": "gated", "grain": ["id"], "volume": {"within": "50%"}, "from": "ref('stg_orders')"}
    shop.contract("orders", fields, **keys)
    shop.fields = fields
    shop.generate()


def load(shop, rows):
    types = {name: ENGINE.type(parse_type(field["type"])) for name, field in shop.fields.items()}
    shop.load(orders=Warehouse.select([dict(zip(types, row, strict=True)) for row in rows], types))


def published(shop):
    return shop.query("select * from main_published.orders order by id")


def rejects(shop, columns="covenant_rule, id, status"):
    return shop.query(f"select {columns} from main_covenant.orders_v1__rejects order by id")


@contextlib.contextmanager
def stalled(shop, node, before="commit"):
    """A build in a process of its own. It stands still before a node's `begin` or `commit` until the block ends."""
    script = """if True:
        import sys
        from dbt.adapters.sql.connections import SQLConnectionManager as Manager
        from dbt.cli.main import cli

        node, step = sys.argv[1:]

        def stall(self, go_on=getattr(Manager, step)):
            if self.get_thread_connection().name.endswith(node):
                print("STALLED", flush=True)
                sys.stdin.readline()
            return go_on(self)

        setattr(Manager, step, stall)
        cli(["build", "--no-write-json", "--log-level-file", "none"])
    """
    command = [sys.executable, "-c", script, node, before]
    with subprocess.Popen(command, cwd=shop.root, stdin=PIPE, stdout=PIPE) as process:
        assert any(b"STALLED" in line for line in process.stdout)
        yield process
        process.output = process.communicate()[0].decode()
