"""Row rules for promises that have no key of their own. A reader knows no dialect, so their SQL must suit them all."""

import functools
import re

from dbt_covenant.contract.expressions import names_read, parse_expression
from dbt_covenant.contract.names import slug
from dbt_covenant.contract.types import NUMBERS, DataType
from dbt_covenant.contract.values import parse_number
from dbt_covenant.formats.odcs.draft import Draft
from dbt_covenant.formats.odcs.source import OdcsNode

_QUOTED_NAME = r'"[^"]*"|`[^`]*`'
_COUNT = re.compile(
    rf"select\s+count\s*\(\s*[*1]\s*\)(?:\s+as\s+\w+)?\s+from\s+({_QUOTED_NAME}|\[[^\]]*\]|\S+)\s+where\b(.+)",
    re.I | re.S,
)
_OBJECT = re.compile(r"""["`\[]?\$?\{(?:object|table|model)\}["`\]]?""")
_PROPERTY = re.compile(r"\$?\{(?:property|column|field)\}")
# A property's placeholder with any quotes around it, or a text or a quoted name, which may hold one.
_MENTION = re.compile(rf"'[^']*'|{_QUOTED_NAME}|(?<![\w\])])\[{_PROPERTY.pattern}\]|{_PROPERTY.pattern}")
_PLACEHOLDER = re.compile(r"\{[a-z]+\}")
_CLAUSES = {"select", "group", "having", "order", "limit", "union", "intersect", "except", "qualify", "over"}


def add_rule(contract: Draft, node: OdcsNode, name: str, **keys: str | None) -> None:
    """`keys` are those of a row rule, with `holds` for `assert`."""
    taken = {rule["name"].lower() for rule in contract.get("rules") or ()}
    unique = next(
        each for n in range(len(taken) + 1) if (each := f"{name}_{n + 1}" if n else name).lower() not in taken
    )
    values = {"name": unique, "assert": keys.pop("holds"), **keys}
    contract.append("rules", Draft(node, {key: Draft(node, value) for key, value in values.items() if value}))


def add_condition(contract: Draft, node: OdcsNode, column: str, what: str, template: str, soft: bool = False) -> None:
    """Add a row rule on one column. The first `@` in the template stands for the column."""
    if "`" in column:
        node.skip("the column's name holds a backtick, so write it as one of `rules`")
        return
    holds, severity = template.replace("@", _write_name(column), 1), "warning" if soft else None
    add_rule(contract, node, f"{slug(column)}_{what}", holds=holds, severity=severity)


def _write_name(name: str) -> str:
    """A column's name in a row rule. Backticks become the engine's own quotes when the rule is built."""
    return name if is_plain(name) else f"`{name}`"


def is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)) and name.lower() not in _reserved_words()


@functools.cache
def _reserved_words() -> set[str]:
    from sqlglot import Dialect

    generators = (Dialect.get_or_raise(name).generator_class for name in ("duckdb", "bigquery", "redshift"))
    return {word for generator in generators for word in generator.RESERVED_KEYWORDS}


def write_literals(texts: list[str], type: DataType) -> str | None:
    """A list of values in SQL, unless dialects would disagree on how to write one of them."""
    if type.kind == "string":
        return None if re.search(r"['\\]", "".join(texts)) else ", ".join(f"'{text}'" for text in texts)
    try:
        return ", ".join(str(parse_number(text)) for text in texts) if type.kind in NUMBERS else None
    except ValueError:
        return None


def counting_query(holds: str, where: str | None) -> str:
    """A query for the number of rows that break a rule."""
    return f"select count(*) from {{object}} where {f'({where}) and ' if where else ''}not ({holds})"


def find_rule_in_query(query: str, tables: set[str], column: str | None = None) -> tuple[str, str | None] | None:
    """The `assert` and `where` that no row may break, if the query just counts such rows of one of the tables."""
    match = _COUNT.fullmatch(query.strip())
    if not match or not (_OBJECT.fullmatch(match[1]) or match[1].strip('"`[]').lower() in tables):
        return None
    # The query reads one table, so its columns need no qualifier.
    broken = _expression(re.sub(rf"{_OBJECT.pattern}\.", "", match[2]))
    if not broken or _PLACEHOLDER.search(_PROPERTY.sub("", broken) if column else broken):
        return None
    unquoted = _MENTION.sub(lambda found: found[0] if found[0][0] == "'" else " 0 ", broken)
    if re.search(r"(?i)\bselect\b", unquoted) or not _expression(unquoted) or names_read(unquoted) & _CLAUSES:
        return None
    if any(re.search(rf'{re.escape(table)}["`]?\.', broken.lower()) for table in tables):
        return None
    if column and not (broken := _fill_property(broken, column)):
        return None
    if broken.startswith("not (") and broken.endswith(")") and (holds := _expression(broken[5:-1])):
        return holds, None
    if broken.startswith("(") and broken.endswith(")"):
        for joint in re.finditer(r"\) and not \(", broken):
            where, holds = _expression(broken[1 : joint.start()]), _expression(broken[joint.end() : -1])
            if where and holds:
                return holds, where
    return f"not ({broken})", None


def _fill_property(condition: str, column: str) -> str | None:
    """The condition with the column in place of each placeholder, unless dialects would disagree on how to write it."""
    pieces, done = [], 0
    for mention in _MENTION.finditer(condition):
        written = mention[0]
        is_name = written[0] != "'" and (_PROPERTY.fullmatch(written) or _PROPERTY.fullmatch(written[1:-1]))
        if _PROPERTY.search(written) and re.search("`" if is_name else r"""['"`\\]""", column):
            return None
        filled = _write_name(column) if is_name and not is_plain(column) else _PROPERTY.sub(lambda _: column, written)
        pieces += [condition[done : mention.start()], filled]
        done = mention.end()
    return "".join([*pieces, condition[done:]])


def _expression(text: str) -> str | None:
    try:
        return parse_expression(text)
    except ValueError:
        return None
