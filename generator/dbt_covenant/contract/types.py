"""The types that a contract can promise, and their spellings."""

import difflib
import re
from dataclasses import dataclass

INTEGERS = ("smallint", "int", "bigint")
FLOATS = ("float", "double")
NUMBERS = (*INTEGERS, *FLOATS, "decimal")
INSTANTS = ("date", "timestamp", "timestamptz")
CONTAINERS = ("array", "map", "struct")
MAX_PRECISION = 38
MAX_DEPTH = 16

_SPELLINGS = {
    "boolean": "bool",
    "smallint": "int2, int16, short",
    "int": "integer, int4, int32",
    "bigint": "int8, int64, long",
    "float": "real, float4, float32",
    "double": "double precision, float8, float64",
    "decimal": "numeric, number, dec",
    "string": "text, varchar, char, nvarchar, nchar, character, character varying",
    "date": "",
    "time": "time without time zone",
    "timestamp": "datetime, datetime2, timestamp_ntz, timestamp without time zone",
    "timestamptz": "timestamp_tz, timestamp_ltz, timestamp with time zone, datetimeoffset",
    "binary": "blob, bytes, bytea, varbinary",
    "json": "jsonb, variant",
    "array": "list",
    "map": "",
    "struct": "row",
}
_KINDS = {word: kind for kind, words in _SPELLINGS.items() for word in (kind, *words.split(", ")) if word}
_WORD = re.compile("(?:" + "|".join(sorted(_KINDS, key=len, reverse=True)) + r")\b", re.IGNORECASE)
_MEMBER = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|(\w+)')
_SIZE = re.compile(r"\( ?(\d{1,9}|max) ?(?:, ?(\d{1,9}) ?)?\)", re.IGNORECASE)
_CLOSERS = {"<": ">", "(": ")"}


@dataclass(frozen=True)
class DataType:
    """A type. `parts` holds an array's item, a map's key and value, or a struct's members, which `names` names."""

    kind: str
    precision: int = 0
    scale: int = 0
    parts: tuple["DataType", ...] = ()
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.kind == "decimal":
            return f"decimal({self.precision},{self.scale})"
        if self.kind == "struct":
            return "struct<" + ", ".join(f"{_quote_member(name)} {part}" for name, part in self.members.items()) + ">"
        return f"{self.kind}<{', '.join(map(str, self.parts))}>" if self.parts else self.kind

    @property
    def members(self) -> dict[str, "DataType"]:
        return dict(zip(self.names, self.parts, strict=False))


def parse_type(text: str) -> DataType:
    """Read a type in any of its usual SQL spellings. Raises ValueError with a message for the user."""
    parser = _TypeParser(" ".join(text.split()))
    parsed = parser.type(depth=0)
    if parser.rest:
        raise ValueError(f"cannot read `{parser.rest}` in the type `{parser.text}`")
    return parsed


def holds(wide: DataType, narrow: DataType) -> bool:
    """Whether a type is the other, or a widening of it. The order of a struct's members does not count."""
    if wide.kind == narrow.kind == "decimal":
        return wide.scale >= narrow.scale and wide.precision - wide.scale >= narrow.precision - narrow.scale
    if wide.kind == narrow.kind == "struct":
        ours, theirs = wide.members, narrow.members
        return ours.keys() == theirs.keys() and all(holds(part, theirs[name]) for name, part in ours.items())
    if wide.kind == narrow.kind:
        return all(map(holds, wide.parts, narrow.parts))
    return any(
        wide.kind in ladder and narrow.kind in ladder[: ladder.index(wide.kind)] for ladder in (INTEGERS, FLOATS)
    )


def _quote_member(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else '"' + name.replace('"', '""') + '"'


class _TypeParser:
    def __init__(self, text: str) -> None:
        self.text = self.rest = text

    def take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        match = re.match(pattern, self.rest)
        if match:
            self.rest = self.rest[match.end() :].lstrip()
        return match

    def type(self, depth: int) -> DataType:
        word = self.take(_WORD)
        if not word:
            unknown = re.split(r"[^\w ]", self.rest)[0].strip() or self.text
            close = difflib.get_close_matches(unknown.lower(), _KINDS, n=1)
            advice = f"did you mean `{_KINDS[close[0]]}`?" if close else "the types are " + ", ".join(_SPELLINGS)
            raise ValueError(f"unknown type `{unknown}`; {advice}")
        kind = _KINDS[word[0].lower()]
        self.check_depth(depth)
        parsed = self.container(kind, depth) if kind in CONTAINERS else self.scalar(kind)
        while self.take(r"\[ ?\]"):
            depth += 1
            self.check_depth(depth)
            parsed = DataType("array", parts=(parsed,))
        return parsed

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ValueError(f"the type is nested more than {MAX_DEPTH} deep")

    def scalar(self, kind: str) -> DataType:
        size = self.take(_SIZE) if kind in ("decimal", "string", "binary", "time", "timestamp", "timestamptz") else None
        if kind == "timestamp" and (zone := self.take(r"(?i)with(out)? time zone")):
            return DataType("timestamp" if zone[1] else "timestamptz")
        if kind != "decimal":
            return DataType(kind)
        if not size or not size[1].isdigit():
            raise ValueError("a bare `decimal` rounds differently in each warehouse; write it as `decimal(12,2)`")
        precision, scale = int(size[1]), int(size[2] or 0)
        if not 1 <= precision <= MAX_PRECISION or scale > precision:
            raise ValueError(f"a decimal has 1 to {MAX_PRECISION} digits and no more places than digits: `{self.text}`")
        return DataType(kind, precision, scale)

    def container(self, kind: str, depth: int) -> DataType:
        example = {"array": "array<string>", "map": "map<string, int>", "struct": "struct<city string, zip int>"}[kind]
        malformed = ValueError(f"cannot read the type `{self.text}`; write it like `{example}`")
        opener = self.take(r"[<(]")
        if not opener:
            raise malformed
        names: list[str] = []
        parts: list[DataType] = []
        while not parts or self.take(","):
            if kind == "struct":
                name = self.take(_MEMBER)
                if not name:
                    raise malformed
                names.append(name[1].replace('""', '"') if name[1] else name[2] or name[3])
                self.take(":")
            parts.append(self.type(depth + 1))
        closed = self.take(re.escape(_CLOSERS[opener[0]]))
        if not closed or len(parts) != {"array": 1, "map": 2}.get(kind, len(parts)):
            raise malformed
        if len({name.lower() for name in names}) < len(names):
            raise ValueError(f"the type `{self.text}` names a member twice")
        return DataType(kind, parts=tuple(parts), names=tuple(names))
