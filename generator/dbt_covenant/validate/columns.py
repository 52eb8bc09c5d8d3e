"""Which column of a file holds each field, and the SQL that reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.document import show_text
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.findings import CannotCheck
from dbt_covenant.validate.conversions import ambiguity, from_json, from_text
from dbt_covenant.validate.database import ENGINE, text
from dbt_covenant.validate.documents import Documents
from dbt_covenant.validate.inputs import Parquet
from dbt_covenant.validate.notation import Notation
from dbt_covenant.validate.package import Package
from dbt_covenant.validate.table import DataFile


@dataclass(frozen=True)
class FileColumn:
    field: Field
    table: DataFile
    # Its place among the table's names, if it is there.
    index: int | None
    # The column as a whole is missing, or is stored as this other type.
    is_missing: bool = False
    stored_as: str | None = None

    @property
    def is_usable(self) -> bool:
        return not self.is_missing and not self.stored_as

    @property
    def raw(self) -> str:
        return f"raw_{self.index}"

    @property
    def needs_parsing(self) -> bool:
        return self.index is not None and not isinstance(self.table, Parquet)

    def value(self, notation: Notation, nulls: Sequence[str]) -> str:
        """NULL also where the cell is not of the field's type."""
        if self.index is None or self.stored_as:
            read = "null"
        elif isinstance(self.table, Parquet):
            read = self.raw
        elif isinstance(self.table, Documents):
            read = from_json(self.raw, self.field)
        else:
            read = from_text(self.raw, self.field, notation.of(self.raw))
            read = f"case when {self.is_written(nulls)} then {read} end" if nulls else read
        return f"cast({read} as {ENGINE.type(self.field.type)})"

    def is_written(self, nulls: Sequence[str]) -> str:
        if isinstance(self.table, Documents):
            return f"{self.raw} is not null"
        blanks = [*nulls, *([] if self.field.type.kind == "string" else [""])]
        return f"trim({self.raw}) not in ({', '.join(map(text, blanks))})" if blanks else f"{self.raw} is not null"

    def is_ambiguous(self, cell: str, notation: Notation) -> str | None:
        return None if isinstance(self.table, Documents) else ambiguity(cell, self.field, notation.of(self.raw))


def possible_names(field: Field) -> list[str]:
    """A file may hold the published name, or be the upstream table from which it is renamed."""
    return list(dict.fromkeys([field.name, upstream_column(field) or field.name]))


def match_columns(contract: Contract, table: DataFile, package: Package) -> list[FileColumn]:
    columns = list(_columns(contract, table, package))
    if table.names and all(column.index is None for column in columns):
        # The first row of a CSV file may be data rather than a header, so it is not printed.
        found = f"its keys are {', '.join(map(show_text, table.names[:8]))}" if isinstance(table, Documents) else ""
        fields = ", ".join(show_text(field.name) for field in contract.fields[:3])
        raise CannotCheck(
            f"{table.label} has none of the fields of {contract.name}, such as {fields}; "
            f"{found or 'it needs a header row that names them'}"
        )
    return columns


def _columns(contract: Contract, table: DataFile, package: Package) -> Iterator[FileColumn]:
    is_json = isinstance(table, Documents)
    # A warehouse ignores letter case. The program that reads a payload does not.
    fold = str if is_json and contract.kind != "table" else str.lower
    for field in contract.fields:
        matches = (
            [n for n, each in enumerate(table.names) if fold(each) == fold(name)] for name in possible_names(field)
        )
        found = next(filter(None, matches), [])
        if len(found) > 1:
            names = " and ".join(show_text(table.names[n]) for n in found)
            raise CannotCheck(f"{table.label}:{table.header_line}: {names} both name one field. Keep one of them.")
        if not found:
            # JSON may leave out a key that is NULL, so there the `required` check reports the rows instead.
            is_optional = (not field.required and field.name not in contract.grain) or field.default is not None
            yield FileColumn(field, table, None, not is_json and not (contract.kind != "table" and is_optional))
        elif isinstance(table, Parquet) and not package.type_fits(table.types[found[0]], ENGINE.type(field.type)):
            yield FileColumn(field, table, found[0], stored_as=table.types[found[0]].lower())
        else:
            yield FileColumn(field, table, found[0])
