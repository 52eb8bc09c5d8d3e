"""Digests of a form and of its parts, which depend neither on the order of anything nor on what it was called."""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Literal

from sqlglot import exp

from dbt_covenant.markers import THIS
from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.normal_form import flatten_chain
from dbt_covenant.sql.passes.canonical.form import Form, Item, Leaf, Terms
from dbt_covenant.sql.passes.canonical.respell import SYMMETRIC
from dbt_covenant.sql.plan import Call, Constant, Expression, Ref, digest_of

# `formula` tells only how a value is computed, `feeding` also from which rows, and `exact` also from which use of a
# table. Only `exact` signatures show that two forms are the same.
Detail = Literal["formula", "feeding", "exact"]
# Columns that an equality makes interchangeable, by the number of each one's leaf.
_Classes = dict[int, frozenset[int]]


def sign_form(form: Form) -> str:
    signer = Signer(form.terms, "exact", _Labels(form).find)
    return _hash(signer.sign_item(form.root), *(signer.sign_term(term, form.root) for term in form.columns.values()))


class Signer:
    def __init__(self, terms: Terms, detail: Detail, label: Callable[[Item], str] | None = None) -> None:
        self.terms, self.detail, self.label = terms, detail, label or (lambda item: f"{item.kind} {item.name}")
        self._terms: dict[tuple[str, Item | None], str] = {}
        self._items: dict[Item, str] = {}
        self._classes: dict[Item, _Classes] = {}

    def sign_item(self, item: Item) -> str:
        if item not in self._items:
            # An opaque item's arguments may be functions of its own rows.
            self._items[item] = self.label(item)
            arguments = [self.sign_term(term, item) for term in item.arguments]
            conditions = {self.sign_term(term, item) for term, _ in item.conditions if not self._equate(term, item)}
            joined = {each for term, _ in item.conditions for each in self._equate(term, item)}
            conditions |= {self.sign_term(Ref(number), item) + " equal" for number in joined}
            self._items[item] = _hash(
                item.kind,
                item.name,
                self.label(item),
                _unordered(map(self.sign_item, item.items)),
                _unordered(conditions),
                _unordered(set(arguments)) if item.kind == "group" else _hash(*arguments),
            )
        return self._items[item]

    def sign_term(self, term: Expression, scope: Item | None) -> str:
        """`scope` is the item on whose rows the term is evaluated."""
        if not isinstance(term, Call | Ref):
            return digest_of(term)
        key = digest_of(term), scope if self.detail != "formula" else None
        if key not in self._terms:
            self._terms[key] = self._sign_call(term, scope) if isinstance(term, Call) else self._sign_ref(term, scope)
        return self._terms[key]

    def _sign_call(self, call: Call, scope: Item | None) -> str:
        operands = flatten_chain(call) if call.kind in (exp.Add, exp.Mul) else call.operands
        parts = [self.sign_term(operand, scope) for operand in operands]
        # T-SQL joins text with a plus, and there the order matters.
        has_text = call.kind is exp.Add and any(
            isinstance(each, Constant) and each.kind == "string" for each in operands
        )
        if call.kind in SYMMETRIC and not has_text:
            return _hash(call.kind.key, _unordered(parts))
        by_role: dict[str, list[str]] = {}
        for role, part in zip(("this",) * len(parts) if has_text else call.roles, parts, strict=True):
            by_role.setdefault(role, []).append(part)
        by_role["partition_by"] = sorted(set(by_role.get("partition_by", ())))
        options = sorted(repr(option) for option in call.options if option[1] != ())
        return _hash(call.kind.key, *options, *(_hash(role, *by_role[role]) for role in sorted(by_role)))

    def _sign_ref(self, ref: Ref, scope: Item | None) -> str:
        members = self._find_class(ref.slot, scope) if self.detail != "formula" else None
        if members:
            return _unordered(self._sign_leaf(self.terms.leaves[number], scope) for number in members)
        return self._sign_leaf(self.terms.leaves[ref.slot], scope)

    def _sign_leaf(self, leaf: Leaf, scope: Item | None) -> str:
        item, is_exact = leaf.owner, self.detail == "exact"
        if leaf.kind == "pick":
            return self._sign_pick(leaf)
        if leaf.kind == "padded" and (
            not is_exact or item.is_dissolved or self.terms.is_null_without(leaf.operands[0], item)
        ):
            return self.sign_term(leaf.operands[0], scope)
        parts = [self.sign_term(operand, item) for operand in leaf.operands]
        has_rows = self.detail != "formula" and (leaf.kind == "query" or (leaf.kind == "over" and not is_exact))
        owner = self.sign_item(item) if has_rows else self.label(item) if is_exact or leaf.kind == "column" else ""
        return _hash(leaf.kind, owner, leaf.name, *parts)

    def _sign_pick(self, leaf: Leaf) -> str:
        pairs = [*zip(leaf.item.items, leaf.operands, strict=True)]
        if self.detail == "exact":
            return _unordered(_hash(self.label(branch), self.sign_term(option, branch)) for branch, option in pairs)
        # What an incremental model keeps from its own earlier rows was computed in one of the other ways.
        options = {part for branch, option in pairs for part in self._list_options(option, branch)}
        return next(iter(options)) if len(options) == 1 else _unordered(options)

    def _list_options(self, term: Expression, scope: Item) -> list[str]:
        if pick := self.terms.leaf_of(term, "pick"):
            pairs = zip(pick.item.items, pick.operands, strict=True)
            return [part for branch, option in pairs for part in self._list_options(option, branch)]
        column = self.terms.leaf_of(term, "column")
        return [] if column and column.item.name.startswith(THIS) else [self.sign_term(term, scope)]

    def _equate(self, term: Expression, item: Item) -> tuple[int, ...]:
        """The two leaves that a condition makes interchangeable in an item's rows, if it does."""
        if not (is_call(term, exp.EQ) and len(term.operands) == 2) or self.terms.semantics.folds_text:
            return ()
        left, right = (self.terms.leaf_of(operand, "column") for operand in term.operands)
        if not (left and right) or left == right or any(item not in each.item.chain() for each in (left, right)):
            return ()
        # The number 1 equals the text '01', and yet one cannot stand for the other.
        types = (each.item.find_types().get(each.name) for each in (left, right))
        if {each.family == "text" for each in types if each} == {True, False}:
            return ()
        return tuple(operand.slot for operand in term.operands if isinstance(operand, Ref))

    def _find_class(self, number: int, scope: Item | None) -> frozenset[int] | None:
        """An optional item also sees the equalities of the rows that it is joined to."""
        owner = self.terms.leaves[number].item
        while scope and scope.kind == "optional" and scope not in owner.chain():
            scope = scope.parent
        return self._find_classes(scope).get(number) if scope else None

    def _find_classes(self, item: Item) -> _Classes:
        if item not in self._classes:
            classes: _Classes = {}
            for inner in item.items if _pools_items(item) else ():
                classes |= self._find_classes(inner) if inner.kind != "opaque" or inner.name == "limit" else {}
            for term, _ in item.conditions:
                if pair := self._equate(term, item):
                    members = frozenset(pair).union(*(classes.get(number, ()) for number in pair))
                    classes |= dict.fromkeys(members, members)
            self._classes[item] = classes
        return self._classes[item]


class _Labels:
    """A name for each item that no other has. Equal forms get the same names, unless their items look all alike."""

    def __init__(self, form: Form) -> None:
        self.form, self.signer = form, Signer(form.terms, "feeding")
        self._labels: dict[Item, str] = {}

    def find(self, item: Item) -> str:
        if item.parent is None:
            return f"{item.kind} {item.name}"
        if item not in self._labels:
            alike: dict[str, list[Item]] = {}
            for sibling in item.parent.items:
                alike.setdefault(self.signer.sign_item(sibling), []).append(sibling)
            for signature, group in alike.items():
                for index, each in enumerate(sorted(group, key=self._describe_use) if len(group) > 1 else group):
                    self._labels[each] = _hash(self.find(item.parent), signature, str(index))
        return self._labels[item]

    def _describe_use(self, item: Item) -> list[tuple[str, ...]]:
        """What is taken from an item, and for what."""
        terms, sign = self.form.terms, Signer(self.form.terms, "formula").sign_term
        users = [*self.form.columns.items()]
        users += [(sign(term, None), term) for each in [*item.chain()][-1].walk() for term in each.terms]
        uses = []
        for purpose, term in users:
            for leaf in terms.leaves_in(term):
                if item in leaf.owner.chain():
                    side = _find_side(term, terms.make(*leaf))
                    uses.append((purpose, leaf.name, str(side), *(sign(each, None) for each in leaf.operands)))
                elif leaf.kind == "pick" and leaf.item is item.parent:
                    uses.append((purpose, sign(leaf.operands[leaf.item.items.index(item)], None)))
        return sorted(uses)


def _pools_items(item: Item) -> bool:
    """Whether each row that it sees is made of one row from each of its items."""
    return item.name in ("total", "limit") if item.kind == "opaque" else item.kind != "union"


def _find_side(term: Expression, operand: Ref) -> int:
    """Where a column stands in a call for which that matters."""
    is_sided = isinstance(term, Call) and term.kind not in SYMMETRIC
    return term.operands.index(operand) if isinstance(term, Call) and is_sided and operand in term.operands else -1


def _hash(*parts: str) -> str:
    return blake2b(repr(parts).encode(errors="replace"), digest_size=12).hexdigest()


def _unordered(parts: Iterable[str]) -> str:
    return _hash(*sorted(parts))
