"""From text to sqlglot's statements. One that cannot be parsed does not hide the others."""

import logging
import re
from contextlib import suppress
from itertools import accumulate, groupby

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from dbt_covenant.engines.records import engine_named
from dbt_covenant.sql.plan import Unbound
from dbt_covenant.sql.semicolons import split_statements

# A statement that sqlglot keeps as text is judged here, and is no news for the user's terminal.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

_DEPTHS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_LONE_WORDS = ("end", "checkpoint", "vacuum", "begin", "return", "print")

# Each statement, and the offset at which it starts.
Statements = list[tuple[exp.Expr, int]]


def parse_statements(text: str, dialect: str) -> tuple[Statements, list[Unbound]]:
    """The statements that parse, and why the others do not."""
    statements, faults = _parse_text(text, dialect)
    is_whole = not faults and not any(
        node.find(exp.Command) for node, _ in statements if not isinstance(node, exp.Query)
    )
    if is_whole or not engine_named(dialect).semantics.optional_semicolons:
        return statements, faults
    statements, faults = [], []
    for start, end in split_statements(text):
        # Blanks keep the statement at its offset.
        parsed, failed = _parse_text(" " * start + text[start:end], dialect)
        statements += parsed
        faults += failed
    return statements, faults


def _parse_text(text: str, dialect: str) -> tuple[Statements, list[Unbound]]:
    parser = _Parser(text, dialect)
    try:
        tokens = parser.tokenize()
    except TokenError as error:
        return [], [_describe_token_error(error, dialect)]
    chunks = [
        [*chunk] for is_end, chunk in groupby(tokens, lambda t: t.token_type == TokenType.SEMICOLON) if not is_end
    ]
    parsed: Statements = []
    faults = []
    for chunk in chunks:
        try:
            parsed += parser.parse_chunk(chunk)
        except ParseError as error:
            token = chunk[_failing_index(error, chunk)]
            near = text[token.start : token.end + 1][:40]
            faults.append(Unbound(f"it cannot be parsed as {dialect} SQL near `{near}`", token.start))
    if faults and len(chunks) > 1:
        with suppress(ParseError):
            # A block holds semicolons of its own.
            parsed, faults = [(node, 0) for node in parser.parse(tokens)], []
    statements = []
    for node, start in parsed:
        if not isinstance(node, exp.Condition | exp.Alias) or isinstance(node, exp.Query):
            statements.append((node, start))
        elif text[start:].split(None, 1)[0].rstrip(";").lower() not in _LONE_WORDS and node.name.lower() != "end":
            faults.append(Unbound("it holds text that is no SQL statement", start))
    return statements, faults


class _Parser:
    def __init__(self, text: str, dialect: str) -> None:
        self.text, self.dialect = text, Dialect.get_or_raise(dialect)

    def tokenize(self) -> list[Token]:
        """Without BigQuery's BEGIN, which makes sqlglot keep the block's first statement as text."""
        text = self.text
        while True:
            tokens = self.dialect.tokenize(text)
            begins = [each for each in tokens if each.token_type == TokenType.COMMAND and each.text.lower() == "begin"]
            if not begins:
                return tokens
            for token in begins:
                text = text[: token.start] + " " * len(token.text) + text[token.end + 1 :]

    def parse(self, tokens: list[Token]) -> list[exp.Expr]:
        try:
            return [node for node in self.dialect.parser().parse(tokens, self.text) if node is not None]
        except ParseError as error:
            if isinstance(error.__cause__, RecursionError):
                raise error.__cause__ from None
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # Some of sqlglot's function builders fail in these ways on arguments that they do not expect.
            raise ParseError(str(error)) from error

    def parse_chunk(self, chunk: list[Token]) -> Statements:
        try:
            nodes = self.parse(chunk)
        except ParseError:
            if body := self._parse_created_query(chunk):
                return body
            raise
        is_text = any(isinstance(node, exp.Command) for node in nodes)
        return (is_text and self._parse_created_query(chunk)) or [(node, chunk[0].start) for node in nodes]

    def _parse_created_query(self, chunk: list[Token]) -> Statements:
        """The query in a CREATE whose options sqlglot does not know."""
        outermost = _outermost(chunk) if chunk[0].token_type == TokenType.CREATE else []
        start = next((n + 1 for n in outermost if chunk[n].token_type == TokenType.ALIAS), len(chunk))
        # Such as WITH NO DATA.
        ends = [n for n in outermost[-5:] if n > start and chunk[n].token_type == TokenType.WITH]
        with suppress(ParseError):
            for node in self.parse(chunk[start : min(ends, default=None)]):
                if isinstance(node, exp.Query):
                    return [(node, chunk[start].start)]
        return []


def _outermost(chunk: list[Token]) -> list[int]:
    """The indexes of the tokens outside all brackets."""
    depths = accumulate(_DEPTHS.get(token.token_type, 0) for token in chunk)
    return [index for index, depth in enumerate(depths) if depth == 0]


def _failing_index(error: ParseError, chunk: list[Token]) -> int:
    detail = error.errors[0] if error.errors else {}
    place = detail.get("line"), detail.get("col")
    return next((index for index, token in enumerate(chunk) if (token.line, token.col) == place), 0)


def _describe_token_error(error: TokenError, dialect: str) -> Unbound:
    if unclosed := re.search(r"Missing (\S+) from \d+:(\d+)", str(error.__cause__)):
        return Unbound(f"a {unclosed[1]} is never closed", int(unclosed[2]))
    return Unbound(f"it cannot be read as {dialect} SQL; a comment or a quote may be unclosed")
