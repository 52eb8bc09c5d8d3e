"""The canonical form: a tree of items, with every CTE and every model that matters written out.

An item's rows are all combinations of the rows of its own items that meet its conditions. Neither has an order, so
moving a condition or reordering inner joins changes nothing. A term is an expression whose `Ref`s are `Leaf`s.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dbt_covenant.engines.semantics import Semantics
from dbt_covenant.sql.behaviour import is_strict, is_volatile
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.guarantees import ColumnType, Guarantees
from dbt_covenant.sql.plan import Call, Expression, Ref, digest_of

# `optional` is the far side of an outer join, and `window` holds the rows that window functions see.
# A `query` is a subquery in an expression. It stands in a term, and has no parent.
ItemKind = Literal["rows", "table", "optional", "group", "window", "union", "branch", "opaque", "query"]
# `over` is a function of an item's rows, `padded` is NULL where an optional item has no row, and `pick` has one
# operand for each branch of a union.
LeafKind = Literal["column", "over", "padded", "pick", "query"]
# Among the leaves of a term, it stands for a function that may be an aggregate or may give other results each time.
VOLATILE = -1
# Before the text of a hook, in the name of the opaque item that stands for it.
HOOK = "hook "


class Written(NamedTuple):
    """Where something stands in the user's SQL."""

    build: Build
    at: int
    expressions: tuple[Expression, ...] = ()


class Condition(NamedTuple):
    term: Expression
    written: Written


@dataclass(eq=False)
class Item:
    kind: ItemKind
    name: str = ""
    written: Written | None = None
    items: "list[Item]" = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    # The keys of a group, in no order, or the arguments of an opaque item, in order.
    arguments: list[Expression] = field(default_factory=list)
    parent: "Item | None" = None
    # What messages call it.
    label: str = ""
    # Of an optional item: it never has several rows, or it always has one. A group is a lookup if each has one row.
    is_lookup: bool = False
    is_certain: bool = False
    # Of a group: whether the keys at some positions determine the key at another, or with None the whole row.
    determines: Callable[[Iterable[int], int | None], bool] | None = None
    # Of a window: the one that sees the same rows, and has taken its place.
    merged_into: "Item | None" = None
    is_dissolved: bool = False
    # Whether an outer join gives NULL for its columns where it has no row.
    pads: bool = False
    # Of a table: what its tests make certain, if that is to be relied on.
    guarantees: Guarantees | None = None
    # Of a table: the types of its columns, as far as they are known.
    find_types: Callable[[], Mapping[str, ColumnType]] = dict

    def adopt(self, other: "Item") -> None:
        """Take over the items and the conditions of another."""
        self.add(*other.items)
        self.conditions += other.conditions

    def add(self, *items: "Item") -> None:
        for item in items:
            item.parent = self
        self.items += items

    def chain(self) -> "Iterator[Item]":
        """Itself and the items around it."""
        item: Item | None = self
        while item:
            yield item
            item = item.parent

    def walk(self) -> "Iterator[Item]":
        waiting = [self]
        while waiting:
            yield (item := waiting.pop())
            waiting += reversed(item.items)

    @property
    def terms(self) -> list[Expression]:
        return [*(condition.term for condition in self.conditions), *self.arguments]


class Leaf(NamedTuple):
    kind: LeafKind
    item: Item
    name: str = ""
    operands: tuple[Expression, ...] = ()

    @property
    def owner(self) -> Item:
        item = self.item
        while item.merged_into:
            item = item.merged_into
        return item


# The functions of each item's rows that something uses.
Calls = Mapping[Item, list[Leaf]]


class Terms:
    """The leaves of all the terms of one form. Terms share their parts, so nothing may walk one as a tree."""

    def __init__(self, semantics: Semantics) -> None:
        self.semantics = semantics
        self.leaves: list[Leaf] = []
        # By digest, where each computed column was defined.
        self.definitions: dict[str, tuple[Expression, Written]] = {}
        self._numbers: dict[tuple[object, ...], int] = {}
        self._within: dict[str, frozenset[int]] = {}

    def make(self, kind: LeafKind, item: Item, name: str = "", operands: Iterable[Expression] = ()) -> Ref:
        leaf = Leaf(kind, item, name, tuple(operands))
        number = self._numbers.setdefault((*leaf[:3], *map(digest_of, leaf.operands)), len(self.leaves))
        if number == len(self.leaves):
            self.leaves.append(leaf)
        return Ref(number)

    def leaf_of(self, term: Expression, kind: LeafKind) -> Leaf | None:
        return self.leaves[term.slot] if isinstance(term, Ref) and self.leaves[term.slot].kind == kind else None

    def numbers_in(self, term: Expression) -> frozenset[int]:
        """The leaves in a term, at any depth, and those that its subqueries use."""
        if not isinstance(term, Ref | Call):
            return frozenset()
        if (digest := digest_of(term)) not in self._within:
            if isinstance(term, Call):
                own, parts = {VOLATILE} if is_volatile(term) else set(), [*term.operands]
            else:
                leaf = self.leaves[term.slot]
                inside = [each for item in leaf.item.walk() for each in item.terms] if leaf.kind == "query" else []
                own, parts = {term.slot}, [*leaf.operands, *inside]
            self._within[digest] = frozenset(own.union(*map(self.numbers_in, parts)))
        return self._within[digest]

    def leaves_in(self, term: Expression) -> list[Leaf]:
        return [self.leaves[number] for number in sorted(self.numbers_in(term)) if number != VOLATILE]

    def is_null_without(self, term: Expression, optional: Item, counts_padding: bool = True) -> bool:
        """Whether a term is NULL wherever an optional item has no row."""
        if isinstance(term, Ref):
            leaf = self.leaves[term.slot]
            if leaf.kind != "padded":
                return leaf.kind in ("column", "over") and optional in leaf.owner.chain()
            if counts_padding and not leaf.item.is_dissolved and optional in leaf.item.chain():
                return True
            return self.is_null_without(leaf.operands[0], optional, counts_padding)
        if not isinstance(term, Call) or term.size >= 200 or not is_strict(term, self.semantics):
            return False
        return any(self.is_null_without(each, optional, counts_padding) for each in term.operands)


class Form(NamedTuple):
    root: Item
    terms: Terms
    columns: dict[str, Expression]
