"""What the pass keeps track of across one plan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from dbt_covenant.engines.records import engine_named
from dbt_covenant.sql.facts import Locate
from dbt_covenant.sql.guarantees import Doubt, DoubtKind
from dbt_covenant.sql.passes.proofs.results import ResultFinder
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.types import Types
from dbt_covenant.sql.plan import Expression, Operator, Ref

_SHOWN_LENGTH = 60


class JoinFacts(NamedTuple):
    # Whether each left row finds at most one right row, and whether it finds at least one.
    is_lookup: bool
    always_matches: bool


class Grouping(NamedTuple):
    """The rows below a GROUP BY or a DISTINCT, and the attribute of each of its keys."""

    rows: Rows
    keys: list[int]


@dataclass
class OperatorFacts:
    """By the number of the operator."""

    joins: dict[int, JoinFacts] = field(default_factory=dict)
    groupings: dict[int, Grouping] = field(default_factory=dict)


class Context:
    def __init__(self, types: Types, file: str, locate: Locate, visit: Callable[[Operator], Rows]) -> None:
        self.types, self.file, self.locate, self.visit = types, file, locate, visit
        self.semantics = engine_named(types.dialect).semantics
        self.finder = ResultFinder(self.semantics)
        self.operators = OperatorFacts()
        self.next_attribute = 0
        # The attribute of each slot. A column that is only passed on or renamed keeps its attribute.
        self.attributes: dict[int, int] = {}
        # For each attribute that stands for unknown columns: those that have been named, and what to say of them.
        self.discovered: dict[int, dict[str, int]] = {}
        self.unlisted: dict[int, Doubt] = {}
        # What messages call an attribute.
        self.names: dict[int, str] = {}

    def new_attribute(self) -> int:
        return self.new_attributes(1)

    def new_attributes(self, count: int) -> int:
        """The first of some new attributes."""
        self.next_attribute += count
        return self.next_attribute - count

    def note_type(self, column: Ref) -> None:
        """Types are known by slot, and the finder of results sees only attributes."""
        found = self.types.of(column)
        if found and found.is_integer:
            self.finder.integers.add(self.attributes[column.slot])
        elif found and found.family == "text":
            self.finder.texts.add(self.attributes[column.slot])

    def make_doubt(self, kind: DoubtKind, text: str, at: int, subject: str = "", remedy: str = "") -> Doubt:
        """`{place}` in the text stands for the file and the line."""
        line = self.locate(at).line
        return Doubt(kind, text.replace("{place}", f"{self.file}:{line}", 1), self.file, line, subject, remedy)

    def show(self, expression: Expression) -> str:
        """For the text of a doubt about a column."""
        return self.quote(expression) if self.finder.is_thorough else ""

    def quote(self, expression: Expression) -> str:
        text = " ".join(self.types.makers.print_as_written(expression).split())
        return f"`{text}`" if len(text) <= _SHOWN_LENGTH else f"`{text[: _SHOWN_LENGTH - 3]}...`"
