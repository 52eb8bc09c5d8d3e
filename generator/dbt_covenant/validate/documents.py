"""JSON: a list of objects, an object on each line, or objects one after the other."""

import itertools
import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import duckdb

from dbt_covenant.findings import CannotCheck
from dbt_covenant.validate.database import Database, text
from dbt_covenant.validate.table import DataFile

# Only a file of lines can be searched for a row without holding all of it.
_LARGEST_SEARCHED = 64 * 2**20
_MOST_KEYS = 5000
_BETWEEN = re.compile(r"[\s,]*")


def pointer(key: str) -> str:
    return text("/" + key.replace("~", "~0").replace("/", "~1"))


class Documents(DataFile):
    def __init__(self, database: Database, label: str, file: Path, head: str) -> None:
        super().__init__(label, file)
        self._database, self._layout = database, _layout(head)
        self._records = (
            f"read_json_objects({text(str(file))}, format='{self._layout}', hive_partitioning=false, "
            f"ignore_errors={self._layout == 'newline_delimited'})"
        )
        try:
            # The keys come in the order of the fullest object.
            keys = database.rows(
                "select key, bool_or(list_unique(keys) < len(keys)) from ("
                "select keys, unnest(keys) as key, generate_subscripts(keys, 1) as position "
                f"from (select distinct json_keys(json) as keys from {self._records})"
                ") group by key order by min([-len(keys), position]), key"
            )
        except duckdb.Error:
            for _ in self._starts():
                pass
            raise CannotCheck(f"{label}: this is not valid JSON, or one object is larger than 16 MB") from None
        self.names = [key for key, _ in keys]
        if len(keys) > _MOST_KEYS:
            raise CannotCheck(f"{label}: its objects have over {_MOST_KEYS:,} different keys, so they are not rows")
        raw = "".join(f"nullif(found[{n + 1}], 'null') as raw_{n}, " for n in range(len(self.names)))
        # Of a repeated key, DuckDB takes the first value, and most programs the last.
        repeats = "when list_unique(json_keys(json)) < len(json_keys(json)) then 'a key is repeated' "
        self.query = (
            f"select {raw}malformed from ("
            f"select json_extract(json, [{', '.join(map(pointer, self.names or ['']))}]) as found, "
            "case when json is null then 'not valid JSON' when json not like '{%' then 'not an object' "
            f"{repeats if any(is_repeated for _, is_repeated in keys) else ''}end as malformed from {self._records})"
        )

    def holds(self, names: Sequence[str]) -> list[str]:
        # Once minified, a key is the only place where these characters can stand: in a string its quotes are escaped.
        keys = (f"{json.dumps(name, ensure_ascii=False)}:" for name in names)
        tests = (f"bool_or(contains(whole, {text('{' + key)}) or contains(whole, {text(',' + key)}))" for key in keys)
        minified = f"select lower(json(json)) as whole from {self._records}"
        [found] = self._database.rows(f"select {', '.join(tests)} from ({minified})")
        return list(itertools.compress(names, found))

    def lines(self, rows: Collection[int], total: int) -> dict[int, int]:
        starts = itertools.islice(self._starts(), max(rows))
        return {row: line for row, line in enumerate(starts, 1) if row in rows}

    def _starts(self) -> Iterator[int]:
        if self._layout == "newline_delimited":
            with self.file.open("rb") as stream:
                yield from (number for number, line in enumerate(stream, 1) if line.strip())
        elif self.file.stat().st_size <= _LARGEST_SEARCHED:
            yield from self._starts_in(self.file.read_text(encoding="utf-8", errors="replace"))

    def _starts_in(self, whole: str) -> Iterator[int]:
        decoder = json.JSONDecoder(parse_int=str)
        position, line, counted = whole.index("[") + 1 if self._layout == "array" else 0, 1, 0
        try:
            while (gap := _BETWEEN.match(whole, position)) and whole[gap.end() : gap.end() + 1] not in ("", "]"):
                line, counted = line + whole.count("\n", counted, gap.end()), gap.end()
                yield line
                _, position = decoder.raw_decode(whole, gap.end())
            if self._layout == "array":
                # What is left to find is between the objects, such as a comma too many.
                decoder.decode(whole)
        except json.JSONDecodeError as error:
            raise CannotCheck(f"{self.label}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None
        except RecursionError:
            raise CannotCheck(f"{self.label}:{line}: the JSON is nested too deep to read") from None


def _layout(head: str) -> str:
    if head.lstrip().startswith("["):
        return "array"
    lines = [line.rstrip() for line in head.lstrip().split("\n") if line.strip()][:2]
    is_lines = lines[1:] and lines[1].lstrip().startswith("{") and lines[0] != "{"
    is_lines = is_lines or (lines[1:] and lines[0].endswith("}") and lines[0].count("{") == lines[0].count("}"))
    return "newline_delimited" if is_lines and not lines[0].endswith(("[", ":")) else "unstructured"
