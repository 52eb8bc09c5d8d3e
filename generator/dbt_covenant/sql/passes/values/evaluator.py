"""The state of the pass while it evaluates expressions, and what it has found."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dbt_covenant.engines.records import engine_named
from dbt_covenant.sql.facts import EnumTest, Locate, Mismatch, Spot, TestKind
from dbt_covenant.sql.outcomes import ANY_OUTCOME, UNKNOWN, Cases, Outcomes, Scalar, union
from dbt_covenant.sql.passes.values.variables import Variables, can_be_true
from dbt_covenant.sql.plan import Call, Expression, QueryBlock
from dbt_covenant.sql.scalars import equality
from dbt_covenant.sql.tables import Origin, Sources


class Naming(NamedTuple):
    """A comparison of a variable with a literal, and the mask of the values that the literal matches."""

    variable: int
    literal: Scalar
    matches: int
    is_pattern: bool = False


class Evaluator:
    def __init__(
        self,
        dialect: str,
        evaluate: Callable[[Expression, "Evaluator"], Outcomes],
        visit_query: Callable[[QueryBlock], None],
        sources_of: Callable[[Expression], Sources],
        locate: Locate,
    ) -> None:
        # Queries hold expressions and expressions hold queries. These functions let their modules import one way only.
        self._evaluate, self.visit_query = evaluate, visit_query
        self.dialect, self.sources_of, self.locate = dialect, sources_of, locate
        self.semantics = engine_named(dialect).semantics
        self.equal = equality(fold=self.semantics.folds_text)
        self.variables = Variables()

        # By slot. A column that is missing from all of these can be anything.
        self.known: dict[int, Outcomes] = {}
        # A computed column is evaluated when it is first used, so that the filters before that narrow it.
        self.waiting: dict[int, Expression] = {}
        # An aggregate is evaluated wherever it is used, since a CASE around it narrows it too.
        self.aggregates: dict[int, Expression] = {}
        # Every computed column, for messages.
        self.definitions: dict[int, Expression] = {}
        # The latest operands and result of each call, as many arms may test the same function of one enum.
        self.latest: dict[Call, tuple[list[Outcomes], Outcomes]] = {}

        self.namings: list[Naming] = []
        self.tests: list[EnumTest] = []
        self.mismatches: dict[Mismatch, None] = {}
        self.unevaluated: dict[Origin, Spot] = {}

    def evaluate(self, expression: Expression) -> Outcomes:
        return self._evaluate(expression, self)

    def evaluate_slot(self, slot: int) -> Outcomes:
        if slot in self.waiting:
            self.known[slot] = self.evaluate(self.waiting.pop(slot))
        elif slot in self.aggregates and slot not in self.known:
            if not (outcomes := self.evaluate(self.aggregates[slot])).cases:
                return outcomes
            # It picks one row's value, which is the same row wherever it is used.
            self.known[slot] = outcomes
        return self.known.get(slot, ANY_OUTCOME)

    def visit(self, expressions: Iterable[Expression]) -> Outcomes:
        """Evaluate expressions for the tests in them, where their values go into something unknown."""
        for expression in expressions:
            self.evaluate(expression)
        return ANY_OUTCOME

    def evaluate_filter(self, condition: Expression) -> Outcomes:
        """A filter is noted as a test of each enum that it compares with a literal."""
        variables, first = self.variables, len(self.namings)
        outcomes = self.evaluate(condition)
        for number, cases in outcomes.cases.items():
            if namings := [naming for naming in self.namings[first:] if naming.variable == number]:
                reaching = cases.carried & variables.live(number)
                named = union(naming.matches for naming in namings)
                self.note_test(number, "filter", condition.at, (reaching, named, reaching & can_be_true(cases)), {})
        return outcomes

    def note_test(self, number: int, kind: TestKind, at: int, masks: Iterable[int], fates: dict[Scalar, str]) -> None:
        """`masks` are those of the values that reach the test, that it names, and that can pass it."""
        reaching, named, passing = (self.variables.values_in(number, mask) for mask in masks)
        self.tests.append(EnumTest(self.origin(number), kind, self.locate(at), reaching, named, passing, fates))

    def origin(self, number: int) -> Origin:
        return self.variables.all[number].origin

    def obscure(self, operands: Iterable[Outcomes]) -> Outcomes:
        """The result of an unknown function still stands for the enums in its arguments."""
        made = {
            number: Cases({UNKNOWN: self.variables.every_value(number)}, cases.carried, cases.is_direct)
            for operand in operands
            for number, cases in operand.cases.items()
        }
        return Outcomes(made) if made else ANY_OUTCOME

    def evaluate_query(self, query: QueryBlock) -> Outcomes:
        """The values in the first column of a subquery."""
        self.visit_query(query)
        is_known = query.heading.columns and not query.heading.is_open
        return self.evaluate_slot(query.heading.columns[0].slot) if is_known else ANY_OUTCOME
