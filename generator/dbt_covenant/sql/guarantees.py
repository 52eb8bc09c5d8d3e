"""What is certain about the rows of a table, on what assumptions, and why the rest is not.

An attribute is a number that stands for a column, or for something hidden such as the identity of a row.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.outcomes import ANYTHING, Results, Scalar

Attributes = frozenset[int]
# Each is a sentence for the user, such as "raw.orders.order_id is unique (dbt test)".
Assumptions = frozenset[str]
NO_ATTRIBUTES: Attributes = frozenset()
NO_ASSUMPTIONS: Assumptions = frozenset()

# `untested` and `unknown` only lack a proof. The others are things in the SQL that are known to break promises.
DoubtKind = Literal["untested", "unknown", "rows", "fan-out", "outer join", "null", "literal", "hook"]


class Doubt(NamedTuple):
    """Why a promise cannot be proved, and the line that loses it."""

    kind: DoubtKind
    text: str
    file: str = ""
    line: int = 1
    # What it is about, in words that do not change when lines move: a table, a column or a value.
    subject: str = ""
    # The upstream test that would remove the doubt.
    remedy: str = ""
    # Of an outer join: an attribute that is NULL exactly where the join found no row.
    marker: int | None = None


class ColumnType(NamedTuple):
    family: Literal["number", "text", "boolean", "time", "other"]
    # As the warehouse spells it, in lower case. It is empty where only the family is certain.
    name: str = ""
    is_integer: bool = False


class ColumnFacts(NamedTuple):
    # The ways in which it can be NULL.
    nulls: tuple[Doubt, ...] = ()
    not_null_assumes: Assumptions = NO_ASSUMPTIONS
    # The markers of the outer joins that make it NULL whenever they find no row.
    padded_by: Attributes = NO_ATTRIBUTES
    # Its values other than NULL. UNKNOWN stands for any.
    results: Results = ANYTHING
    results_assume: Assumptions = NO_ASSUMPTIONS
    # Where each of those results comes from, as far as that is known.
    origins: Mapping[Scalar, Doubt] = {}
    # The stored table, as a message names it, and the column of it that this one passes on.
    source: tuple[str, str] | None = None
    # A column of another table that has each of its values, and the test that says so.
    parent: tuple[TableKey, str, str] | None = None
    # Whether it counts from 1, as a row number or a rank does.
    is_row_number: bool = False
    is_nonzero: bool = False


class Dependency(NamedTuple):
    """Rows that agree in `given` agree in `follows`, where NULL agrees with NULL."""

    given: Attributes
    follows: Attributes
    # It holds only among the rows in which none of these is NULL, as for dbt's `unique` test.
    needs: Attributes = NO_ATTRIBUTES
    assumes: Assumptions = NO_ASSUMPTIONS


class Guarantees(NamedTuple):
    """Of a table as its readers see it. Its attributes are numbered from zero, and there are `size` of them."""

    size: int
    # The attributes that together tell its rows apart, each with what to say if a key does not determine it.
    identity: Mapping[int, Doubt]
    # What to say of a column that is not listed.
    unlisted: Doubt
    identity_assumes: Assumptions = NO_ASSUMPTIONS
    columns: Mapping[str, int] = {}
    facts: Mapping[int, ColumnFacts] = {}
    dependencies: tuple[Dependency, ...] = ()
    # The attributes that hold every value of a column in a stored table.
    complete: Mapping[int, frozenset[tuple[TableKey, str]]] = {}
    has_row: bool = False
    types: Mapping[str, ColumnType] = {}


def merge_assumptions(parts: Iterable[Assumptions]) -> Assumptions:
    return NO_ASSUMPTIONS.union(*parts)
