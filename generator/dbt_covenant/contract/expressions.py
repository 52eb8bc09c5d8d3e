"""The SQL expressions in a contract, as far as they can be understood without knowing the dialect."""

import re
from collections.abc import Mapping

_OTHER_TOKENS = r"""|(?P<name>"(?:[^"]|"")*"|`[^`]*`|\w[\w$]*)|(?P<comment>--[^\n]*|/\*.*?\*/)|/\*|."""
# Whether a backslash escapes a quote depends on the engine, so an expression passes if either rule accepts it.
_TOKENIZERS = (
    re.compile(r"'[^']*'|\$\$.*?\$\$" + _OTHER_TOKENS, re.DOTALL),
    re.compile(r"'(?:[^'\\]|\\.)*'" + _OTHER_TOKENS, re.DOTALL),
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def parse_expression(text: str) -> str:
    """One expression, without comments, so that it can stand in brackets. Raises ValueError."""
    return "".join(" " if token["comment"] else token[0] for token in _tokenize(text)).strip().rstrip("; \n")


def add_brackets(sql: str) -> str:
    """A user's expression as one operand. A comment at its end must not swallow the closing bracket."""
    return f"({sql}\n)" if "--" in sql or "#" in sql or "//" in sql else f"({sql})"


def names_read(expression: str) -> set[str]:
    """The names in an expression that may be columns or their members, unquoted and in lower case."""
    tokens = [token for token in _tokenize(expression) if not token[0].isspace()]
    following = [token[0] for token in tokens[1:]] + [""]
    names = (token[0] for token, after in zip(tokens, following, strict=False) if token["name"] and after != "(")
    return {(name[1:-1].replace('""', '"') if name[0] in '"`' else name).lower() for name in names}


def respell_names(expression: str, spellings: Mapping[str, str]) -> str:
    """Replace each name in backticks that is in `spellings`, whose keys are in lower case.

    Backticks are the one way to quote a name that no engine reads as text, so they can stand for any engine's quotes.
    """
    if "`" not in expression:
        return expression
    words = (token[0] for token in _tokenize(expression))
    return "".join(spellings.get(word[1:-1].lower(), word) if word[0] == "`" else word for word in words)


def _tokenize(text: str) -> list[re.Match[str]]:
    try:
        return _split_tokens(_TOKENIZERS[0], text)
    except ValueError:
        if "\\" not in text:
            raise
        return _split_tokens(_TOKENIZERS[1], text)


def _split_tokens(tokenizer: re.Pattern[str], text: str) -> list[re.Match[str]]:
    tokens, expected, ended = [], [], False
    for token in tokenizer.finditer(text):
        word = token[0]
        if ended and not (word.isspace() or token["comment"] or word == ";"):
            raise ValueError("it is several statements; write one expression")
        ended = ended or word == ";"
        if word in ("'", '"', "`", "/*"):
            raise ValueError(f"it has an unclosed {word}; a column name with such a character goes in double quotes")
        if word in ("\u2018", "\u2019", "\u201c", "\u201d"):
            raise ValueError("it has typographic quotes; retype them as straight quotes")
        if word in _CLOSERS:
            expected.append(_CLOSERS[word])
        elif word in _CLOSERS.values() and (not expected or expected.pop() != word):
            raise ValueError(f"its brackets are unbalanced: `{word}` closes nothing")
        tokens.append(token)
    if expected:
        raise ValueError(f"its brackets are unbalanced: `{expected[-1]}` is missing")
    return tokens
