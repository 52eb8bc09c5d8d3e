"""Most models use Jinja only to name tables and to set options. They need no template engine."""

import re

from dbt_covenant.project.sql_text import SqlText, relation_key, substitute_matches

_TEXT = r"""(?:'[^'\\]*'|"[^"\\]*")"""
RELATION = (
    rf"""\b(?P<function>ref|source)\s*\(\s*(?P<first>{_TEXT})(?:\s*,\s*(?P<second>{_TEXT}))?"""
    rf"""(?:\s*,\s*v(?:ersion)?\s*=\s*(?P<version>[\d.]+|{_TEXT}))?\s*,?\s*\)"""
)
_SIMPLE = re.compile(
    rf"""\{{\{{\s*(?:{RELATION}|config\s*\((?:{_TEXT}|[^'"(){{}}])*\))\s*\}}\}}|\{{\#(?!-)(?:(?!\#\}}).)*(?<!-)\#\}}""",
    re.DOTALL,
)
_TAG = re.compile(r"\{[{%#]")


def render_simple_tags(source: str, project: str) -> SqlText | None:
    text = substitute_matches(source, _SIMPLE, lambda match: _name_table(match, project) if match["function"] else "")
    return None if _TAG.search(text.sql) else text


def _name_table(match: re.Match[str], project: str) -> str:
    """dbt quotes a relation, so a keyword may touch it. Ours is bare, and needs a space there."""
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    name = ".".join(key_of(match, project))
    return f"{' ' if before.isalnum() else ''}{name}{' ' if after.isalpha() else ''}"


def key_of(match: re.Match[str], project: str) -> tuple[str, str]:
    """The table that a match of `RELATION` names."""
    names = [name[1:-1] for name in (match["first"], match["second"]) if name]
    return relation_key(match["function"], names, match["version"] and match["version"].strip("'\""), project)
