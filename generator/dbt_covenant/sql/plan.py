"""The plan: what a text of SQL means, with every name bound. It is immutable, and knows nothing of contracts.

Each column has a slot, a number that is unique in its plan. An operator sees the slots of the operators below it, and
a `QueryBlock` shows only those of its heading. Each `at` is an offset in the text, and takes no part in comparisons.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.schema import How, Schema, UnknownKind, Use

if TYPE_CHECKING:
    from sqlglot import exp

JoinKind = Literal["inner", "left", "right", "full", "semi", "anti"]


class Column(NamedTuple):
    name: str
    slot: int
    # The offset of the star that passes it on, if one does.
    star: int | None = None
    # Whether a list of names gave it this name, so that it depends on the columns before it.
    by_position: bool = False


class UnknownColumns(NamedTuple):
    """One slot that stands for any number of columns whose names are not known."""

    slot: int
    kind: UnknownKind


class Heading(NamedTuple):
    columns: tuple[Column, ...] = ()
    unknown: tuple[UnknownColumns, ...] = ()

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    @property
    def is_open(self) -> bool:
        return any(each.kind != "unpromised" for each in self.unknown)

    @property
    def slots(self) -> list[int]:
        return [*(column.slot for column in self.columns), *(each.slot for each in self.unknown)]

    @property
    def schema(self) -> Schema:
        return Schema(tuple(column.name for column in self.columns), tuple(each.kind for each in self.unknown))


# Expressions


@dataclass(frozen=True)
class Ref:
    """A column. `text` is its name as written, and is empty where the binder has moved a call out of an expression."""

    slot: int
    at: int = field(default=0, compare=False)
    how: How = field(default="named", compare=False)
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class Unlisted:
    """A column that no table is known to have. `owners` are the slots of the unknown columns that may hold it."""

    name: str
    owners: tuple[int, ...]
    at: int = field(default=0, compare=False)
    how: How = field(default="named", compare=False)
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class Constant:
    kind: Literal["string", "number", "boolean", "null"]
    text: str = ""
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Word:
    """A name that is no column: a member of a struct, a parameter, or a word that the engine provides."""

    text: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Call:
    """A function or an operator, as sqlglot names it and its arguments. AND and OR take any number of operands."""

    kind: "type[exp.Expr]"
    operands: "tuple[Expression, ...]" = ()
    # The name of the argument that each operand is, or is part of.
    roles: tuple[str, ...] = ()
    # The arguments that are no expressions. One that is a list of operands stands here as an empty tuple.
    options: tuple[tuple[str, Any], ...] = ()
    at: int = field(default=0, compare=False)

    def operand(self, role: str) -> "Expression | None":
        return self.operands[self.roles.index(role)] if role in self.roles else None

    def operands_in(self, role: str) -> "list[Expression]":
        return [operand for each, operand in zip(self.roles, self.operands, strict=True) if each == role]

    def option(self, name: str) -> Any:
        return next((value for key, value in self.options if key == name), None)

    def with_operands(self, operands: "tuple[Expression, ...]") -> "Call":
        return Call(self.kind, operands, self.roles, self.options, self.at)

    @cached_property
    def digest(self) -> str:
        """Stands in for `==` where calls share their parts, and comparing them in full would take exponential time."""
        parts = sorted(zip(self.roles, map(digest_of, self.operands), strict=True), key=lambda part: part[0])
        options = sorted(repr(option) for option in self.options if option[1] != ())
        return blake2b(f"{self.kind.key}{parts}{options}".encode(errors="replace"), digest_size=12).hexdigest()

    @cached_property
    def size(self) -> int:
        return 1 + sum(operand.size if isinstance(operand, Call) else 1 for operand in self.operands)


@dataclass(frozen=True)
class Choice:
    """One of several values. With `are_equal` any will do, as for the key that an inner join's USING merges."""

    operands: "tuple[Expression, ...]"
    are_equal: bool = False
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Subquery:
    query: "QueryBlock"
    is_exists: bool = False
    # The slots of enclosing queries that it reads.
    correlated: tuple[int, ...] = ()
    at: int = field(default=0, compare=False)


Expression: TypeAlias = Ref | Unlisted | Constant | Word | Call | Choice | Subquery
NULL = Constant("null")


class Definition(NamedTuple):
    slot: int
    expression: Expression


# Operators


@dataclass(frozen=True)
class TableScan:
    """A stored table. `slots` has one for each name of the schema, and then one for each of its unknown parts."""

    table: TableKey
    schema: Schema
    slots: range
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class StepScan:
    """One more use of a CTE or a temporary table, with slots of its own in the order of that step's heading."""

    step: int
    name: str
    slots: range
    # A recursive CTE has more rows than its step shows.
    is_recursive: bool = False
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Values:
    rows: tuple[tuple[Expression, ...], ...]
    slots: range
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Filter:
    input: "Operator"
    condition: Expression


@dataclass(frozen=True)
class Projection:
    """Adds columns. A definition may use those before it."""

    input: "Operator"
    definitions: tuple[Definition, ...]


@dataclass(frozen=True)
class Join:
    left: "Operator"
    right: "Operator"
    kind: JoinKind = "inner"
    conditions: tuple[Expression, ...] = ()
    # Such as ASOF or POSITIONAL, where the conditions alone do not say which rows are paired.
    method: str = ""
    # Whether the right side reads columns from outside itself.
    is_lateral: bool = False
    # What the query calls the right side.
    name: str = field(default="", compare=False)
    at: int = field(default=0, compare=False)
    # It tells this operator from all others in the plan.
    number: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Aggregate:
    input: "Operator"
    keys: tuple[Expression, ...]
    definitions: tuple[Definition, ...]
    # ROLLUP, CUBE and GROUPING SETS, whose members are among the keys.
    sets: tuple[Expression, ...] = ()
    at: int = field(default=0, compare=False)
    number: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Window:
    input: "Operator"
    definitions: tuple[Definition, ...]


@dataclass(frozen=True)
class Distinct:
    """One row for each value of the keys. With `is_on` it is the first in the order of a `Sort` just below."""

    input: "Operator"
    keys: tuple[Expression, ...]
    is_on: bool = False
    at: int = field(default=0, compare=False)
    number: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Sort:
    input: "Operator"
    keys: tuple[Expression, ...]


@dataclass(frozen=True)
class Limit:
    input: "Operator"
    # LIMIT or FETCH, and OFFSET.
    clauses: tuple[Expression, ...]
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class SetOperation:
    kind: Literal["union", "intersect", "except"]
    is_distinct: bool
    branches: "tuple[QueryBlock, ...]"
    # For each column of the result, its slot and what each branch gives for it.
    columns: tuple[tuple[int, tuple[Expression, ...]], ...]
    # `guess` pairs columns by name because their positions are unknown.
    alignment: Literal["position", "name", "guess"] = "position"
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Opaque:
    """An operation whose rows are not modelled, such as a table function, a PIVOT or a sample."""

    input: "Operator"
    name: str
    arguments: tuple[tuple[Use, Expression], ...] = ()
    definitions: tuple[Definition, ...] = ()
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class QueryBlock:
    input: "Operator"
    heading: Heading
    # Its CTEs, each after those that it reads.
    steps: "tuple[Step, ...]" = ()
    # What must exist although its value goes nowhere, such as a name in EXCLUDE.
    mentions: tuple[Expression, ...] = ()
    at: int = field(default=0, compare=False)


Operator: TypeAlias = (
    TableScan | StepScan | Values | Filter | Projection | Join | Aggregate | Window | Distinct | Sort | Limit
    | SetOperation | Opaque | QueryBlock
)  # fmt: skip
# The input of a SELECT without FROM.
ONE_ROW = Values(((),), range(0))


class Step(NamedTuple):
    """A statement or a CTE. The rows of an output go to someone, or into a table that outlives the script."""

    number: int
    query: QueryBlock
    is_output: bool = False


class Unbound(NamedTuple):
    """A part of the text that is not in the plan. If it names a table, it matters only where that table does."""

    reason: str
    at: int | None = None
    table: TableKey | None = None


@dataclass(frozen=True)
class Plan:
    dialect: str
    steps: tuple[Step, ...] = ()
    # The last statement that gives rows.
    result: QueryBlock | None = None
    unbound: tuple[Unbound, ...] = ()


def digest_of(expression: Expression) -> str:
    if isinstance(expression, Constant):
        return f"{expression.kind}:{expression.text}"
    if isinstance(expression, Ref):
        return f"#{expression.slot}"
    if isinstance(expression, Word):
        return f"word:{expression.text}"
    return expression.digest if isinstance(expression, Call) else repr(expression)


def slots_read(expression: Expression) -> Iterator[int]:
    waiting = [expression]
    while waiting:
        each = waiting.pop()
        if isinstance(each, Ref):
            yield each.slot
        elif isinstance(each, Call | Choice):
            waiting += reversed(each.operands)
        elif isinstance(each, Unlisted):
            yield from each.owners
        elif isinstance(each, Subquery):
            yield from each.correlated
