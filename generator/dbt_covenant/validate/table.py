"""A data file as something to select from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class DataFile:
    """`query` gives the rows in the file's order: `raw_0` and so on for each of `names`, and `malformed`.

    That last says in words why a row could not be taken apart, and is otherwise NULL.
    """

    label: str
    file: Path
    names: list[str] = field(default_factory=list)
    query: str = ""
    header_line: int = 1

    def lines(self, rows: Collection[int], total: int) -> dict[int, int]:
        """The line on which each of some rows starts, where the file has lines. Rows count from 1."""
        return {}

    def repair(self) -> bool:
        """After DuckDB has refused the file: make it readable, or raise with the cause. False if neither applies."""
        return False

    def holds(self, names: Sequence[str]) -> list[str]:
        """Those of some names, in lower case, that the file has at any depth."""
        return [name for name in names if name in map(str.lower, self.names)]


def count_lines(file: Path) -> int:
    lines, last = 0, b"\n"
    with file.open("rb") as stream:
        while chunk := stream.read(2**22):
            lines, last = lines + chunk.count(b"\n"), chunk[-1:]
    return lines if last == b"\n" else lines + 1
