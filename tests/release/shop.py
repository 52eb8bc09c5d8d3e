"""The project in project/, its two batches, and what the release left in it, which is kept in released/."""

import contextlib
import http.server
import json
import os
import shutil
import threading
from pathlib import Path
from unittest import mock

from scratch import Scratch

PROJECT = Path(__file__).parent / "project"
RELEASED = Path(__file__).parent / "released"
TODAY = "2026-03-05"

GOOD = """
    create schema if not exists raw;
    create or replace table raw.customers as
        from (values (1, 'SE', 'a@example.com'), (2, 'NO', null)) as given (customer_id, country, email);
    create or replace table raw.products as from (values ('tea', 4), ('pot', 6)) as given (sku, price);
    create or replace table raw.orders as
        select
            id as order_id,
            1 + id % 2 as customer_id,
            if(id = 3, 'refunded', 'paid') as status,
            cast(19.99 + id as decimal(9, 2)) as total,
            if(id = 0, null, 'SPRING') as coupon,
            timestamp '2026-03-02 05:00' + to_days(cast(id // 2 as int)) as placed_at,
            placed_at + interval 1 hour as loaded_at,
            'not promised' as note
        from range(8) as ids (id);
"""
# The gate's tests run only if customers pass theirs, so this batch leaves customers alone.
BAD = f"""{GOOD}
    insert into raw.orders values
        (7, 9, 'it''s lost', 600, 'spring', '2026-03-04 05:00', '2026-03-04 11:00', null),
        (null, 1, 'paid', 0, null, '2026-03-04 05:00', '2026-03-04 11:00', null),
        (9, 1, 'refunded', 450, null, '2026-03-06 05:00', '2026-03-05 11:00', null);
    insert into raw.products values ('tea', 0), (null, 90), ('urn', 90), ('jar', 90), ('cup', 90);
"""


def open_shop(root):
    shop = Scratch(root)
    shutil.copytree(PROJECT, shop.root, dirs_exist_ok=True)
    return shop


def open_released_shop(root):
    """The project and its database, as the release left them."""
    shop = open_shop(root)
    shutil.copytree(RELEASED / "files", shop.root, dirs_exist_ok=True)
    shop.query(f"import database '{RELEASED / 'database'}'")
    return shop


def build(shop, batch):
    shop.query(batch)
    return shop.dbt("build", vars={"contracts_now": f"{TODAY}T12:00:00Z"})


@contextlib.contextmanager
def listen_for_posts():
    """Makes a server on loopback every team's webhook, and gives the list of the texts that it receives."""
    posts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("COVENANT_WEBHOOK")}
        environment.update(COVENANT_WEBHOOK=f"http://127.0.0.1:{server.server_port}/", no_proxy="127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with mock.patch.dict(os.environ, environment, clear=True):
                yield posts
        finally:
            server.shutdown()
