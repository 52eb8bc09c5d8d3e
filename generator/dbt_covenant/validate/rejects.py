"""The rejected rows, as they were written, with where each came from and what it broke."""

import os
import re
import shutil
from pathlib import Path

from dbt_covenant.findings import CannotCheck
from dbt_covenant.validate.database import Database, quote_name, text
from dbt_covenant.validate.documents import Documents
from dbt_covenant.validate.judge import select_blocking_offences
from dbt_covenant.validate.verdicts import BatchJudgement

_FORMATS = {
    ".csv": "csv",
    ".tsv": "csv, delimiter '\t'",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json, array true",
    ".parquet": "parquet",
}

# A spreadsheet runs a cell that starts like this, unless it is a number. Python and DuckDB read both patterns alike.
_FORMULA = r"^[\t\r\n ]*[-+=@]"
_NUMBER = "[\\t ]*[-+]([0-9]+([.,][0-9]+|[ '\u00a0\u202f][0-9]{3})*[.]?|[.,][0-9]+)([eE][-+]?[0-9]+)? *"


class Rejects:
    def __init__(self, database: Database, path: Path, is_raw: bool = False) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise CannotCheck(f"--rejects takes its format from the ending, which is one of {', '.join(_FORMATS)}")
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise CannotCheck(f"cannot write {path}: it must be a plain file in a folder that exists")
        self._database, self._path, self._format = database, path, _FORMATS[path.suffix.lower()]
        self._tables: list[str] = []
        self._escapes_formulas = self._format.startswith("csv") and not is_raw

    def add(self, judgement: BatchJudgement) -> None:
        # One `bool_or` for each rule, because DuckDB can spill those to disk, and cannot spill `string_agg`.
        names = "".join(
            f", case when bool_or(verdict = {n}) then {text(verdict.name)} end"
            for n, verdict in enumerate(judgement.verdicts)
            if verdict.count
        )
        broken = (
            f"select covenant_row as number, concat_ws('; ', null{names}) as rules "
            f"from {select_blocking_offences(judgement.verdicts)} group by 1"
        )
        for part in judgement.parts:
            table = part.table
            cell = "raw_{} ->> '$'" if isinstance(table, Documents) and self._format.startswith("csv") else "raw_{}"
            cells = "".join(f"{cell.format(n)} as {quote_name(name)}, " for n, name in enumerate(table.names) if name)
            # Numbering the rows takes a pass on one thread, which a clean file is spared.
            rows = f"select *, row_number() over () as n from ({table.query}){'' if judgement.rejected else ' limit 0'}"
            self._tables.append(f"rejects_{len(self._tables)}")
            self._database.rows(
                f"create table {self._tables[-1]} as "
                f"select {cells}{text(table.label)} as covenant_file, n as covenant_row, rules as covenant_rules "
                f"from ({rows}) join ({broken}) on number = n + {part.start} order by n"
            )

    def write(self) -> None:
        written = self._database.new_file()
        rows = " union all by name ".join(f"from {table}" for table in self._tables)
        if self._escapes_formulas:
            names = [name for name, *_ in self._database.rows(f"describe {rows}")]
            rows = f"select {', '.join(map(_select_inert, names))} from ({rows}) as rejected"
        self._database.rows(f"copy ({rows}) to {text(str(written))} (format {self._format})")
        # Staged in the target's folder, so that an earlier file is replaced whole or not at all.
        staged = self._path.with_name(f".covenant-{os.getpid()}")
        try:
            shutil.move(written, staged)
            staged.replace(self._path)
        finally:
            staged.unlink(missing_ok=True)


def _select_inert(name: str) -> str:
    """A column with an apostrophe before each cell, and before its header, that a spreadsheet would run."""
    cell = f"cast(rejected.{quote_name(name)} as varchar)"
    is_formula = f"regexp_matches({cell}, {text(_FORMULA)}) and not regexp_full_match({cell}, {text(_NUMBER)})"
    header = f"'{name}" if re.match(_FORMULA, name) and not re.fullmatch(_NUMBER, name) else name
    return f"case when {is_formula} then '''' || {cell} else {cell} end as {quote_name(header)}"
