"""Joins that only ask whether there is a row, rewritten as the EXISTS or NOT EXISTS that they stand for."""

from collections.abc import Callable

from sqlglot import exp

from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.passes.canonical.form import VOLATILE, Condition, Item, Terms
from dbt_covenant.sql.passes.canonical.respell import negate_term
from dbt_covenant.sql.passes.canonical.stored import find_stored_facts
from dbt_covenant.sql.plan import NULL, Expression, digest_of


def rewrite_as_exists(item: Item, terms: Terms, find_needed: Callable[[], set[Item]]) -> bool:
    """Tells whether it did. `find_needed` gives the items that the form depends on as it then stands."""
    rows = item.parent
    if rows is None or item.written is None or item.kind not in ("optional", "group"):
        return False
    own = [each for each in rows.conditions if any(item in leaf.owner.chain() for leaf in terms.leaves_in(each.term))]
    is_test = _keeps_unmatched if item.kind == "optional" else _matches_all_keys
    inside = [*(each.term for each in own), *(term for each in item.walk() for term in each.terms)]
    # A subquery is named by its depth, which would no longer be right.
    has_subquery = any(leaf.kind == "query" for term in inside for leaf in terms.leaves_in(term))
    if not own or has_subquery or any(VOLATILE in terms.numbers_in(each) for each in inside):
        return False
    if not is_test(item, [each.term for each in own], terms):
        return False

    items, conditions = rows.items, rows.conditions
    rows.items = [each for each in items if each is not item]
    rows.conditions = [each for each in conditions if not any(each is other for other in own)]
    if item in find_needed():
        rows.items, rows.conditions = items, conditions
        return False

    root = [*rows.chain()][-1]
    depth = int(root.name.removeprefix("depth ")) + 1 if root.kind == "query" else 1
    query = Item("query", f"depth {depth}", item.written, label=item.label)
    query.adopt(item)
    query.conditions += own if item.kind == "group" else []
    item.is_dissolved = True
    exists = terms.make("query", query, "exists")
    rows.conditions.append(Condition(exists if item.kind == "group" else negate_term(exists), own[0].written))
    return True


def _keeps_unmatched(optional: Item, conditions: list[Expression], terms: Terms) -> bool:
    """Whether the one condition on an outer join is that a column is NULL which no matched row has NULL."""
    test = conditions[0]
    if len(conditions) > 1 or not is_call(test, exp.Is) or test.operands[1:] != (NULL,):
        return False
    if (leaf := terms.leaf_of(column := test.operands[0], "column")) is None:
        return False
    if any(is_call(term, exp.EQ) and column in term.operands for term, _ in optional.conditions):
        return True
    facts = find_stored_facts(column, terms)
    return leaf.item.parent is optional and facts is not None and not facts.nulls


def _matches_all_keys(group: Item, conditions: list[Expression], terms: Terms) -> bool:
    """Whether at most one group can match, and nothing but its keys decides that."""

    def is_outside(term: Expression) -> bool:
        return not any(group in leaf.owner.chain() for leaf in terms.leaves_in(term))

    if any(leaf.kind == "over" and leaf.owner is group for each in conditions for leaf in terms.leaves_in(each)):
        return False
    pairs = [each.operands for each in conditions if is_call(each, exp.EQ)]
    matched = {digest_of(key) for pair in pairs for key, other in (pair, pair[::-1]) if is_outside(other)}
    return matched.issuperset(map(digest_of, group.arguments))
