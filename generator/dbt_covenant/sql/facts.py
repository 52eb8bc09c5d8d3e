"""What the analysis of one SQL text found."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.outcomes import Scalar
from dbt_covenant.sql.schema import How, Use
from dbt_covenant.sql.tables import Dataset, Origin, Sources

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


class Multiplicity(NamedTuple):
    """Something that is known to tell rows apart, and so to repeat any value that does not depend on it."""

    dataset: Dataset
    # Such as "items has one row for each order_id, line_no".
    text: str
    # The file and line of the first join that paired these rows with fewer.
    join: str = ""
    is_redelivery: bool = False


class DoubleCount(NamedTuple):
    spot: Spot
    call: str
    origin: Origin
    cause: Multiplicity


class UnitMismatch(NamedTuple):
    spot: Spot
    # Such as "`a + b` adds".
    action: str
    one: Origin
    other: Origin


class MixedCurrency(NamedTuple):
    spot: Spot
    call: str
    origin: Origin


class DatasetJoin(NamedTuple):
    """It is a fault only if one of the two contracts forbids it."""

    spot: Spot
    one: Dataset
    other: Dataset


FlowFault = DoubleCount | UnitMismatch | MixedCurrency | DatasetJoin


class Clues(NamedTuple):
    """What a text has of the things that a flow fault needs."""

    has_total: bool = False
    has_join: bool = False
    # The fields behind what it sums, averages or counts, and behind each set of values that must have one unit.
    totalled: Sources = frozenset()
    combined: frozenset[Sources] = frozenset()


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
    clues: Clues = Clues()

    def merge(self, other: "Facts") -> "Facts":
        """The facts of two renderings of one file."""
        return Facts(*map(_merge, self, other))


def _merge(one: Any, other: Any) -> Any:
    if isinstance(one, Clues):
        return Clues(*map(_merge, one, other))
    return one + tuple(each for each in other if each not in one) if isinstance(one, tuple) else other | one
