"""What a contract remembers of the ODCS document that it was read from."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from dbt_covenant.findings import Place

# The custom property that holds the keys for which the standard has no place.
OWN = "covenant"
INCOMPLETE = "odcs-incomplete"


class Remark(NamedTuple):
    """Something that was `assumed` for want of a key, a promise that is `unenforced`, or a key that is `documented`."""

    place: Place
    kind: Literal["assumed", "unenforced", "documented"]
    text: str
    help: str = ""


@dataclass(frozen=True, eq=False)
class OdcsDocument:
    """`data` is the whole file, and `place` is where this document starts in it."""

    data: bytes
    place: Place
    remarks: tuple[Remark, ...]


class OdcsOrigin(NamedTuple):
    document: OdcsDocument
    # Which entry of `schema` the contract is.
    position: int
    # Whether `from` was taken from the object's name.
    upstream_assumed: bool


def own_property(keys: str) -> str:
    """How to write keys of ours in an ODCS file."""
    return f"`customProperties: [{{property: {OWN}, value: {{{keys}}}}}]`"
