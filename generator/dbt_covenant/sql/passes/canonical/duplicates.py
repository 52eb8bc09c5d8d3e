"""Where it makes no difference how often a row comes, so that a DISTINCT before that place is idle."""

from sqlglot import exp

from dbt_covenant.sql.behaviour import is_volatile
from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.passes.canonical.form import VOLATILE, Calls, Form, Item, Leaf, Terms
from dbt_covenant.sql.passes.canonical.respell import ONE
from dbt_covenant.sql.plan import Call, Ref, digest_of


def is_idle_distinct(item: Item, calls: Calls, form: Form, items: list[Item]) -> bool:
    """Whether a group only removes duplicates that an item around it would ignore."""
    if item.kind != "group" or calls.get(item):
        return False
    around = (each for each in item.chain() if each is not item)
    reader = next(each for each in around if each.kind not in ("union", "branch") or each.name)
    return _ignores_duplicates(reader, calls, form.terms) and not _feeds_unknown_function(reader, form, items)


def _feeds_unknown_function(item: Item, form: Form, items: list[Item]) -> bool:
    """An unknown function of an item's rows may be an aggregate."""
    waiting, seen = [*form.columns.values(), *(term for each in items for term in each.terms)], set[str]()
    while waiting:
        if VOLATILE in form.terms.numbers_in(term := waiting.pop()) and digest_of(term) not in seen:
            seen.add(digest_of(term))
            if isinstance(term, Ref):
                waiting += form.terms.leaves[term.slot].operands
            elif isinstance(term, Call):
                if is_volatile(term) and any(item in e.owner.chain() for e in form.terms.leaves_in(term)):
                    return True
                waiting += term.operands
    return False


def counts_duplicates(leaf: Leaf) -> bool:
    """Whether a function of several rows may give something else when one of them comes twice."""
    if not leaf.operands:
        return True
    call = leaf.operands[0]
    is_distinct_count = is_call(call, exp.Count) and any(is_call(each, exp.Distinct) for each in call.operands)
    return not (is_distinct_count or is_call(call, (exp.Min, exp.Max)))


def _ignores_duplicates(item: Item, calls: Calls, terms: Terms) -> bool:
    """Whether an item gives the same however often each of its rows comes."""
    leaves = calls.get(item, [])
    if item.kind not in ("query", "group", "window"):
        return False
    if any(VOLATILE in terms.numbers_in(term) for term in (*item.terms, *(leaf.operands[0] for leaf in leaves))):
        return False
    if item.kind == "query":
        return any(leaf.item is item and leaf.name == "exists" for leaf in terms.leaves)
    if item.kind == "group":
        return not item.is_lookup and not any(map(counts_duplicates, leaves))
    if item.parent is None or len(leaves) != 1:
        return False
    window, first = leaves[0].operands[0], {digest_of(terms.make(*leaves[0])), digest_of(ONE)}
    if not (is_call(window, exp.Window) and is_call(window.operand("this"), exp.RowNumber)):
        return False
    return any(
        is_call(term, exp.EQ) and {*map(digest_of, term.operands)} == first for term, _ in item.parent.conditions
    )
