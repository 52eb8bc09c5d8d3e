"""Signs of life on standard error, while something slow goes on."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from dbt_covenant.wording import escape_line

_SECONDS_BETWEEN = 10


@contextmanager
def show_progress(doing: str) -> Iterator[None]:
    done, start = threading.Event(), time.monotonic()

    def remind() -> None:
        while not done.wait(_SECONDS_BETWEEN):
            click.echo(f"  still at it after {time.monotonic() - start:.0f} s", err=True)

    click.echo(f"{escape_line(doing)}...", err=True)
    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        done.set()
