"""The comments and baseline entries that let findings pass."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dbt_covenant.contract.baseline import Baseline, value_text
from dbt_covenant.findings import Place, Value

_COMMENT = re.compile(r"""'(?:[^'\\\n]|\\.)*'|(--[^\n]*|//[^\n]*|/\*.*?\*/|\{#.*?#\}|#[^\n]*)""", re.DOTALL)
_ITEM = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)"|([^\s,](?:[^,]*[^\s,])?)""")
_WAIVER = re.compile(
    r"""contracts:\s*allow\s+([\w-]+)(?:[ \t]*\(((?:'(?:[^'\n]|'')*'|"[^"\n]*"|[^)\n])*)\))?(.*)""", re.IGNORECASE
)


@dataclass
class Waiver:
    rule: str
    place: Place
    # Values, or for other rules the names of fields or contracts. Without any, it covers the rule in the whole file.
    items: tuple[str, ...]
    has_reason: bool = True
    # The contract and field of a baseline entry. None for a comment.
    subject: tuple[str | None, str | None] | None = None
    used: set[str] = field(default_factory=set)

    def match(self, contract: str | None, field: str | None, value: Value | None) -> str | None:
        if self.subject and self.subject != (contract, field):
            return None
        if value is not None:
            return value_text(value) if value_text(value) in self.items else None
        names = {str(name).lower() for name in (contract, field, f"{contract}.{field}") if name}
        return next((item for item in self.items if item.lower() in names), None if self.items else "")


def encode_path(path: str) -> str:
    """A path as the baseline holds it. YAML has no way to write a byte that is not UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="replace")


class Waivers:
    def __init__(self, sources: Iterable[tuple[str, str]], baseline: Baseline) -> None:
        """`sources` are the path and the text of each query."""
        self._by_file: dict[str, list[Waiver]] = {}
        for path, source in sources:
            self._by_file.setdefault(encode_path(path), []).extend(_read_comments(path, source))
        for index, entry in enumerate(baseline.findings):
            waiver = Waiver(entry.rule, baseline.at("findings", index), entry.values)
            waiver.subject = entry.contract, entry.field
            self._by_file.setdefault(entry.file, []).append(waiver)

    @property
    def count(self) -> int:
        return sum(len(waiver.used) for waivers in self._by_file.values() for waiver in waivers)

    def cover(self, rule: str, file: str, contract: str | None, field: str | None, value: Value | None = None) -> bool:
        covering = False
        for waiver in self._by_file.get(encode_path(file), ()):
            if waiver.rule == rule and (item := waiver.match(contract, field, value)) is not None:
                waiver.used.add(item)
                covering = True
        return covering

    def list_by_file(self) -> Iterator[tuple[str, Waiver]]:
        return ((file, waiver) for file, waivers in self._by_file.items() for waiver in waivers)


def _read_comments(path: str, source: str) -> Iterator[Waiver]:
    for comment in _COMMENT.finditer(source) if "contracts:" in source.lower() else ():
        for match in _WAIVER.finditer(source, *comment.span()) if comment[1] else ():
            start = match.start()
            place = Place(path, source.count("\n", 0, start) + 1, start - source.rfind("\n", 0, start))
            items = [one.replace("''", "'") or two or bare for one, two, bare in _ITEM.findall(match[2] or "")]
            yield Waiver(match[1].lower(), place, tuple(items), has_reason=bool(re.search(r"\w", match[3])))
