"""Takes out of a form what cannot change its result, and moves each condition as far down as it can go."""

from collections.abc import Callable, Iterable, Mapping

from sqlglot import exp

from dbt_covenant.sql.behaviour import is_volatile
from dbt_covenant.sql.calls import conjuncts, is_call
from dbt_covenant.sql.passes.canonical.form import VOLATILE, Condition, Form, Item, Leaf, Terms
from dbt_covenant.sql.passes.canonical.respell import TRUE
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref, digest_of

# The functions of each item's rows that something uses.
Calls = Mapping[Item, list[Leaf]]
_ONE = Constant("number", "1")


def simplify_form(form: Form, describe: Callable[[Expression], str]) -> list[Item]:
    """Gives the root and the subqueries that are still used. `describe` names a term alike in any form."""
    for item in [item for root in _find_used(form)[2] for item in root.walk()]:
        if item.kind == "group":
            _drop_implied_keys(item, form.terms, describe)
    while True:
        needed, calls, roots = _find_used(form)
        items = [item for root in roots for item in root.walk()]
        if any([_remove_idle(item, needed, calls) for item in items]):  # noqa: C419
            continue
        if any([_remove_idle_distinct(item, calls, form, items) for item in items]):  # noqa: C419
            continue
        before = [len(item.conditions) + len(item.items) for item in items]
        for item in items:
            conditions, item.conditions = item.conditions, []
            for condition in conditions:
                add_condition(item, condition, form.terms, calls)
        if before == [len(item.conditions) + len(item.items) for item in items]:
            return roots


def add_condition(rows: Item, condition: Condition, terms: Terms, windows: Calls | None) -> None:
    """Without `windows`, which tells the functions in use, no condition moves below a window."""
    for term in conjuncts(condition.term):
        if is_call(term, exp.Is) and term.operands[1:] == (TRUE,):
            add_condition(rows, condition._replace(term=term.operands[0]), terms, windows)
        elif term != TRUE:
            _place_condition(rows, condition._replace(term=term), terms, windows)


def _place_condition(rows: Item, condition: Condition, terms: Terms, windows: Calls | None) -> None:
    term = condition.term
    for optional in [each for each in rows.items if each.kind == "optional" and not each.is_certain]:
        if windows is not None and _needs_row(term, optional, terms):
            _dissolve(optional)
    leaves = terms.leaves_in(term)
    own = {leaf.owner for leaf in leaves if leaf.kind == "query"}
    chains = [[*leaf.owner.chain()] for leaf in leaves if own.isdisjoint(leaf.owner.chain())]
    below = {chain[chain.index(rows) - 1] if rows in chain[1:] else None for chain in chains}
    item = below.pop() if len(below) == 1 and VOLATILE not in terms.numbers_in(term) else None
    if item is None or any(leaf.kind == "over" and leaf.owner is item for leaf in leaves):
        rows.conditions.append(condition)
    elif item.kind == "group" or (item.kind == "window" and windows and _is_partitioned_by(term, windows[item], terms)):
        add_condition(item, condition, terms, windows)
    elif item.kind == "union" and not item.name and (pick := terms.leaf_of(term, "pick")) and pick.item is item:
        for branch, option in zip(item.items, pick.operands, strict=True):
            add_condition(branch, condition._replace(term=option), terms, windows)
    else:
        rows.conditions.append(condition)


def _needs_row(term: Expression, optional: Item, terms: Terms) -> bool:
    """Whether a condition is never true where an outer join has found no row, which makes that an inner one."""
    if is_call(term, exp.Or):
        return all(_needs_row(each, optional, terms) for each in term.operands)
    if is_call(term, exp.Not) and is_call(test := term.operands[0], exp.Is) and test.operands[1:] == (NULL,):
        term = test.operands[0]
    return terms.is_null_without(term, optional)


def _is_partitioned_by(term: Expression, calls: list[Leaf], terms: Terms) -> bool:
    """Whether a condition keeps or removes each partition as a whole."""

    def is_covered(part: Expression, keys: set[str]) -> bool:
        if digest_of(part) in keys or not terms.numbers_in(part):
            return True
        return isinstance(part, Call) and part.size < 200 and all(is_covered(each, keys) for each in part.operands)

    windows = [leaf.operands[0] for leaf in calls]
    return all(
        is_call(each, exp.Window) and is_covered(term, set(map(digest_of, each.operands_in("partition_by"))))
        for each in windows
    )


def _drop_implied_keys(group: Item, terms: Terms, describe: Callable[[Expression], str]) -> None:
    """A key that the others determine splits no group."""
    kept = [index for index, key in enumerate(group.arguments) if terms.numbers_in(key)]
    if determines := group.determines:
        for index in sorted(kept, key=lambda each: describe(group.arguments[each]), reverse=True):
            if determines(others := [each for each in kept if each != index], index):
                kept = others
        group.is_lookup = determines(kept, None)
    group.arguments = [group.arguments[index] for index in kept]


def _find_used(form: Form) -> tuple[set[Item], dict[Item, list[Leaf]], list[Item]]:
    """The items that the result depends on, the functions of their rows that it uses, and the roots of all those."""
    needed: set[Item] = set()
    calls: dict[Item, list[Leaf]] = {}
    roots, seen = [form.root], set[str]()
    items, waiting = [form.root], [*form.columns.values()]
    while items or waiting:
        if items and (item := items.pop()) not in needed:
            needed.add(item)
            waiting += item.terms
            items += [each for each in item.items if not (each.kind == "optional" and each.is_lookup)]
        if waiting and (digest := digest_of(term := waiting.pop())) not in seen:
            seen.add(digest)
            if isinstance(term, Ref):
                leaf = form.terms.leaves[term.slot]
                waiting += leaf.operands
                items += () if leaf.owner in needed else leaf.owner.chain()
                roots += [leaf.item] if leaf.kind == "query" and leaf.item not in roots else []
                calls.setdefault(leaf.owner, []).extend([leaf] if leaf.kind == "over" else [])
            elif isinstance(term, Call):
                waiting += term.operands
    return needed, calls, roots


def _remove_idle(item: Item, needed: Iterable[Item], calls: Calls) -> bool:
    """Tells whether it did anything."""
    parent = item.parent
    if parent is None or item not in parent.items:
        return False
    if item not in needed:
        parent.items.remove(item)
    elif not calls.get(item) and (item.kind == "window" or (item.kind == "group" and item.is_lookup)):
        _dissolve(item)
    elif (
        item.kind == parent.kind == "window" and len(parent.items) == 1 and not parent.conditions and calls.get(parent)
    ):
        item.merged_into = parent
        _dissolve(item)
    else:
        return False
    return True


def _remove_idle_distinct(item: Item, calls: Calls, form: Form, items: list[Item]) -> bool:
    """Dissolve a group that only removes duplicates which the item around it ignores. Tells whether it did."""
    if (
        item.kind != "group"
        or calls.get(item)
        or not item.parent
        or not _ignores_duplicates(item.parent, calls, form.terms)
    ):
        return False
    # An unknown function of its rows may be an aggregate.
    waiting, seen = [*form.columns.values(), *(term for each in items for term in each.terms)], set[str]()
    while waiting:
        if VOLATILE in form.terms.numbers_in(term := waiting.pop()) and digest_of(term) not in seen:
            seen.add(digest_of(term))
            if isinstance(term, Ref):
                waiting += form.terms.leaves[term.slot].operands
            elif isinstance(term, Call):
                if is_volatile(term) and any(item.parent in e.owner.chain() for e in form.terms.leaves_in(term)):
                    return False
                waiting += term.operands
    _dissolve(item)
    return True


def _ignores_duplicates(item: Item, calls: Calls, terms: Terms) -> bool:
    """Whether an item gives the same however often each of its rows comes."""
    leaves = calls.get(item, [])
    if any(VOLATILE in terms.numbers_in(term) for term in (*item.terms, *(leaf.operands[0] for leaf in leaves))):
        return False
    if item.kind == "group":
        return not item.is_lookup and all(is_call(leaf.operands[0], (exp.Min, exp.Max)) for leaf in leaves)
    if item.kind != "window" or item.parent is None or len(leaves) != 1:
        return False
    window, first = leaves[0].operands[0], {digest_of(terms.make(*leaves[0])), digest_of(_ONE)}
    return (
        is_call(window, exp.Window)
        and is_call(window.operands_in("this")[0], exp.RowNumber)
        and any(
            is_call(term, exp.EQ) and {*map(digest_of, term.operands)} == first for term, _ in item.parent.conditions
        )
    )


def _dissolve(item: Item) -> None:
    """Its items and conditions become those of its parent."""
    assert item.parent
    item.parent.items.remove(item)
    item.parent.adopt(item)
    item.items, item.conditions, item.arguments, item.is_dissolved = [], [], [], True
