"""SQL outside dbt, as BI tools, schedulers and consoles keep it."""

import re

from dbt_covenant.markers import PARAMETER
from dbt_covenant.project.sql_text import SqlText, substitute_matches

_NOT_SQL = re.compile(
    r"""(?P<parameter>\{\{\s*[\w#][^{}\n]*\}\}|\$\{[^{}\n]+\}|%\(\w+\)s|(?<![:\w]):'\w+')
    |(?P<end>^[ \t]*go(?:[ \t]+\d+)?[ \t]*$|\\g\w*[ \t]*$)
    |(?P<copy>^[ \t]*\\copy\b(?P<arguments>.*))
    |(?P<command>^[ \t]*(?:\\[a-z]+\b|\.(?:mode|headers?|once|output|timer|print|open)\b|![a-z]+\b).*)
    |\[\[(?P<optional>(?=[^\[\]]*\{\{)[^\[\]]*)\]\]""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"\{%|\{#|\{\{-?\s*(?:ref|source)\s*\(")


def is_template(source: str) -> bool:
    """Whether it has more Jinja than values to fill in."""
    return bool(_TEMPLATE.search(source))


def plain_sql(source: str) -> SqlText:
    return substitute_matches(source, _NOT_SQL, _replacement)


def _replacement(match: re.Match[str]) -> str:
    if match["copy"]:
        return f"copy{match['arguments']};"
    if (clause := match["optional"]) is not None:
        # Metabase's optional clause reads its columns, and must not count as a filter that always holds.
        clause = plain_sql(clause).sql
        opening = re.match(r"\s*(?:and|where)\b", clause, re.IGNORECASE)
        return f"{opening[0]} ({PARAMETER} or {clause[opening.end() :]})" if opening else clause
    return PARAMETER if match["parameter"] else ";" if match["end"] else ""
