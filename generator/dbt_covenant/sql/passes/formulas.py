"""The expression behind a column, with every alias, CTE and earlier model written out, in normal form.

Formulas share their parts and are compared by digest, since one that uses the step before it twice doubles each time.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.engines.records import engine_named
from dbt_covenant.markers import TableKey
from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import connect, is_call, make_call
from dbt_covenant.sql.facts import Locate, Spot
from dbt_covenant.sql.makers import Makers
from dbt_covenant.sql.normal_form import keep_text_order, normalise_call, normalise_word, one_of, options_of
from dbt_covenant.sql.plan import Call, Choice, Expression, Ref, Subquery, Unlisted, Word, digest_of
from dbt_covenant.sql.printing import print_sql
from dbt_covenant.sql.traversal import inputs_of, walk_expression

_MAX_PRINTED = 2000
_MAX_SEARCHED = 100


class FormulaStep(NamedTuple):
    """One expression on the way, as it is written."""

    file: str
    spot: Spot
    text: str
    # Whether it does more than to pass on a column.
    computes: bool = True


class Formula(NamedTuple):
    tree: Expression
    steps: tuple[FormulaStep, ...] = ()
    # The tables of the stored columns in it. One that is not known is an empty name.
    tables: frozenset[str] = frozenset()
    # The files of the models that may have a column in it, but whose SQL does not show that column.
    dead_ends: frozenset[str] = frozenset()

    def without_tables(self) -> "Formula":
        done: dict[str, Expression] = {}

        def strip(part: Expression) -> Expression:
            if isinstance(part, Call) and part.digest not in done:
                operands = part.operands[:1] if part.kind is exp.Column else tuple(map(strip, part.operands))
                bare = Call(part.kind, operands, part.roles[: len(operands)], part.options)
                done[part.digest] = one_of(operands) if len([*options_of(part)]) > 1 else normalise_call(bare)
            return done[part.digest] if isinstance(part, Call) else part

        return self._replace(tree=strip(self.tree))

    def without_cast(self, is_idle: Callable[[str], bool]) -> "Formula":
        tree = self.tree
        while (
            isinstance(tree, Call) and tree.kind is exp.Cast and is_idle(print_sql(tree.operands_in("to")[0], "duckdb"))
        ):
            tree = tree.operands_in("this")[0]
        return self._replace(tree=tree)

    def has_namesakes(self) -> bool:
        """Whether a short formula reads columns of one name from several tables."""
        is_short = isinstance(self.tree, Call) and self.tree.size < _MAX_SEARCHED
        parts = walk_expression(self.tree) if is_short else ()
        columns = {part.digest: part.operands[0] for part in parts if is_call(part, exp.Column)}
        return len({*columns.values()}) < len(columns)

    def is_same_as(self, other: "Formula") -> bool:
        with_tables = "" not in self.tables | other.tables
        one, two = (self, other) if with_tables else (self.without_tables(), other.without_tables())
        return digest_of(one.tree) == digest_of(two.tree)

    def print(self, dialect: str) -> str:
        return print_sql(_shorten(self.tree), dialect)


# The formula of a column in a table that the plan scans.
FindFormula = Callable[[TableKey, str], Formula]


def stored_column(name: str, table: str = "") -> Formula:
    return Formula(make_call(exp.Column, this=Word(name), table=Word(table) if table else None), (), frozenset({table}))


def narrow_difference(before: Formula, after: Formula) -> tuple[Formula, Formula]:
    """The smallest calls that hold all of the difference, which may stand in several places."""

    found: dict[tuple[str, str], tuple[Expression, Expression]] = {}

    def narrow(old: Expression, new: Expression) -> tuple[Expression, Expression]:
        key = digest_of(old), digest_of(new)
        if key not in found:
            found[key] = old, new
            if (
                isinstance(old, Call)
                and isinstance(new, Call)
                and (old.kind, old.roles, old.options) == (new.kind, new.roles, new.options)
            ):
                pairs = [
                    (a, b) for a, b in zip(old.operands, new.operands, strict=True) if digest_of(a) != digest_of(b)
                ]
                inner = [narrow(a, b) for a, b in pairs]
                is_one = len({(digest_of(a), digest_of(b)) for a, b in inner}) == 1
                if is_one and all(isinstance(each, Call) for each in inner[0]):
                    found[key] = inner[0]
        return found[key]

    old, new = narrow(before.tree, after.tree)
    return before._replace(tree=old), after._replace(tree=new)


def either(formulas: Sequence[Formula]) -> Formula:
    return _combine(one_of(formula.tree for formula in formulas), formulas)


class Formulas:
    """The formulas of one plan's columns, each worked out when it is first asked for."""

    def __init__(self, whole: plan.Plan, find_formula: FindFormula, file: str, locate: Locate) -> None:
        self.plan, self.find_formula, self.file, self.locate = whole, find_formula, file, locate
        self._makers = Makers(whole)
        self._known: dict[int, Formula] = {}

    def of_name(self, heading: plan.Heading, name: str) -> Formula:
        column = heading.column(name)
        return (
            self._of_slot(column.slot) if column else self._of_unlisted(name, [each.slot for each in heading.unknown])
        )

    def _of_slot(self, slot: int) -> Formula:
        slot = self._makers.follow(slot)
        if slot not in self._known:
            maker = self._makers[slot]
            if isinstance(maker, plan.TableScan):
                index, names = slot - maker.slots.start, maker.schema.names
                self._known[slot] = self.find_formula(maker.table, names[index] if index < len(names) else "*")
            elif isinstance(maker, Expression):
                formula = self._expand(maker)
                steps = formula.steps if isinstance(maker, Choice) else (self._describe(maker), *formula.steps)
                self._known[slot] = formula._replace(steps=steps)
        return self._known[slot]

    def _of_unlisted(self, name: str, owners: Sequence[int]) -> Formula:
        scan = self._makers[self._makers.follow(owners[0])] if len(owners) == 1 else None
        return self.find_formula(scan.table, name) if isinstance(scan, plan.TableScan) else stored_column(name)

    def _describe(self, expression: Expression) -> FormulaStep:
        return FormulaStep(
            self.file,
            self.locate(expression.at),
            self._makers.print_as_written(expression),
            not isinstance(expression, Ref | Unlisted),
        )

    def _expand(self, expression: Expression) -> Formula:
        if isinstance(expression, Ref):
            formula = self._of_slot(expression.slot)
            # A call that the binder moved out of an expression is no step of its own.
            is_moved = expression.at and not expression.text and isinstance(self._makers[expression.slot], Call)
            return formula._replace(steps=formula.steps[1:]) if is_moved else formula
        if isinstance(expression, Unlisted):
            return self._of_unlisted(expression.name, expression.owners)
        if isinstance(expression, Subquery):
            return self._expand(_summarise(expression))
        if isinstance(expression, Choice):
            return either([self._expand(each) for each in expression.operands[: 1 if expression.are_equal else None]])
        if isinstance(expression, Call):
            parts = [self._expand(operand) for operand in expression.operands]
            call = expression.with_operands(tuple(part.tree for part in parts))
            may_join_text = engine_named(self.plan.dialect).semantics.plus_joins_text
            return _combine(normalise_call(keep_text_order(call) if may_join_text else call), parts)
        return Formula(normalise_word(expression) if isinstance(expression, Word) else expression)


def _combine(tree: Expression, parts: Iterable[Formula]) -> Formula:
    given = [*parts]
    steps = tuple(dict.fromkeys(step for part in given for step in part.steps))
    tables = frozenset(table for part in given for table in part.tables)
    return Formula(tree, steps, tables, frozenset(file for part in given for file in part.dead_ends))


def _summarise(subquery: Subquery) -> Call:
    """Its columns and its own clauses. The columns say where they come from, whatever its tables are called."""
    query = subquery.query
    while isinstance(query.input, plan.QueryBlock):
        query = query.input
    conditions: list[Expression] = []
    clauses: dict[str, Expression] = {}
    node: plan.Operator = query.input
    while len(below := inputs_of(node)) == 1 and not isinstance(node, plan.QueryBlock):
        if isinstance(node, plan.Filter):
            conditions.append(node.condition)
        elif isinstance(node, plan.Sort):
            clauses["order"] = make_call(exp.Order, expressions=[*node.keys])
        elif isinstance(node, plan.Limit):
            clauses["limit"] = node.clauses[0]
        node = below[0]
    where = make_call(exp.Where, this=connect(exp.And, conditions)) if conditions else None
    select = make_call(exp.Select, expressions=[Ref(c.slot) for c in query.heading.columns], where=where, **clauses)
    return make_call(exp.Exists if subquery.is_exists else exp.Subquery, this=select)


def _shorten(tree: Expression, room: int = _MAX_PRINTED) -> Expression:
    """A part for which there is no room is named by its digest."""
    if not isinstance(tree, Call) or tree.size <= room:
        return tree
    if room <= len(tree.operands):
        return Word(f"long_expression_{tree.digest[:12]}")
    return tree.with_operands(tuple(_shorten(each, (room - 1) // len(tree.operands)) for each in tree.operands))
