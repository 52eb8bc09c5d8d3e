"""The type of each column, as far as it is certain.

Declared types, casts and literals give a type exactly. For other calls sqlglot's `annotate_types` gives the family,
since the engines disagree on the width of a sum or a quotient.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from dbt_covenant.markers import PARAMETER, TableKey
from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import CONDITIONALS, WRAPPERS, conditional_parts, is_call
from dbt_covenant.sql.guarantees import ColumnType
from dbt_covenant.sql.makers import Makers
from dbt_covenant.sql.plan import NULL, Call, Choice, Constant, Expression, Ref, Subquery, Unlisted
from dbt_covenant.sql.printing import to_sqlglot

FindType = Callable[[TableKey, str], ColumnType | None]

_PASSING = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Nullif)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Sum, exp.Avg, exp.Abs, exp.Neg, exp.Floor, exp.Ceil)
# The calls whose type is worked out here, and not by sqlglot.
_FOLLOWING = (*WRAPPERS, *CONDITIONALS, *_PASSING, *_ARITHMETIC, exp.Coalesce, exp.DPipe, exp.Cast, exp.Count)
_STAND_INS = {"number": exp.DType.DOUBLE, "text": exp.DType.VARCHAR, "boolean": exp.DType.BOOLEAN}
_BOOLEAN = ColumnType("boolean", "boolean")


@lru_cache(maxsize=1024)
def read_column_type(written: str, dialect: str) -> ColumnType | None:
    """A type as YAML or a catalog declares it."""
    with suppress(SqlglotError, ValueError):
        return _describe_type(exp.DataType.build(written, dialect=dialect), dialect)
    return None


class Types:
    def __init__(self, makers: Makers, find_type: FindType) -> None:
        self.makers, self.find_type, self.dialect = makers, find_type, makers.plan.dialect
        self._known: dict[int, ColumnType | None] = {}

    def of(self, expression: Expression) -> ColumnType | None:
        if isinstance(expression, Ref):
            return self.of_slot(expression.slot)
        if isinstance(expression, Unlisted):
            return None
        if isinstance(expression, Constant):
            return _type_of_constant(expression)
        if isinstance(expression, Choice):
            return self._of_either(expression.operands)
        if isinstance(expression, Subquery):
            columns = expression.query.heading.columns
            return _BOOLEAN if expression.is_exists else self.of_slot(columns[0].slot) if len(columns) == 1 else None
        return self._of_call(expression) if isinstance(expression, Call) else None

    def of_slot(self, slot: int) -> ColumnType | None:
        slot = self.makers.follow(slot)
        if slot not in self._known:
            maker = self.makers[slot]
            if isinstance(maker, plan.TableScan):
                names = maker.schema.names[slot - maker.slots.start :]
                self._known[slot] = self.find_type(maker.table, names[0]) if names else None
            elif isinstance(maker, Expression):
                self._known[slot] = self.of(maker)
        return self._known[slot]

    def trace_column(self, heading: plan.Heading, name: str) -> tuple[int | None, list[tuple[TableKey, str]]]:
        """The offset of the expression that makes a column, and the stored columns on which its type depends.

        A column that is only passed on has no such expression.
        """
        column, owners = heading.column(name), tuple(each.slot for each in heading.unknown)
        waiting: list[Expression] = [Ref(column.slot) if column else Unlisted(name, owners)]
        stored: list[tuple[TableKey, str]] = []
        at, seen = None, set()
        while waiting:
            each = waiting.pop()
            if isinstance(each, Unlisted):
                stored += filter(None, [self._find_owner(each)])
            elif isinstance(each, Ref):
                if (slot := self.makers.follow(each.slot)) not in seen:
                    seen.add(slot)
                    if isinstance(maker := self.makers[slot], plan.TableScan):
                        stored += ((maker.table, name) for name in maker.schema.names[slot - maker.slots.start :][:1])
                    elif isinstance(maker, Expression):
                        waiting.append(maker)
            else:
                at = at or each.at or None
                waiting += () if self._has_own_type(each) else reversed(_list_typed_operands(each))
        return at, stored

    def _has_own_type(self, call: Expression) -> bool:
        """Whether it has one type whatever its operands are, as a comparison or a date's year has."""
        if not isinstance(call, Call) or issubclass(call.kind, _FOLLOWING):
            return False
        return self._annotate(call, [None] * len(call.operands)) is not None

    def _find_owner(self, column: Unlisted) -> tuple[TableKey, str] | None:
        """The one stored table that can have the column."""
        maker = self.makers[self.makers.follow(column.owners[0])] if len(column.owners) == 1 else None
        return (maker.table, column.name) if isinstance(maker, plan.TableScan) else None

    def _of_call(self, call: Call) -> ColumnType | None:
        if issubclass(call.kind, exp.Cast) and isinstance(to := call.operand("to"), Call):
            return _describe_type(to_sqlglot(to), self.dialect)
        if issubclass(call.kind, (*WRAPPERS, *_PASSING)) and (inner := call.operand("this")):
            # MAX with a count gives a list in some engines.
            return None if call.kind in (exp.Min, exp.Max) and len(call.operands) > 1 else self.of(inner)
        if call.kind is exp.Coalesce:
            return self._of_either(call.operands)
        if call.kind in CONDITIONALS and call.operands:
            _, arms, fallback = conditional_parts(call)
            return self._of_either([*(result for _, result in arms), fallback or NULL])
        if call.kind is exp.Count:
            return ColumnType("number", "bigint", is_integer=True)
        operands = [self.of(operand) for operand in call.operands]
        if issubclass(call.kind, _ARITHMETIC) and not all(each and each.family == "number" for each in operands):
            # Dates and intervals give other types in each engine.
            return None
        if call.kind is exp.DPipe and not all(each and each.family != "other" for each in operands):
            # Lists are joined with the same operator.
            return ColumnType("text") if any(isinstance(each, Constant) for each in call.operands) else None
        found = self._annotate(call, operands)
        is_whole = call.kind in (exp.Add, exp.Sub, exp.Mul, exp.Neg) and all(e and e.is_integer for e in operands)
        return ColumnType(found.family, is_integer=is_whole) if found and found.family in _STAND_INS else None

    def _annotate(self, call: Call, operands: list[ColumnType | None]) -> ColumnType | None:
        """The operands are replaced by values of their types, so that each call is annotated once."""
        kept = (Constant, plan.Word)
        parts = [
            each if isinstance(each, kept) or is_call(each, exp.Var) else Ref(0, text=found.family if found else "")
            for each, found in zip(call.operands, operands, strict=True)
        ]
        return _annotate_call(call.with_operands(tuple(parts)), tuple(operands), self.dialect)

    def _of_either(self, options: Iterable[Expression]) -> ColumnType | None:
        given = [each for each in options if each != NULL]
        types = [self.of(each) for each in given]
        # Text in quotes takes the type of the values beside it, and a small whole number that of a wider one.
        pairs = zip(given, types, strict=True)
        computed = [found for each, found in pairs if not isinstance(each, Constant)] or types
        if not types or (first := computed[0]) is None or any(e is None or e.family != first.family for e in types):
            return None
        is_integer = all(each and each.is_integer for each in types)
        fits = (
            first.family != "number"
            or (is_integer and first.name in ("int", "integer", "bigint"))
            or len({*types}) == 1
        )
        is_exact = fits and all(each == first for each in computed)
        return (
            first
            if is_exact
            else None
            if first.family in ("time", "other")
            else ColumnType(first.family, "", is_integer)
        )


def _list_typed_operands(expression: Expression) -> Sequence[Expression]:
    """The parts of an expression whose types may decide its own."""
    if isinstance(expression, Subquery):
        return [] if expression.is_exists else [Ref(column.slot) for column in expression.query.heading.columns]
    if not isinstance(expression, Call):
        return expression.operands if isinstance(expression, Choice) else ()
    if issubclass(expression.kind, (exp.Cast, exp.Count)):
        return ()
    if issubclass(expression.kind, (*WRAPPERS, *_PASSING)) and (inner := expression.operand("this")):
        return [inner]
    if expression.kind in CONDITIONALS and expression.operands:
        _, arms, fallback = conditional_parts(expression)
        return [*(result for _, result in arms), fallback or NULL]
    return expression.operands


@lru_cache(maxsize=4096)
def _annotate_call(call: Call, operands: tuple[ColumnType | None, ...], dialect: str) -> ColumnType | None:
    """`operands` is part of the cache's key, since the names in `call` are not."""
    from sqlglot.optimizer.annotate_types import annotate_types

    def stand_in(leaf: Ref | Unlisted | Subquery) -> exp.Expr:
        kind = _STAND_INS.get(leaf.text if isinstance(leaf, Ref) else "", exp.DType.UNKNOWN)
        return exp.Cast(this=exp.Null(), to=exp.DataType(this=kind))

    found = annotate_types(to_sqlglot(call, stand_in), dialect=dialect).type
    return _describe_type(found, dialect) if found else None


def _type_of_constant(constant: Constant) -> ColumnType | None:
    if constant.kind == "number":
        is_small = constant.text.isdecimal() and len(constant.text) < 10
        return ColumnType("number", "int" if is_small else "", constant.text.isdecimal())
    if constant.kind == "null" or PARAMETER in constant.text:
        return None
    return _BOOLEAN if constant.kind == "boolean" else ColumnType("text", "text")


def _describe_type(node: exp.Expr, dialect: str) -> ColumnType | None:
    kind, groups = node.this, exp.DataType
    if not isinstance(node, exp.DataType) or kind in (exp.DType.UNKNOWN, exp.DType.NULL, exp.DType.USERDEFINED):
        return None
    name = node.sql(dialect, unsupported_level=ErrorLevel.IGNORE).lower()
    if kind in groups.NUMERIC_TYPES:
        return ColumnType("number", name, kind in groups.INTEGER_TYPES)
    if kind in groups.TEXT_TYPES or kind == exp.DType.BPCHAR:
        return ColumnType("text", name)
    return (
        _BOOLEAN
        if kind == exp.DType.BOOLEAN
        else ColumnType("time" if kind in groups.TEMPORAL_TYPES else "other", name)
    )
