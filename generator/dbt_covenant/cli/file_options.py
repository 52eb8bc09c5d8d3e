"""The flags that say how a data file is written."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Step = TypeVar("Step", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2027 in CSV."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark in CSV."),
    click.option("--null", "nulls", multiple=True, metavar="TEXT", help="A CSV cell that means NULL, such as NA."),
    click.option("--encoding", metavar="NAME", help="Of a file that is not UTF-8, UTF-16 or UTF-32."),
)


def file_options(step: Step) -> Step:
    """Adds the keyword arguments `dates`, `decimal`, `nulls` and `encoding` to a command."""
    for option in reversed(_OPTIONS):
        step = option(step)
    return step
