"""Expressions from whose value their columns can be told, so that they are keys wherever those columns are."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.sql.behaviour import is_strict
from dbt_covenant.sql.calls import function_name, is_call
from dbt_covenant.sql.functions import type_parameters
from dbt_covenant.sql.guarantees import NO_ASSUMPTIONS, Assumptions, ColumnType, merge_assumptions
from dbt_covenant.sql.passes.proofs.context import Context
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import Call, Constant, Expression
from dbt_covenant.sql.scalars import scalar_of

FindAttribute = Callable[[Expression, Rows, Context], int]

_HASHES = (exp.MD5, exp.MD5Digest, exp.SHA, exp.SHA2, exp.FarmFingerprint)
_HASH_NAMES = ("md5_number", "sha256", "hashbytes")
# The digits of a 64-bit number, with its sign.
_LONGEST_INTEGER = 20


class Recoverable(NamedTuple):
    attributes: list[int]
    assumes: Assumptions = NO_ASSUMPTIONS
    # Whether it holds only where the expression is not NULL.
    needs_value: bool = False


def find_recoverable(expression: Expression, rows: Rows, context: Context, find: FindAttribute) -> Recoverable | None:
    if not isinstance(expression, Call):
        return None
    is_hash = is_call(expression, _HASHES) or function_name(expression) in _HASH_NAMES
    if is_hash or _is_concatenation(expression):
        subject = next((each for each in expression.operands if not isinstance(each, Constant)), None)
        return _recover_parts(subject if is_hash else expression, is_hash, rows, context, find) if subject else None
    operand = _find_one_to_one_operand(expression, context)
    return Recoverable([find(operand, rows, context)]) if operand else None


def _find_one_to_one_operand(call: Call, context: Context) -> Expression | None:
    operand = call.operand("this")
    if operand is None:
        return None
    if call.kind is exp.Cast:
        return operand if _keeps_values(call, context.types.of(operand), context) else None
    if call.kind in (exp.LowerHex, exp.Hex) or (call.kind is exp.Lower and is_call(operand, exp.Hex)):
        return operand
    if call.kind in (exp.Add, exp.Sub, exp.Mul, exp.Neg):
        columns = [each for each in call.operands if not isinstance(each, Constant)]
        numbers = [scalar_of(each) for each in call.operands if isinstance(each, Constant)]
        found = context.types.of(columns[0]) if len(columns) == 1 else None
        is_whole = all(type(each) is int and (each != 0 or call.kind is not exp.Mul) for each in numbers)
        return columns[0] if found and found.is_integer and is_whole else None
    return None


def _keeps_values(cast: Call, given: ColumnType | None, context: Context) -> bool:
    """Whether a cast gives different values for different ones."""
    wanted, to = context.types.of(cast), cast.operand("to")
    if wanted is None or not isinstance(to, Call) or "format" in cast.roles:
        return False
    if given and given.name == wanted.name:
        return True
    is_integer, sizes = bool(given and given.is_integer), type_parameters(to)
    if wanted.family == "text" and to.option("this") in (exp.DType.TEXT, exp.DType.VARCHAR, exp.DType.NVARCHAR):
        if sizes:
            return is_integer and sizes[0] >= _LONGEST_INTEGER
        return is_integer or not context.semantics.cuts_unsized_text
    # A number that does not fit raises an error, except where it wraps around or becomes NULL.
    fits = not context.semantics.failed_cast_is_null or wanted.name == "bigint"
    return is_integer and fits and (wanted.is_integer or to.option("this") == exp.DType.DECIMAL)


def _is_concatenation(call: Call) -> bool:
    return call.kind in (exp.DPipe, exp.Concat, exp.ConcatWs)


def _recover_parts(
    text: Expression, is_hash: bool, rows: Rows, context: Context, find: FindAttribute
) -> Recoverable | None:
    """The columns that are joined into a text with something between them, as a surrogate key is."""
    parts = [*_split_text(text, context, is_strict_so_far=True)]
    if any(not isinstance(a, Constant) and not isinstance(b, Constant) for (a, _), (b, _) in pairwise(parts)):
        return None
    columns = [(part, is_kept) for part, is_kept in parts if not isinstance(part, Constant)]
    types = [context.types.of(part) for part, _ in columns]
    separators = [part.text for part, _ in parts if isinstance(part, Constant)]
    # Text could hold the separator, so that two rows give one text. Only a hash is taken on trust.
    has_digits = any(character.isdigit() for character in "".join(separators))
    is_plain = not has_digits and all(each and each.is_integer for each in types[:-1])
    if not columns or not (is_hash or len(columns) == 1 or is_plain):
        return None
    attributes, assumptions, needs_value = [], [], False
    for part, keeps_null in columns:
        inner, filler = _split_filler(part, context) if is_hash else (part, None)
        facts = rows.facts_of(attribute := find(inner, rows, context))
        if not facts.nulls:
            assumptions.append(facts.not_null_assumes)
        elif filler is None and keeps_null:
            needs_value = True
        elif not filler:
            # NULL would give the same text as an empty value does.
            return None
        attributes.append(attribute)
    if is_hash:
        names = ", ".join(dict.fromkeys(_name_column(part, context) for part, _ in columns))
        assumptions.append(frozenset({f"the hash of {names} in {context.file} never collides"}))
    return Recoverable(attributes, merge_assumptions(assumptions), needs_value and len(columns) > 1)


def _split_filler(part: Expression, context: Context) -> tuple[Expression, str | None]:
    """Of `coalesce(a, 'none')`, the column and the text that stands for its NULL."""
    if isinstance(part, Call) and part.kind is exp.Coalesce and len(part.operands) == 2:
        column, filler = part.operands
        if isinstance(filler, Constant) and filler.kind == "string":
            return _strip_casts(column, context), filler.text
    return part, None


def _split_text(text: Expression, context: Context, is_strict_so_far: bool) -> Iterator[tuple[Expression, bool]]:
    """Each part that is not empty, and whether a NULL in it makes the whole NULL."""
    text = _strip_casts(text, context)
    if isinstance(text, Call) and _is_concatenation(text):
        operands = [*text.operands]
        if text.kind is exp.ConcatWs:
            operands = [part for each in operands[1:] for part in (operands[0], each)][1:]
        for operand in operands:
            yield from _split_text(operand, context, is_strict_so_far and is_strict(text, context.semantics))
    elif not isinstance(text, Constant):
        yield text, is_strict_so_far
    elif text.kind == "null":
        # It stands here as a column that is always NULL.
        yield Call(exp.Null), is_strict_so_far
    elif text.text:
        yield text, is_strict_so_far


def _strip_casts(text: Expression, context: Context) -> Expression:
    while is_call(text, exp.Cast) and (inner := text.operand("this")) and _spells_in_full(text, context):
        text = inner
    return text


def _spells_in_full(cast: Call, context: Context) -> bool:
    """Whether a cast is to text, and leaves nothing of the value out."""
    wanted, to = context.types.of(cast), cast.operand("to")
    if wanted is None or wanted.family != "text" or not isinstance(to, Call) or "format" in cast.roles:
        return False
    # CHAR without a length holds one character.
    return not type_parameters(to) and to.option("this") not in (exp.DType.CHAR, exp.DType.NCHAR)


def _name_column(part: Expression, context: Context) -> str:
    while is_call(part, (exp.Coalesce, exp.Cast)):
        part = part.operands[0]
    return context.show(part).strip("`")
