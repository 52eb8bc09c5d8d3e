"""Row rules for promises that have no key of their own. A reader knows no dialect, so their SQL must suit them all."""

import functools
import re

from dbt_covenant.contract.expressions import names_read, parse_expression
from dbt_covenant.contract.names import slug
from dbt_covenant.contract.types import NUMBERS, DataType
from dbt_covenant.contract.values import parse_number
from dbt_covenant.formats.odcs.draft import Draft
from dbt_covenant.formats.odcs.source import OdcsNode

_COUNT = re.compile(r"select\s+count\s*\(\s*[*1]\s*\)(?:\s+as\s+\w+)?\s+from\s+(\S+)\s+where\b(.+)", re.I | re.S)
_OBJECT = re.compile(r"\$?\{(?:object|table|model)\}")
_PROPERTY = re.compile(r"\$?\{(?:property|column|field)\}")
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
    if not is_plain(column):
        node.skip("the column's name needs quotes, so write it as one of `rules`")
        return
    holds, severity = template.replace("@", column, 1), "warning" if soft else None
    add_rule(contract, node, f"{slug(column)}_{what}", holds=holds, severity=severity)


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
    if not match or not (_OBJECT.fullmatch(match[1]) or match[1].lower() in tables):
        return None
    broken = _expression(_PROPERTY.sub(column, match[2]) if column and is_plain(column) else match[2])
    if not broken or _PLACEHOLDER.search(broken) or re.search(r"(?i)\bselect\b", broken):
        return None
    if names_read(broken) & _CLAUSES or any(f"{table}." in broken.lower() for table in tables):
        return None
    if broken.startswith("not (") and broken.endswith(")") and (holds := _expression(broken[5:-1])):
        return holds, None
    if broken.startswith("(") and broken.endswith(")"):
        for joint in re.finditer(r"\) and not \(", broken):
            where, holds = _expression(broken[1 : joint.start()]), _expression(broken[joint.end() : -1])
            if where and holds:
                return holds, where
    return f"not ({broken})", None


def _expression(text: str) -> str | None:
    try:
        return parse_expression(text)
    except ValueError:
        return None
