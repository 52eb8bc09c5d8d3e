"""What a name in a query stands for, and the columns that the query computes on the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqlglot import Dialect, exp

from dbt_covenant.markers import PARAMETER
from dbt_covenant.sql.binding.binder import Binder, NamedStep, offset_of
from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.plan import (
    Column,
    Definition,
    Expression,
    Heading,
    Operator,
    Projection,
    QueryBlock,
    Ref,
    UnknownColumns,
    Unlisted,
    Word,
)
from dbt_covenant.sql.schema import How

# Words that sqlglot takes for columns, and that engines provide.
_PSEUDO_COLUMNS = frozenset(
    """
    rowid rownum ctid xmin xmax tableoid sysdate systimestamp user current_user session_user system_user current_role
    current_schema current_catalog current_date current_time current_timestamp localtime localtimestamp default
    _partitiontime _partitiondate _table_suffix _file_name _metadata grouping__id
    """.split()
)
# With the abbreviations that sqlglot knows, and those of Redshift and BigQuery that it does not.
_DATE_PARTS = frozenset(
    [word.lower() for pair in Dialect.DATE_PART_MAPPING.items() for word in pair]
    + "isoyear isoweek msecond usecond sunday monday tuesday wednesday thursday friday saturday".split()
)

# A column, and the names of the members that are taken from it.
_Resolved = tuple[Expression, list[str]]


class Scope:
    def __init__(
        self, binder: Binder, bind_query: Callable[[exp.Expr, "Scope"], QueryBlock], outer: "Scope | None" = None
    ) -> None:
        # Queries hold expressions and expressions hold queries. `bind_query` lets their modules import one way only.
        self.binder, self.bind_query, self.outer = binder, bind_query, outer
        self.semantics = binder.semantics
        self.ctes: dict[str, NamedStep] = {}
        self.tables: dict[str, Heading] = {}
        # What `*` stands for.
        self.columns: list[Column] = []
        self.unknown: list[UnknownColumns] = []
        self.by_name: dict[str, Column] = {}
        # The names of the select list, and the parameters of a lambda.
        self.aliases: Mapping[str, Column] = {}
        self.prefers_aliases = False
        self.parameters: Mapping[str, Expression] = {}
        # Names that some table must have, since the query has read them as columns.
        self.unlisted_names: set[str] = set()
        # How many times COLUMNS(...) has stood inside an expression.
        self.column_patterns = 0

        # The columns that no operator computes yet, by their slots.
        self.pending: dict[int, Expression] = {}
        self.mentions: list[Expression] = []
        # Only a SELECT gives its aggregates and window functions operators of their own.
        self.is_select = False
        self.aggregates: dict[Expression, int] = {}
        self.windows: dict[Expression, int] = {}
        self.named_windows: dict[str, exp.Expr] = {}

    def inner(self, sees_tables: bool = True) -> "Scope":
        scope = Scope(self.binder, self.bind_query, self if sees_tables else self.outer)
        scope.ctes = {} if sees_tables else dict(self.ctes)
        return scope

    @property
    def heading(self) -> Heading:
        return Heading(tuple(self.columns), tuple(self.unknown))

    def add_table(self, heading: Heading, *names: str) -> None:
        for name in names:
            self.tables.setdefault(name, heading)
        self.show([*self.columns, *heading.columns], [*self.unknown, *heading.unknown])

    def replace_tables(self, heading: Heading, name: str) -> None:
        self.columns, self.unknown, self.tables = [], [], {}
        self.add_table(heading, name)

    def show(self, columns: Iterable[Column], unknown: Iterable[UnknownColumns]) -> None:
        self.columns, self.unknown = [*columns], [*unknown]
        self.by_name = {column.name: column for column in reversed(self.columns)}

    def define(self, expression: Expression) -> int:
        """The slot of a new column."""
        slot = self.binder.new_slot()
        self.pending[slot] = expression
        return slot

    def define_unknown(self, expression: Expression) -> UnknownColumns:
        """Columns that are made from an expression, under names that are not known."""
        return UnknownColumns(self.define(expression), "generated")

    def take_pending(self) -> tuple[Definition, ...]:
        pending, self.pending = self.pending, {}
        return tuple(map(Definition._make, pending.items()))

    def project_pending(self, rows: Operator) -> Operator:
        return Projection(rows, self.take_pending()) if self.pending else rows

    def close(self, rows: Operator, heading: Heading, at: int) -> QueryBlock:
        return QueryBlock(self.project_pending(rows), heading, (), tuple(self.mentions), at)

    @contextmanager
    def with_parameters(self, parameters: Mapping[str, Expression]) -> Iterator[None]:
        before, self.parameters = self.parameters, {**self.parameters, **parameters}
        yield
        self.parameters = before

    def find_cte(self, name: str) -> NamedStep | None:
        return next((scope.ctes[name] for scope in self._chain() if name in scope.ctes), None)

    def find_table(self, name: str) -> Heading | None:
        return next((scope.tables[name] for scope in self._chain() if name in scope.tables), None)

    def refer(self, slot: int, at: int, how: How = "named", text: str = "") -> Ref:
        self.binder.slots_read.append(slot)
        return Ref(slot, at, how, text)

    def refer_to_all(self, heading: Heading, at: int) -> list[Expression]:
        """Every column, as read by something that does not name them."""
        refs: list[Expression] = [
            self.refer(column.slot, at if column.star is None else column.star, "star", column.name)
            for column in heading.columns
        ]
        return refs + [self.refer(each.slot, at, "star", "*") for each in heading.unknown]

    def refer_by_name(self, heading: Heading, name: str, at: int, text: str = "") -> Ref | Unlisted:
        if column := heading.column(name):
            return self.refer(column.slot, at, "named", text or name)
        return self._refer_to_unlisted(name, heading.unknown, at, "named", text or name)

    def refer_by_position(self, heading: Heading, position: int, at: int) -> Expression:
        """Without an earlier column, the number would mean another one. So those are read too."""
        leading = self.refer_to_all(Heading(heading.columns[:position]), at)
        if heading.is_open or not 0 < position <= len(heading.columns):
            unknown = self.refer_to_all(Heading((), heading.unknown), at)
            return make_call(exp.PositionalColumn, this=Word(str(position), at), expressions=leading + unknown)
        self.mentions += leading[:-1]
        return leading[-1]

    def bind_column(self, node: exp.Column) -> Expression:
        written = [part.name for part in node.parts]
        if not written:
            return Word(node.name)
        parts, at, text = [part.lower() for part in written], offset_of(node), ".".join(written)
        if isinstance(node.this, exp.Parameter) and parts[-1].isdigit() and (table := self.find_table(parts[0])):
            return self.refer_by_position(table, int(parts[-1]), at)
        bound, members = self._resolve_qualified(parts, at, text) or self._resolve_bare(parts, at, written[0], node)
        for member in members:
            bound = make_call(exp.Dot, this=bound, expression=Word(member, at))
        return bound

    def _chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def _resolve_qualified(self, parts: list[str], at: int, text: str) -> _Resolved | None:
        for scope in self._chain() if len(parts) > 1 else ():
            for index in range(len(parts) - 1):
                table = scope.tables.get(".".join(parts[max(index - 1, 0) : index + 1]))
                if index and parts[0] not in scope.by_name:
                    table = table or scope.tables.get(parts[index])
                if table is not None and (parts[0] not in scope.by_name or table.column(parts[index + 1])):
                    members = parts[index + 2 :]
                    written = text.rsplit(".", len(members))[0]
                    return self.refer_by_name(table, parts[index + 1], at, written), members
            if parts[0] in scope.by_name:
                break
        return None

    def _resolve_bare(self, parts: list[str], at: int, text: str, node: exp.Column) -> _Resolved:
        name, members = parts[0], parts[1:]
        owners: list[UnknownColumns] = []
        for scope in self._chain():
            if name in scope.parameters:
                return scope.parameters[name], members
            if (column := scope._find_column(name)) is not None:
                if any(each.kind == "unlisted" for each in owners):
                    # A table of unknown columns in the subquery has the first claim to the name.
                    self.mentions.append(self.refer(column.slot, at, "maybe", text))
                    owners = [each for each in owners if each.kind != "unpromised"]
                    return self._refer_to_unlisted(name, owners, at, "maybe", text), members
                return self.refer(column.slot, at, "named", text), members
            if name in scope.tables and not members:
                return make_call(exp.Star, expressions=self.refer_to_all(scope.tables[name], at)), members
            # A subquery on a table of unknown columns is taken to have found the name there.
            if all(each.kind == "unpromised" for each in owners):
                owners += scope.unknown
        if self._is_provided(name, node):
            return Word(text, at), members
        is_doubtful = {each.kind for each in owners} == {"unpromised", "unlisted"}
        return self._refer_to_unlisted(name, owners, at, "maybe" if is_doubtful else "named", text), members

    def _find_column(self, name: str) -> Column | None:
        column = self.by_name.get(name)
        is_column = column is not None or name in self.unlisted_names
        return self.aliases[name] if name in self.aliases and (self.prefers_aliases or not is_column) else column

    def _refer_to_unlisted(self, name: str, owners: Sequence[UnknownColumns], at: int, how: How, text: str) -> Unlisted:
        slots = tuple(each.slot for each in owners)
        self.binder.slots_read += slots
        if slots:
            self.unlisted_names.add(name)
        return Unlisted(name, slots, at, how, text)

    def _is_provided(self, name: str, node: exp.Column) -> bool:
        if name in _DATE_PARTS and (node.arg_key, type(node.parent)) == ("this", exp.Extract):
            return True
        if name in _DATE_PARTS and isinstance(node.parent, exp.Anonymous) and len(node.parent.expressions) > 1:
            return any(word in node.parent.name.lower() for word in ("date", "time", "day", "week", "trunc"))
        is_system = name in _PSEUDO_COLUMNS or name.startswith(("metadata$", "$", "@", "#", "0x"))
        return is_system or name in self.binder.declared or PARAMETER in name
