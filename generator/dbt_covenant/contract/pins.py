"""A consumer's `pin`: the versions of a contract that it accepts."""

import operator
import re

from dbt_covenant.contract.model import Version

_CLAUSE = re.compile(r"\s*(\^|~=|~|[<>=!]=|[<>=]|)\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})(?:\.[x*]){0,2}(?:\s*,|\s+|$)", re.I)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}


def parse_pin(pin: str) -> list[tuple[str, tuple[int, ...]]]:
    """The clauses of a pin, all of which must hold. Raises ValueError with a message for the user."""
    rest, clauses = pin.strip(), []
    if rest.lower() in ("*", "x"):
        return []
    while clause := _CLAUSE.match(rest):
        clauses.append((clause[1], tuple(map(int, clause[2].split(".")))))
        rest = rest[clause.end() :]
    if rest or not clauses:
        raise ValueError("write a pin like `^2`, `~2.1`, `2.x`, `2.1.0`, `>=2.1,<3` or `*`")
    return clauses


def pin_matches(pin: str, version: Version) -> bool:
    return all(_holds(sign, numbers, version) for sign, numbers in parse_pin(pin))


def _holds(sign: str, numbers: tuple[int, ...], version: Version) -> bool:
    # Unlike in npm, `^0.1` accepts 0.2, because only a new major of a contract may break.
    fixed = {"^": 1, "~": min(2, len(numbers)), "~=": max(1, len(numbers) - 1)}.get(sign)
    if fixed:
        return version >= numbers and version[:fixed] == numbers[:fixed]
    return bool(_COMPARISONS.get(sign, operator.eq)(version[: len(numbers)], numbers))
