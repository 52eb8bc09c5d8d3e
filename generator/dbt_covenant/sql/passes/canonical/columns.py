"""The term of each column. It is made only when something needs it, so a column that goes nowhere leaves no trace."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.calls import CONDITIONALS, WRAPPERS, is_call, make_call
from dbt_covenant.sql.normal_form import keep_text_order, normalise_word
from dbt_covenant.sql.passes.canonical.form import Item, Terms, Written
from dbt_covenant.sql.passes.canonical.respell import ONE, flatten_conditional, respell_call
from dbt_covenant.sql.passes.canonical.stored import settle_nulls
from dbt_covenant.sql.passes.proofs.operators import ProvedPlan
from dbt_covenant.sql.plan import NULL, Call, Choice, Constant, Expression, Ref, Subquery, Unlisted, Word, digest_of

# Gives a column's term. A slot that stands for unknown columns is asked for one by name, and any other for `*`.
Getter = Callable[[str], Expression]
Columns = dict[int, Getter]
# These are parts of other calls, or may be functions of several rows.
_FRAGMENTS = (
    exp.Anonymous,
    exp.AggFunc,
    exp.Distinct,
    exp.Order,
    exp.Ordered,
    exp.Where,
    exp.Any,
    exp.All,
    exp.Tuple,
    *WRAPPERS,
)
_NUMBERINGS = (exp.RowNumber, exp.Rank, exp.DenseRank)


class Visit(NamedTuple):
    """One use of a plan."""

    build: Build
    proof: ProvedPlan | None
    # Each CTE, with the columns of the enclosing queries that it sees.
    steps: dict[int, tuple[plan.Step, Columns]]
    # How many subqueries stand around it.
    depth: int
    # By the slot of some unknown columns, the names that the star of the current query leaves out of them.
    excluded: Mapping[int, Sequence[str]] = {}
    # By name, the columns of enclosing queries that a bare name stands for unless an inner table has it too.
    shadowed: Mapping[str, Getter] = {}


class Relation(NamedTuple):
    rows: Item
    columns: Columns
    # It matters only to a LIMIT, or to a function that makes a list of the rows.
    order: Callable[[], list[Expression]] = list


class TermBuilder:
    def __init__(
        self, terms: Terms, known: set[tuple[str, str]], make_subquery: Callable[[Subquery, Columns, Visit], Expression]
    ) -> None:
        self.terms, self.known, self.make_subquery = terms, known, make_subquery

    def define(self, expression: Expression, columns: Columns, visit: Visit, over: Item | None = None) -> Getter:
        """With `over`, the column is a function of that item's rows."""

        @cache
        def make_term() -> Expression:
            term = self.make_term(expression, columns, visit)
            term = self.terms.make("over", over, "", [term]) if over else term
            if isinstance(expression, Call | Subquery | Constant):
                self.terms.definitions.setdefault(
                    digest_of(term), (term, Written(visit.build, expression.at, (expression,)))
                )
            return term

        # An expression may also define unknown columns, such as the members of a struct.
        return lambda name: make_term() if name == "*" else make_call(exp.Dot, this=make_term(), expression=Word(name))

    def make_term(self, expression: Expression, columns: Columns, visit: Visit) -> Expression:
        if isinstance(expression, Ref):
            return columns[expression.slot]("*")
        if isinstance(expression, Unlisted):
            owners = [columns[owner] for owner in expression.owners]
            if expression.how == "maybe" and (outer := visit.shadowed.get(expression.name)):
                return self._find_inner_or_outer(expression.name, owners, outer)
            return self.find_unlisted(expression.name, owners)
        if isinstance(expression, Subquery):
            return self.make_subquery(expression, columns, visit)
        if isinstance(expression, Word | Constant):
            return normalise_word(expression) if isinstance(expression, Word) else expression
        if isinstance(expression, Choice) and expression.are_equal:
            return self.make_term(expression.operands[0], columns, visit)
        if is_call(expression, CONDITIONALS) and expression.operands:
            expression = flatten_conditional(expression)
        operands = tuple(self.make_term(operand, columns, visit) for operand in expression.operands)
        if isinstance(expression, Choice):
            return make_call(exp.Tuple, expressions=[*operands])
        if expression.kind is exp.Cast and visit.proof and _is_idle_cast(expression, visit.proof):
            return operands[0]
        call = expression.with_operands(operands)
        may_join_text = self.terms.semantics.plus_joins_text and not _adds_number(expression, visit.proof)
        return self._apply(keep_text_order(call) if may_join_text else call)

    def find_unlisted(self, name: str, owners: Sequence[Getter]) -> Expression:
        """If one of several tables is known to have a column, a bare name can only be that one's."""
        options = [owner(name) for owner in owners]
        stored = [[(e.item.name, e.name) for e in self.terms.leaves_in(each) if e.kind == "column"] for each in options]
        if len(options) == 1:
            self.known.update(column for column in stored[0] if column[1] == name)
            return options[0]
        certain = [
            each
            for each, columns in zip(options, stored, strict=True)
            if len(columns) == 1 and columns[0] in self.known
        ]
        return certain[0] if len(certain) == 1 else make_call(exp.Anonymous, this="either", expressions=options)

    def _find_inner_or_outer(self, name: str, owners: Sequence[Getter], outer: Getter) -> Expression:
        """Unless some query shows that a table of the subquery has the column, the outer one may be meant."""
        options = [owner(name) for owner in owners]
        leaves = [leaf for each in options for leaf in self.terms.leaves_in(each)]
        if any((leaf.item.name, name) in self.known for leaf in leaves):
            return self.find_unlisted(name, owners)
        return make_call(exp.Anonymous, this="either", expressions=[*options, outer("*")])

    def pick(self, union: Item, options: Sequence[Expression]) -> Expression:
        if isinstance(options[0], Constant) and all(option == options[0] for option in options) and not union.name:
            return options[0]
        return self.terms.make("pick", union, "", options)

    def make_function_of(self, getter: Getter, item: Item) -> Getter:
        return lambda name: self.terms.make("over", item, "", [getter(name)])

    def pad(self, columns: Columns, optional: Item) -> Columns:
        """Columns as they are above an outer join. What is NULL for a missing row in any case stays as it is."""

        def get_padded(getter: Getter, name: str) -> Expression:
            term = getter(name)
            # An inner outer join may turn out to be a plain one, and what it pads must then still be padded here.
            is_same = term == NULL or self.terms.is_null_without(term, optional, counts_padding=False)
            return term if is_same else self.terms.make("padded", optional, "", [term])

        optional.pads = True
        return {slot: cache(partial(get_padded, getter)) for slot, getter in columns.items()}

    def _apply(self, call: Call) -> Expression:
        """A function of the columns of a union is taken into each branch."""
        picks = [leaf for operand in call.operands if (leaf := self.terms.leaf_of(operand, "pick"))]
        if picks and not issubclass(call.kind, _FRAGMENTS) and picks[0].item.kind == "union":
            split = [self.split(operand, picks[0].item) for operand in call.operands]
            if all(split):
                options = [self._apply(call.with_operands(row)) for row in zip(*split, strict=True)]
                return self.pick(picks[0].item, options)
        return settle_nulls(call, self.terms) or self._respell_first_row(respell_call(call))

    def _respell_first_row(self, term: Expression) -> Expression:
        """No row has a number or a rank below 1, so `n <= 1` and `n < 2` are `n = 1`."""
        if not is_call(term, (exp.LT, exp.LTE)):
            return term
        number, bound = self.terms.leaf_of(term.operands[0], "over"), term.operands[1]
        if number is None or bound != Constant("number", "2" if term.kind is exp.LT else "1"):
            return term
        if is_call(window := number.operands[0], exp.Window) and is_call(window.operand("this"), _NUMBERINGS):
            return respell_call(make_call(exp.EQ, this=term.operands[0], expression=ONE))
        return term

    def split(self, term: Expression, union: Item) -> list[Expression]:
        """A term in each branch of a union, or nothing if it depends on more than that."""
        if (leaf := self.terms.leaf_of(term, "pick")) and leaf.item is union:
            return [*leaf.operands]
        return [] if self.terms.numbers_in(term) else [term] * len(union.items)


def _adds_number(call: Call, proof: ProvedPlan | None) -> bool:
    types = map(proof.types.of, call.operands) if proof and call.kind is exp.Add else ()
    return any(each and each.family == "number" for each in types)


def _is_idle_cast(cast: Call, proof: ProvedPlan) -> bool:
    given, wanted = proof.types.of(cast.operands[0]), proof.types.of(cast)
    return bool(given and given.name) and given == wanted
