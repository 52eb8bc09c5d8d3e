"""From a path, or standard input, to a table. The content tells the format, whatever the name."""

import codecs
import gzip
import shutil
import sys
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

import duckdb

from dbt_covenant.contract.text import count_lines_before, encoding_of
from dbt_covenant.findings import CannotCheck
from dbt_covenant.validate.database import Database, quote_name, text
from dbt_covenant.validate.delimited import Delimited, not_utf8
from dbt_covenant.validate.documents import Documents
from dbt_covenant.validate.table import DataFile

_HEAD = 2**20
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Parquet(DataFile):
    def __init__(self, database: Database, label: str, file: Path) -> None:
        source = f"read_parquet({text(str(file))}, hive_partitioning=false)"
        try:
            described = database.rows(f"select column_name, column_type from (describe from {source})")
            self._all_names = [name for (name,) in database.rows(f"select name from parquet_schema({text(str(file))})")]
        except duckdb.Error:
            raise CannotCheck(f"{label}: this Parquet file is damaged or cut short") from None
        raw = "".join(f"{quote_name(name)} as raw_{n}, " for n, (name, _) in enumerate(described))
        query = f"select {raw}cast(null as varchar) as malformed from {source}"
        super().__init__(label, file, [name for name, _ in described], query)
        self.types: list[str] = [type for _, type in described]

    def holds(self, names: Sequence[str]) -> list[str]:
        # The first entry names the schema itself.
        return [name for name in names if name in map(str.lower, self._all_names[1:])]


def open_table(
    database: Database, label: str, path: Path | None, wanted: Collection[str] = (), encoding: str | None = None
) -> DataFile:
    """`path` is None for standard input. `wanted` are the names that a header may hold."""
    file = _make_rereadable(database, label, path)
    if _head(file).startswith(b"\x1f\x8b"):
        file = _unpack_gzip(database, label, file)
    head = _head(file)
    if head.startswith(b"PAR1") and b"\0" in head:
        return Parquet(database, label, file)
    if head.startswith(_WORKBOOKS):
        raise CannotCheck(f"{label}: this is a workbook or an archive. Save the sheet as CSV, or unpack the file.")
    # DuckDB reads only plain UTF-8.
    if encoding or encoding_of(head) != "utf-8":
        file = _convert_to_utf8(database, label, file, encoding or encoding_of(head))
        head = _head(file)
    if b"\0" in head:
        raise CannotCheck(f"{label}: this is not CSV, JSON, JSON Lines or Parquet: it holds a NUL byte")
    try:
        start = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError as error:
        raise not_utf8(label, count_lines_before(error) + 1) from None
    if not start.strip():
        raise CannotCheck(f"{label}: the file is empty")
    ending = Path(label.lower().removesuffix(".gz")).suffix
    if ending in (".json", ".jsonl", ".ndjson") or (start.lstrip()[0] in "[{" and ending not in (".csv", ".tsv")):
        return Documents(database, label, file, start)
    return Delimited(database, label, file, start, wanted)


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_HEAD)


def _make_rereadable(database: Database, label: str, path: Path | None) -> Path:
    """A file that can be read more than once, which a pipe cannot."""
    if path and path.is_dir():
        raise CannotCheck(f"{label} is a folder. Name the files in it.")
    if path and not path.exists():
        raise CannotCheck(f"{label}: there is no such file")
    if path and path.is_file():
        path.open("rb").close()
        return database.link(path)
    copy = database.new_file()
    with copy.open("wb") as target:
        if path:
            with path.open("rb") as source:
                shutil.copyfileobj(source, target)
        else:
            shutil.copyfileobj(sys.stdin.buffer, target)
    return copy


def _unpack_gzip(database: Database, label: str, file: Path) -> Path:
    plain = database.new_file()
    try:
        with gzip.open(file) as source, plain.open("wb") as target:
            shutil.copyfileobj(source, target)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CannotCheck(f"{label}: this gzip file is damaged or cut short") from None
    return plain


def _convert_to_utf8(database: Database, label: str, file: Path, encoding: str) -> Path:
    plain, line = database.new_file(), 1
    try:
        # Unlike `iterdecode`, this refuses a codec that is not for text, such as `zip`.
        "".encode(encoding)
        with file.open("rb") as source, plain.open("w", encoding="utf-8", newline="") as target:
            for index, part in enumerate(codecs.iterdecode(iter(lambda: source.read(_HEAD), b""), encoding)):
                target.write(part if index else part.removeprefix("\ufeff"))
                line += part.count("\n")
    except LookupError:
        raise CannotCheck(f"there is no encoding `{encoding}`. Try cp1252, latin-1 or utf-16.") from None
    except UnicodeError as error:
        line += count_lines_before(error) if isinstance(error, UnicodeDecodeError) else 0
        if encoding.lower().startswith("utf-8"):
            raise not_utf8(label, line) from None
        raise CannotCheck(f"{label}:{line}: this is not valid {encoding}. Save it as UTF-8.") from None
    return plain
