"""A stored table as the passes see it: which fields of which datasets reach each column, and with what values."""

from collections.abc import Callable
from typing import NamedTuple

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.outcomes import ANY_OUTCOME, Outcomes, Scalar
from dbt_covenant.sql.schema import Schema, UnknownKind


class Dataset(NamedTuple):
    contract: str
    major: int
    # Whether it is read before the published view shapes it.
    upstream: bool = False


class Origin(NamedTuple):
    dataset: Dataset
    field: str


# The fields that a value is computed from.
Sources = frozenset[Origin]
NO_SOURCES: Sources = frozenset()


class Variable(NamedTuple):
    """An enum field in one row. The two sides of a self-join are two variables."""

    origin: Origin
    # Bit n of a mask stands for value n. The first value is NULL, which also stands for rows without the field.
    values: tuple[Scalar, ...]
    # The mask of the values that filters have removed.
    excluded: int = 0


class TableColumn(NamedTuple):
    name: str
    sources: Sources = NO_SOURCES
    # Its variables are numbered as in the table's list.
    outcomes: Outcomes = ANY_OUTCOME


class UnknownPart(NamedTuple):
    """Any number of columns whose names are not known. Those of a dataset are the ones that it does not promise."""

    kind: UnknownKind = "unlisted"
    dataset: Dataset | None = None
    sources: Sources = NO_SOURCES


class Table(NamedTuple):
    columns: tuple[TableColumn, ...] = ()
    unknown: tuple[UnknownPart, ...] = ()
    variables: tuple[Variable, ...] = ()
    # The dataset that it is, and the field that its readers must filter on.
    dataset: Dataset | None = None
    definition_field: str | None = None

    def column(self, name: str) -> TableColumn | None:
        return next((column for column in self.columns if column.name == name), None)

    @property
    def schema(self) -> Schema:
        return Schema(tuple([column.name for column in self.columns]), tuple([part.kind for part in self.unknown]))

    @property
    def has_fields(self) -> bool:
        """Whether reading it may be reading a dataset."""
        return any(column.sources for column in self.columns) or any(p.dataset or p.sources for p in self.unknown)


UNKNOWN_TABLE = Table(unknown=(UnknownPart(),))
FindTable = Callable[[TableKey], Table]
