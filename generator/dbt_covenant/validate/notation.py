"""How a CSV file writes numbers and dates. It counts as known only if the file's own values leave no doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dbt_covenant.validate.database import Database, text
from dbt_covenant.validate.delimited import Delimited

_SPACES = " '\u00a0\u202f\u2019"
GROUP_MARKS = {"point": f"[,{_SPACES}]", "comma": f"[.{_SPACES}]"}
NUMBERS = {
    name: rf"[+-]?([1-9]\d{{0,2}}({GROUP_MARKS[name]}\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
    for name, mark in (("point", "."), ("comma", ","))
}
NULL_WORDS = ("null", "na", "n/a", "#n/a", "nan", "\\n")
YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"


@dataclass(frozen=True)
class Notation:
    """Without `decimal`, a number has a point and no marks between thousands. Without `dates`, the year is first."""

    decimal: Literal["point", "comma", "ambiguous"] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    # Columns in which some dates have the year first. A date in another order is not guessed at there.
    year_first: frozenset[str] = frozenset()

    def of(self, column: str) -> "Notation":
        return replace(self, dates=None) if column in self.year_first else self


@dataclass(frozen=True)
class Spelling:
    """What the user says of how a file is written."""

    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    nulls: Sequence[str] = ()
    encoding: str | None = None

    @property
    def notation(self) -> Notation:
        return Notation(self.decimal, self.dates)


def survey_notation(
    database: Database, table: Delimited, given: Notation, numbers: Sequence[str], dates: Sequence[str]
) -> Notation:
    """What is `given`, and the rest as the raw columns of `numbers` and `dates` show it."""
    if numbers and not given.decimal:
        given = replace(given, decimal=_decimal(database, table, numbers))
    return _with_dates(database, table, given, dates) if dates and not given.dates else given


def _decimal(
    database: Database, table: Delimited, columns: Sequence[str]
) -> Literal["point", "comma", "ambiguous"] | None:
    tests = ", ".join(f"regexp_full_match(cell, {text(pattern)}) as {name}" for name, pattern in NUMBERS.items())
    [(points, commas, open_points, open_commas, grouped)] = database.rows(
        f"""
        select
            count(*) filter (point and not comma), count(*) filter (comma and not point),
            count(*) filter (point and comma and cell like '%.%'),
            count(*) filter (point and comma and cell like '%,%'),
            count(*) filter (point and regexp_matches(cell, {text(GROUP_MARKS["point"])}))
        from (
            select cell, {tests}
            from (select trim(unnest([{", ".join(columns)}])) as cell from ({table.query}) where malformed is null)
            where not regexp_full_match(cell, '-?\\d+')
        )
        """
    )
    if commas > points:
        return "comma"
    # A spreadsheet separates cells with semicolons where the comma is the decimal mark.
    if not points and (open_commas or (open_points and table.delimiter == ";")):
        return "ambiguous"
    return "point" if grouped else None


def _with_dates(database: Database, table: Delimited, given: Notation, columns: Sequence[str]) -> Notation:
    figures = ", ".join(
        f"[max(regexp_matches(trim({column}), {text(YEAR_FIRST)})::int), "
        + ", ".join(f"max(try_cast(regexp_extract(trim({column}), {text(YEAR_LAST)}, {n}) as int))" for n in (1, 2))
        + "]"
        for column in columns
    )
    [row] = database.rows(f"select {figures} from ({table.query}) where malformed is null")
    found = dict(zip(columns, row, strict=True))
    year_first = frozenset(column for column in columns if found[column][0])
    day_first, day_second = (any((found[c][n] or 0) > 12 for c in {*columns} - year_first) for n in (1, 2))
    return given if day_first == day_second else Notation(given.decimal, "dmy" if day_first else "mdy", year_first)
