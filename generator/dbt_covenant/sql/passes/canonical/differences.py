"""The smallest parts in which two forms differ, as the user wrote them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.makers import Makers
from dbt_covenant.sql.passes.canonical.form import HOOK, Form, Item, Written
from dbt_covenant.sql.passes.canonical.signatures import Signer
from dbt_covenant.sql.plan import Call, Expression, Ref, digest_of


class Clause(NamedTuple):
    """A filter, a join or the like."""

    text: str
    file: str
    spot: Spot


class ClauseChange(NamedTuple):
    gone: list[Clause]
    come: list[Clause]
    # What both sides have, as the new one has it.
    kept: list[Clause]


class _Piece(NamedTuple):
    key: tuple[str, ...]
    # The kinds of the items around it.
    setting: tuple[str, ...]
    title: str
    written: Written
    terms: tuple[Expression, ...]


def find_clause_changes(old: Form, new: Form, old_items: Iterable[Item], new_items: Iterable[Item]) -> ClauseChange:
    """Among some items of each form and all that is inside them."""
    before, after = _list_pieces(old, old_items), _list_pieces(new, new_items)
    gone, come = _subtract(before, after, False), _subtract(after, before, False)
    is_moved = not gone and not come
    if is_moved:
        gone, come = _subtract(before, after, True), _subtract(after, before, True)
    clauses = [[_describe(piece, is_moved) for piece in pieces] for pieces in (gone, come)]
    # A clause that reads the same on both sides differs in a column that is computed before it.
    same = {each.text for each in clauses[0]} & {each.text for each in clauses[1]}
    terms = [
        [t for p, c in zip(*side, strict=True) if c.text in same for t in p.terms]
        for side in zip((gone, come), clauses, strict=True)
    ]
    deeper = find_definition_changes(old, new, terms[0], terms[1])
    if deeper.gone or deeper.come:
        clauses = [
            [each for each in side if each.text not in same] + more for side, more in zip(clauses, deeper, strict=False)
        ]
    elif bool(gone) != bool(come) and not is_moved:
        clauses = [_mark_redefined(each, before, after) for each in clauses]
    kept = [_describe(piece._replace(written=piece.written._replace(expressions=())), False) for piece in after]
    return ClauseChange([*dict.fromkeys(clauses[0])], [*dict.fromkeys(clauses[1])], kept)


def _mark_redefined(clauses: list[Clause], before: list[_Piece], after: list[_Piece]) -> list[Clause]:
    """A filter on a computed flag gains or loses a part when the flag does, though it is written as before."""
    files = {clause.file for clause in clauses}
    old, new = (
        Counter(c.text for c in {_describe(p, False) for p in side if not p.title and p.written.build.file in files})
        for side in (before, after)
    )
    return [
        each._replace(text=f"a part of what `{each.text}` tests") if 0 < old[each.text] == new[each.text] else each
        for each in clauses
    ]


def find_definition_changes(old: Form, new: Form, before: list[Expression], after: list[Expression]) -> ClauseChange:
    """The computed columns behind some terms that are written on one side only."""
    sides = [
        [_describe(_Piece((), (), "", each, ()), False) for each in _list_definitions(form, terms)]
        for form, terms in ((old, before), (new, after))
    ]
    texts = [{clause.text for clause in side} for side in sides]
    return ClauseChange(
        [c for c in sides[0] if c.text not in texts[1]], [c for c in sides[1] if c.text not in texts[0]], sides[1]
    )


def _list_definitions(form: Form, terms: list[Expression]) -> Iterator[Written]:
    waiting, seen = [*terms], set()
    while waiting:
        if (digest := digest_of(term := waiting.pop())) not in seen:
            seen.add(digest)
            if digest in form.terms.definitions:
                yield form.terms.definitions[digest][1]
            waiting += (
                term.operands
                if isinstance(term, Call)
                else form.terms.leaves[term.slot].operands
                if isinstance(term, Ref)
                else ()
            )


def _list_pieces(form: Form, tops: Iterable[Item]) -> list[_Piece]:
    sign, pieces = Signer(form.terms, "formula").sign_term, []
    items = dict.fromkeys(item for top in tops for item in top.walk())
    for term in [term for item in items for term in item.terms]:
        items |= dict.fromkeys(
            each for leaf in form.terms.leaves_in(term) if leaf.kind == "query" for each in leaf.item.walk()
        )
    for item in items:
        setting = tuple(f"{each.kind} {each.name}" for each in item.chain() if each.kind != "rows")
        arguments = [sign(term, None) for term in item.arguments]
        key = (item.kind, item.name, *(sorted(set(arguments)) if item.kind == "group" else arguments))
        if item.written and (title := _name_item(item)):
            key += (
                tuple(sorted(each.name for each in item.walk() if each.kind == "table"))
                if item.kind == "optional"
                else ()
            )
            pieces.append(_Piece(key, setting[1:], title, item.written, (*item.arguments,)))
        for term, written in item.conditions:
            pieces.append(_Piece(("condition", sign(term, None)), setting, "", written, (term,)))
    return pieces


def _name_item(item: Item) -> str:
    if item.kind == "table":
        is_joined = item.parent is not None and item.parent.items[0] is not item
        is_said = item.parent is not None and item.parent.kind == "optional" and item.parent.label == item.label
        return "" if is_said else f"JOIN {item.label}" if is_joined else f"FROM {item.label}"
    if item.kind == "optional":
        return f"LEFT JOIN {item.label}"
    if item.kind == "branch":
        return "another build, for a target or an incremental run" if item.name.startswith("build") else item.label
    if item.kind == "opaque" and not item.name.startswith(HOOK):
        return "an aggregate of all rows" if item.name == "total" else item.label.upper()
    return item.label if item.kind in ("group", "union", "opaque") else ""


def _subtract(pieces: list[_Piece], others: list[_Piece], by_setting: bool) -> list[_Piece]:
    def identify(piece: _Piece) -> tuple[object, ...]:
        return piece.key, piece.setting if by_setting else ()

    left = Counter(map(identify, others))
    missing = []
    for piece in pieces:
        left[identify(piece)] -= 1
        missing += [piece] if left[identify(piece)] < 0 else []
    return missing


_SETTINGS = {
    "optional": "within an outer join",
    "group": "before grouping",
    "window": "before a window function",
    "branch": "in a branch",
    "query": "in a subquery",
}


def _describe(piece: _Piece, with_setting: bool) -> Clause:
    build, at, expressions = piece.written
    makers = Makers(build.plan)
    parts = [" ".join(makers.print_as_written(each).split()) for each in expressions]
    is_whole = any(is_call(each, (exp.Limit, exp.Fetch, exp.Offset)) for each in expressions)
    text = " ".join(parts) if is_whole else f"{piece.title} {', '.join(parts)}".strip()
    if with_setting:
        kind, _, name = piece.setting[0].partition(" ") if piece.setting else ("", "", "")
        text += f" ({_SETTINGS.get(kind) or (f'before the {name}' if name else 'on the result')})"
    return Clause(text, build.file, build.locate(at))
