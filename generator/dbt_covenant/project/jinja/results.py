"""The result of a query in Jinja, in the shape of the agate table that dbt gives."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dbt_covenant.markers import PARAMETER, RESULT, TableKey
from dbt_covenant.project.jinja.placeholders import ResultValue
from dbt_covenant.project.jinja.rendering import Rendering
from dbt_covenant.project.jinja.stand_ins import Known
from dbt_covenant.project.sql_text import Unrendered

_NO_CODE = re.compile(r"'(?:[^'\\]|\\.)*'|--.*|/\*[\s\S]*?\*/")
_AS_VALUE = r"(?:[=<>]|\b(?:between|limit|interval|date|timestamp)|\bin\s*\([^()]*)\s*$"
_NEARBY = 200


class _Selected(NamedTuple):
    name: str
    # The table and the column that it passes on unchanged, if it does.
    origin: tuple[TableKey, str] | None = None
    # Whether it is computed, as by `max` or `count`, and so is no column's name.
    is_computed: bool = False


class NamedItems(Sequence[Any]):
    """A row, or a table's columns: a sequence whose items can also be had by name."""

    def __init__(self, names: Sequence[str], items: Sequence[Any]) -> None:
        self._names, self._items = tuple(names), tuple(items)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._items[key]
        return {name.lower(): item for name, item in self.items()}[key.lower()]

    def __len__(self) -> int:
        return len(self._items)

    def get(self, key: str, default: object = None) -> Any:
        return self[key] if key.lower() in map(str.lower, self._names) else default

    def keys(self) -> tuple[str, ...]:
        return self._names

    def values(self) -> tuple[Any, ...]:
        return self._items

    values_distinct = values_without_nulls = values

    def items(self) -> list[tuple[str, Any]]:
        return [*zip(self._names, self._items, strict=False)]


class ResultTable(Known):
    def __init__(self, columns: dict[str, Sequence[object]]) -> None:
        height = max(map(len, columns.values()), default=0)
        cells = [[*itertools.islice(itertools.cycle(each), height)] for each in columns.values()]
        self._rows = [NamedItems([*columns], row) for row in zip(*cells, strict=False)]
        named = NamedItems([*columns], [NamedItems((), each) for each in cells])
        own = {"rows": self._rows, "columns": named, "column_names": (*columns,), "print_table": lambda **_: ""}
        super().__init__("the result of a query", **own)

    def __getitem__(self, index: Any) -> Any:
        return getattr(self, index) if isinstance(index, str) else self._rows[index]

    def __iter__(self) -> Iterator[NamedItems]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __str__(self) -> str:
        raise Unrendered("it needs the result of a query")


def make_result(sql: str, dialect: str, model: Rendering) -> ResultTable | None:
    """None if the text does not show which columns the result has."""
    selected = _read_select_list(sql, dialect)
    if selected is None:
        return None
    return ResultTable({each.name: _make_values(each, sql, model) for each in selected})


def check_results_are_values(sql: str) -> None:
    """Raises `Unrendered` if a result may name a column or a table, since what the SQL reads is then unknown."""
    code = _NO_CODE.sub("''", sql).lower().replace('"', "").replace("`", "") if RESULT in sql else ""
    aliases = set(re.findall(rf"\bas\s+(\w*{RESULT}\w*)", code))
    for use in re.finditer(rf"\b\w*{RESULT}\w*", code):
        if use[0] in aliases or use[0].endswith("_computed"):
            continue
        if not re.search(_AS_VALUE, code[max(use.start() - _NEARBY, 0) : use.start()]):
            raise Unrendered("it takes the names of columns or tables from the result of a query")


def _make_values(selected: _Selected, sql: str, model: Rendering) -> Sequence[object]:
    if selected.origin and (known := model.surroundings.find_values(*selected.origin)):
        return known
    # The hash lets `diff` see that a value comes from another query than before.
    query = f"{selected.name} {' '.join(sql.lower().split())}"
    text = RESULT + hashlib.sha256(query.encode(errors="replace")).hexdigest()[:6]
    sought = [] if model.condition == "absent" else model.sought.get(text, [])
    return [*sought, ResultValue(f"{text}_computed" if selected.is_computed else text, model, text)]


def _read_select_list(sql: str, dialect: str) -> list[_Selected] | None:
    from sqlglot import exp

    from dbt_covenant.sql.binding.binder import table_key
    from dbt_covenant.sql.parsing import parse_statements

    statements, _ = parse_statements(sql, dialect)
    query = statements[-1][0] if statements else None
    if not isinstance(query, exp.Query) or any(item.is_star for item in query.selects):
        return None
    tables = {table_key(table) for table in query.find_all(exp.Table)}
    is_plain = len(tables) == 1 and len([*query.find_all(exp.Select)]) == 1
    found = []
    for position, item in enumerate(query.selects):
        value = item.unalias()
        is_column = is_plain and isinstance(value, exp.Column) and PARAMETER not in value.name
        is_computed = not tables or bool(value.find(exp.Min, exp.Max, exp.Count, exp.Sum, exp.Avg))
        origin = (min(tables), value.name.lower()) if is_column else None
        found.append(_Selected(item.output_name or f"column_{position}", origin, is_computed))
    return found
