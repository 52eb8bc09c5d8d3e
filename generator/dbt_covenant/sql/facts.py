"""What the analysis of one SQL text found."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.outcomes import Scalar
from dbt_covenant.sql.schema import How, Use
from dbt_covenant.sql.tables import Dataset, Origin

TestKind = Literal["mapping", "flag", "filter"]


class Spot(NamedTuple):
    """A position in the user's file. Where there is none, `compiled_line` gives the one in dbt's compiled SQL."""

    line: int = 1
    column: int = 1
    compiled_line: int = 0


# From an offset in the SQL that was analysed.
Locate = Callable[[int], Spot]


class Read(NamedTuple):
    spot: Spot
    how: How


class EnumTest(NamedTuple):
    """A place where the values of an enum field part ways."""

    origin: Origin
    kind: TestKind
    spot: Spot
    # The values that get here, those that it names, and those for which it can be true.
    reaching: frozenset[Scalar]
    named: frozenset[Scalar]
    passing: frozenset[Scalar]
    # Of a mapping: what each value without a branch turns into.
    unbranched: Mapping[Scalar, str] = {}


class Mismatch(NamedTuple):
    """A literal that no value of the field can match."""

    origin: Origin
    literal: Scalar
    spot: Spot


class Gap(NamedTuple):
    reason: str
    spot: Spot = Spot()


class Facts(NamedTuple):
    scans: Mapping[Dataset, Spot] = {}
    # The scans that no filter holds to a value of the definition field.
    unpinned: Mapping[Dataset, Spot] = {}
    # Stars that bring a dataset's columns to the output.
    stars: Mapping[Dataset, Spot] = {}
    # Direct reads, also of columns that the dataset does not promise.
    reads: Mapping[Origin, Read] = {}
    # Uses of a field or of anything computed from it, in this text or an earlier model.
    uses: Mapping[tuple[Origin, Use], Spot] = {}
    tests: tuple[EnumTest, ...] = ()
    mismatches: tuple[Mismatch, ...] = ()
    # Comparisons of an enum field that pass through a function with unknown results.
    unevaluated: Mapping[Origin, Spot] = {}
    # Every table that it names.
    tables: Mapping[TableKey, Spot] = {}
    gaps: tuple[Gap, ...] = ()

    def merge(self, other: "Facts") -> "Facts":
        """The facts of two renderings of one file."""
        pairs: Iterator[tuple[Any, Any]] = zip(self, other, strict=True)
        parts: list[Any] = [a + tuple(x for x in b if x not in a) if isinstance(a, tuple) else b | a for a, b in pairs]
        return Facts(*parts)
