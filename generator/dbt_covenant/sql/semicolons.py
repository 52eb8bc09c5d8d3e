"""Finds where statements start in T-SQL, which needs no semicolons. Every offset in the text stays as it is."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"[^"]*"|\[[^\]]*\]|(?P<word>[\w@#$.]+|[(),;])""", re.DOTALL)
_WRITES = ("insert", "update", "delete", "merge")
# Statements that give no rows and keep none. A subquery in one of them still reads.
_CONTROL = frozenset(
    """
    if else while begin end return break continue goto print raiserror throw use commit rollback open close deallocate
    fetch set truncate waitfor
    """.split()
)
_STARTERS = _CONTROL | {"select", "declare", "create", "drop", "alter", "exec", "execute", "grant", *_WRITES}
_ROUTINE = re.compile(r"(?:create|alter)\s+(?:or\s+alter\s+)?(?:proc|procedure|trigger)\b", re.IGNORECASE)
_SUBQUERY = re.compile(r"\(\s*select\b", re.IGNORECASE)
# After one of these words, a word that could start a statement goes on with the current one.
_JOINING = frozenset("union all except intersect then or for after of rows row table view index inner outer ,".split())


def split_statements(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each statement, or of each subquery in the condition of an IF and its like."""
    for start, end, first in _find_statements(text):
        if first in _CONTROL:
            yield from _find_subqueries(text, start, end)
        elif not _ROUTINE.match(text, start):
            yield start, end


def _find_statements(text: str) -> Iterator[tuple[int, int, str]]:
    start, first, previous, depth = 0, "", "", 0
    # The words that the current statement still needs, as an INSERT needs its SELECT.
    awaited: tuple[str, ...] = ()
    for token in _TOKEN.finditer(text):
        if not (word := (token["word"] or "").lower()):
            previous = previous if token[0][0] in "-/" else ""
            continue
        if word in ("(", "case") or (depth and word in (")", "end")):
            depth += 1 if word in ("(", "case") else -1
        elif depth == 0:
            is_body = previous == "as" and not _ROUTINE.match(text, start)
            goes_on = (
                word in awaited
                or previous in _JOINING
                or is_body
                or (first, word) in (("merge", "set"), ("alter", "drop"))
            )
            starts = word in _STARTERS and not goes_on
            # The semicolon before WITH may be left out only where a block or a routine begins.
            starts = starts or (word == "with" and previous in ("begin", "as") and not is_body)
            if first and (word == ";" or starts):
                yield start, token.start(), first
                first = ""
            if not first and word != ";":
                start, first, awaited = token.start(), word, ()
            if first != "merge" and (word in ("with", "values", "select", "set", "exec", "execute", *_WRITES)):
                awaited = _find_awaited(word, awaited, is_first=token.start() == start or previous == "as")
        if not first and word == "(":
            start, first = token.start(), word
        previous = word
    if first:
        yield start, len(text), first


def _find_awaited(word: str, awaited: tuple[str, ...], is_first: bool) -> tuple[str, ...]:
    if word == "with":
        # Elsewhere it brings a table hint.
        return ("select", *_WRITES) if is_first else awaited
    return {"insert": ("select", "exec", "execute"), "update": ("set",), "merge": ("set",)}.get(word, ())


def _find_subqueries(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    opened: list[int] = []
    for token in _TOKEN.finditer(text, start, end):
        if token[0] == "(" and (opened or _SUBQUERY.match(text, token.start())):
            opened.append(token.end())
        elif token[0] == ")" and opened:
            inside = opened.pop()
            if not opened:
                yield inside, token.start()
