"""Writing to standard output."""

import os
import sys

import click


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(text: str) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. The exit code must still tell what was found.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
