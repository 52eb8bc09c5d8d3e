"""What binding keeps track of across a whole text."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.engines.records import engine_named
from dbt_covenant.markers import PARAMETER, TableKey
from dbt_covenant.sql.plan import Column, Heading, QueryBlock, Step, Unbound, UnknownColumns
from dbt_covenant.sql.schema import Schema

FindSchema = Callable[[TableKey], Schema]


class NamedStep(NamedTuple):
    """What the name of a CTE or of a temporary table stands for."""

    number: int
    schema: Schema
    is_recursive: bool = False


class Binder:
    def __init__(self, text: str, dialect: str, find_schema: FindSchema) -> None:
        self.text, self.dialect, self.find_schema = text, dialect, find_schema
        self.semantics = engine_named(dialect).semantics
        self.next_slot = self.next_step = 0
        self.unbound: list[Unbound] = []
        # What the script itself has made: tables and variables.
        self.created: dict[TableKey, NamedStep] = {}
        self.declared: set[str] = set()
        # Logs, whose growth over a part of the text tells what that part reads.
        self.slots_read: list[int] = []
        self.steps_read: list[int] = []
        # The offsets of the table names that are in the plan.
        self.bound_tables: set[int] = set()

    def new_slots(self, count: int) -> range:
        self.next_slot += count
        return range(self.next_slot - count, self.next_slot)

    def new_slot(self) -> int:
        self.next_slot += 1
        return self.next_slot - 1

    def new_step(self, query: QueryBlock, is_output: bool = False) -> Step:
        self.next_step += 1
        return Step(self.next_step - 1, query, is_output)

    def new_heading(self, schema: Schema) -> tuple[range, Heading]:
        """Slots for one more use of a table."""
        slots = self.new_slots(len(schema.names) + len(schema.unknown))
        unknown = map(UnknownColumns, slots[len(schema.names) :], schema.unknown)
        return slots, Heading(tuple(map(Column, schema.names, slots)), tuple(unknown))


def offset_of(node: exp.Expr) -> int:
    """Where a node starts, as far as sqlglot has kept that."""
    for each in node.dfs():
        if isinstance(each, exp.Column | exp.Table) and (parts := each.parts) and "start" in parts[0].meta:
            return int(parts[0].meta["start"])
        if "start" in each.meta:
            return int(each.meta["start"])
    return offset_of(node.parent) if node.parent else 0


def table_key(node: exp.Table) -> TableKey:
    *qualifiers, name = ".".join(part.name for part in node.parts).lower().split(".")
    schema = qualifiers[-1] if qualifiers else ""
    return "" if PARAMETER in schema else schema, name
