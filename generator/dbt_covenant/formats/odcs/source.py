"""An ODCS document that keeps track of what has been understood, so that all the rest can be listed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dbt_covenant.contract.document import Document, show_text
from dbt_covenant.contract.model import KeyPath
from dbt_covenant.contract.odcs_origin import Remark
from dbt_covenant.contract.values import parse_boolean
from dbt_covenant.findings import Place


@dataclass
class OdcsSource:
    document: Document
    taken: set[KeyPath] = field(default_factory=set)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def root(self) -> "OdcsNode":
        return OdcsNode(self, (), self.document.data)


@dataclass(frozen=True)
class OdcsNode:
    """A value, or the absence of one. One of an unexpected shape reads as absent, and is later listed as unread."""

    source: OdcsSource
    path: KeyPath
    raw: Any

    def __bool__(self) -> bool:
        return self.raw is not None

    def __getitem__(self, key: str) -> "OdcsNode":
        return OdcsNode(self.source, (*self.path, key), self.raw.get(key) if isinstance(self.raw, dict) else None)

    def __iter__(self) -> Iterator["OdcsNode"]:
        items = self.raw if isinstance(self.raw, list) else ()
        return (OdcsNode(self.source, (*self.path, n), item) for n, item in enumerate(items))

    @property
    def children(self) -> list["OdcsNode"]:
        return [self[key] for key in self.raw] if isinstance(self.raw, dict) else list(self)

    @property
    def place(self) -> Place:
        return self.source.document.at(self.path)

    @property
    def text(self) -> str:
        return self.raw.strip() if isinstance(self.raw, str) else ""

    @property
    def word(self) -> str:
        """The text as a keyword: `timeOfAvailability` and `time_of_availability` are one."""
        return "".join(char for char in self.text.lower() if char not in " _-")

    def custom(self, *words: str) -> "OdcsNode":
        """The first of this node's custom properties that has one of the names."""
        absent = OdcsNode(self.source, self.path, None)
        return next((entry for entry in self["customProperties"] if entry["property"].word in words), absent)

    def take(self) -> "OdcsNode":
        """Mark it as read, so that it is not listed among the leftovers."""
        if self:
            self.source.taken.add(self.path)
        return self

    def flag(self) -> bool:
        try:
            return bool(self.take()) and parse_boolean(self.text)
        except ValueError as error:
            self.refuse(f"`{self.path[-1]}` cannot be {show_text(self.raw)}: {error}")
            return False

    def named_entries(self) -> list["OdcsNode"]:
        """The objects of `schema` or the properties of one, without which nothing can be read."""
        if self and not isinstance(self.raw, list):
            self.refuse(f"`{self.path[-1]}` must be a list", "Start each entry with `- name:`.")
        for entry in self:
            if not isinstance(entry["name"].raw, str):
                entry.refuse(f"an entry of `{self.path[-1]}` has no `name`", "Add `name`.")
        return [entry for entry in self if entry["name"].text]

    def refuse(self, message: str, help: str = "") -> None:
        """Report something that the standard itself forbids."""
        self.source.document.fault(self.path, message, help)

    def assume(self, message: str, help: str) -> None:
        self.source.remarks.append(Remark(self.place, "assumed", message, help))

    def skip(self, reason: str = "") -> None:
        text = f"{self.label}: {reason}" if reason else self.label
        self.source.remarks.append(Remark(self.take().place, "unenforced", text))

    def document_only(self, label: str = "") -> None:
        self.source.remarks.append(Remark(self.take().place, "documented", label or self.label))

    @property
    def key(self) -> str:
        return next((key for key in reversed(self.path) if isinstance(key, str)), "")

    @property
    def label(self) -> str:
        if self.key == "quality" and isinstance(self.raw, dict):
            kind = self["metric"].text or self["rule"].text or self["type"].text
            return f"quality rule {show_text(kind or 'text')}"
        if self.key in ("slaProperties", "customProperties") and self["property"].text:
            return f"{'SLA' if self.key == 'slaProperties' else 'custom property'} {show_text(self['property'].text)}"
        return show_text(self.key)
