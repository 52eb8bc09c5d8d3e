"""`dbt docs generate --static` pastes the manifest into a script element, which `</script` or `<!--` would break.

The manifest holds each node's config, code and compiled SQL, so no generated file may hold or produce either.
"""

import re
from dataclasses import replace

from dbt_covenant.checks.check import Check, QueryCheck, RowCheck
from dbt_covenant.engines.engine import Engine

_SCRIPT_END = re.compile(r"(?i)<(?=/script|!--)")
_JINJA_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
# How a literal starts: a prefix such as E or r, then its quote.
_OPENER = re.compile(r"""[\w&]*('''|"{3}|'|"|\$\w*\$)""")


def escape_script_end(words: str) -> str:
    """Words that look the same, with a zero-width space after the `<`."""
    return _SCRIPT_END.sub("<\u200b", words)


def escape_check(check: Check, engine: Engine) -> Check:
    """A check that gives the same verdict."""
    shown = tuple(value._replace(sql=escape_sql(value.sql, engine)) for value in check.shown)
    check = replace(check, promised=escape_script_end(check.promised), shown=shown)
    if isinstance(check, RowCheck):
        return replace(check, violation=escape_sql(check.violation, engine))
    if isinstance(check, QueryCheck):
        return replace(check, query=escape_sql(check.query, engine, has_jinja=True))
    return check


def escape_sql(sql: str, engine: Engine, has_jinja: bool = False) -> str:
    """SQL that means the same: `'</script>'` becomes `('<' || '/script>')`. A quoted name has to stay as it is."""
    if not _SCRIPT_END.search(sql):
        return sql
    import sqlglot

    masked = _JINJA_TAG.sub(lambda tag: "_" * len(tag[0]), sql) if has_jinja else sql
    try:
        tokens = sqlglot.tokenize(masked, read=engine.name)
    except sqlglot.TokenError:
        # The warehouse will refuse it too, and its error should quote what the user wrote.
        return sql
    pieces: list[str] = []
    done = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        # Between tokens there are only comments.
        pieces.append(escape_script_end(sql[done : token.start]))
        done = token.end + 1
        written, opener = sql[token.start : done], _OPENER.match(masked, token.start)
        cuts = [found.end() for found in _SCRIPT_END.finditer(masked[token.start : done])]
        if cuts and opener and token.token_type.name.endswith("STRING"):
            # Most engines read three quotes as the start of a literal and a quote inside it.
            quote = opener[1] if engine.has_triple_quotes or opener[1][0] == "$" else opener[1][0]
            joint = f"{quote} || {opener[0].removesuffix(opener[1])}{quote}"
            written = joint.join(written[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
            if before and before.text.lower() in ("json", "jsonb", "text", "varchar"):
                # A type can only stand before a single literal.
                written, pieces[-2:] = f"cast({written} as {before.text})", [pieces[-1].lstrip(" ")]
            else:
                written = f"({written})"
        pieces.append(written)
    escaped = "".join([*pieces, escape_script_end(sql[done:])])
    return _JINJA_TAG.sub(lambda tag: _SCRIPT_END.sub(r"\\x3c", tag[0]), escaped) if has_jinja else escaped
