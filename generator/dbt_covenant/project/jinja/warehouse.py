"""What Jinja asks the warehouse, answered without one."""

import re
from collections.abc import Callable
from typing import Any

from dbt_covenant.engines.records import engine_named
from dbt_covenant.markers import OTHER_COLUMNS, PACKAGE, PARAMETER, REF, SOURCE, THIS
from dbt_covenant.project.jinja.cross_database import translate_type
from dbt_covenant.project.jinja.placeholders import ColumnName, GuessedType, Placeholder
from dbt_covenant.project.jinja.rendering import Rendering
from dbt_covenant.project.jinja.results import make_result
from dbt_covenant.project.jinja.stand_ins import JinjaRelation, Known, Unknown, key_of_relation
from dbt_covenant.project.sql_text import plain_name

_TYPE_TESTS = ("is_string", "is_number", "is_numeric", "is_integer", "is_float")
_STRING_SIZE = 256
_WHOLE_TABLE = re.compile(r"\s*select\s+\*\s+from\s+([^\s(),;]+)\s*", re.IGNORECASE)


class WarehouseStandIn:
    def __init__(self, dialect: str, current: Callable[[], Rendering], note_statement: Callable[[str], None]) -> None:
        self._dialect, self._current, self._note_statement = dialect, current, note_statement

    def quote(self, identifier: str) -> str:
        return engine_named(self._dialect).quote_name(str(identifier))

    def create_relation(
        self, database: object = None, schema: object = None, identifier: object = None, **_: object
    ) -> JinjaRelation:
        schema, name = (
            PARAMETER if isinstance(each, Unknown) else str(each) for each in (schema or PARAMETER, identifier)
        )
        if schema == THIS and name != self._current().name:
            # Another table in the model's own schema is known by its name alone.
            schema = PARAMETER
        is_marked = schema.startswith((REF, SOURCE, PACKAGE, THIS))
        return JinjaRelation(schema if is_marked else plain_name(schema), plain_name(name))

    def get_relation(
        self, database: object = None, schema: object = None, identifier: object = None
    ) -> JinjaRelation | None:
        return self.load_relation(self.create_relation(database, schema, identifier))

    def load_relation(self, relation: JinjaRelation) -> JinjaRelation | None:
        """A model's own table is missing in its first build, and any other is there."""
        model = self._current()
        if model.parsed_for:
            return None
        schema, name = key_of_relation(relation)
        is_own = schema == THIS or (name == model.name and not schema.startswith(SOURCE))
        return relation if (model.holds("incremental") if is_own else not model.holds("absent")) else None

    def get_columns_in_relation(self, relation: object) -> list[Known]:
        """Where not all are known: the known ones, those that the model looks for, and one that stands for the rest."""
        model, key = self._current(), key_of_relation(relation)
        if model.parsed_for or (key[0] == THIS and not model.holds("incremental")):
            return []
        schema = model.surroundings.find_schema(key)
        names: list[str] = [ColumnName(name) for name in schema.names if name]
        if schema.is_open:
            model.has_stand_ins = True
            sought = () if model.condition == "absent" else model.sought.get(key, ())
            more = {name.lower(): name for name in sought if re.fullmatch(r"[^\W\d]\w*", name)}
            names += [ColumnName(name) for lowered, name in more.items() if lowered not in schema.names]
            names.append(Placeholder(OTHER_COLUMNS, model, key))
        return [*map(self._describe_column, names)]

    def get_missing_columns(self, from_relation: object, to_relation: object) -> list[Known]:
        """Of a table whose columns are not all known, none is missing, and then each that it is not known to have."""
        model = self._current()
        schema = model.surroundings.find_schema(key_of_relation(to_relation))
        if schema.is_open:
            model.has_stand_ins = True
            if not model.holds("absent"):
                return []
        return [each for each in self.get_columns_in_relation(from_relation) if each.name not in schema.names]

    def get_columns_in_query(self, select_sql: str) -> Any:
        if self._current().parsed_for:
            return []
        if whole := _WHOLE_TABLE.fullmatch(str(select_sql)):
            return [column.name for column in self.get_columns_in_relation(whole[1])]
        return [*map(ColumnName, self.run_query(select_sql).column_names)]

    def execute(self, sql: str, *_: object, **__: object) -> tuple[Known, Any]:
        return Known("the warehouse's response"), self.run_query(sql)

    def run_query(self, sql: str) -> Any:
        model, sql = self._current(), str(sql)
        if model.parsed_for:
            return None
        self._note_statement(sql)
        model.has_stand_ins = True
        result = make_result(sql, self._dialect, model)
        return Unknown("the result of a query") if result is None else result

    def statement(self, name: str = "", *_: object, caller: Callable[[], str], **__: object) -> str:
        model = self._current()
        if not model.parsed_for:
            table = self.run_query(caller())
            rows = table if isinstance(table, Unknown) else table.rows
            model.results[name] = Known("load_result()", table=table, data=rows)
        return ""

    def load_result(self, name: str) -> object:
        return self._current().results.get(name)

    def _describe_column(self, name: str) -> Known:
        kind = GuessedType(translate_type(self._dialect, "string"), self._current())
        types = {"data_type": kind, "dtype": kind, **dict.fromkeys(_TYPE_TESTS, kind.passes)}
        return Known(
            "column", name=name, column=name, quoted=self.quote(name), string_size=lambda: _STRING_SIZE, **types
        )
