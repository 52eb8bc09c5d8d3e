"""Takes out of a form what cannot change its result, and moves each condition as far down as it can go."""

from collections.abc import Callable, Iterable

from sqlglot import exp

from dbt_covenant.sql.calls import conjuncts, is_call
from dbt_covenant.sql.passes.canonical.duplicates import is_idle_distinct
from dbt_covenant.sql.passes.canonical.existence import rewrite_as_exists
from dbt_covenant.sql.passes.canonical.form import VOLATILE, Calls, Condition, Form, Item, Leaf, Terms
from dbt_covenant.sql.passes.canonical.respell import TRUE
from dbt_covenant.sql.passes.canonical.stored import list_passing_values
from dbt_covenant.sql.plan import NULL, Call, Expression, Ref, digest_of


def simplify_form(form: Form, describe: Callable[[Expression], str], finds_exists: bool = False) -> list[Item]:
    """Gives the root and the subqueries that are still used. `describe` names a term alike in any form.

    With `finds_exists`, a join that only asks whether there is a row becomes a subquery.
    """
    for item in [item for root in _find_used(form)[2] for item in root.walk()]:
        if item.kind == "group":
            _drop_implied_keys(item, form.terms, describe)
    while True:
        needed, calls, roots = _find_used(form)
        items = [item for root in roots for item in root.walk()]
        if any([_remove_idle(item, needed, calls) for item in items]):  # noqa: C419
            continue
        if _dissolve_idle_distincts(items, calls, form):
            continue
        before = [len(item.conditions) + len(item.items) for item in items]
        for item in items:
            conditions, item.conditions = item.conditions, []
            for condition in conditions:
                add_condition(item, condition, form.terms, calls)
        if before != [len(item.conditions) + len(item.items) for item in items]:
            continue
        if not (finds_exists and any(rewrite_as_exists(e, form.terms, lambda: _find_used(form)[0]) for e in items)):
            return roots


def add_condition(rows: Item, condition: Condition, terms: Terms, windows: Calls | None) -> None:
    """Without `windows`, which tells the functions in use, no condition moves below a window."""
    for written in conjuncts(condition.term):
        term = list_passing_values(written, terms)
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
    if is_call(term, exp.And):
        return any(_needs_row(each, optional, terms) for each in term.operands)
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
    elif item.kind == parent.kind == "window" and calls.get(parent) and _holds_only(parent, item):
        item.merged_into = parent
        _dissolve(item)
    else:
        return False
    return True


def _dissolve_idle_distincts(items: list[Item], calls: Calls, form: Form) -> bool:
    """Tells whether there were any."""
    found = False
    for item in items:
        if is_idle_distinct(item, calls, form, items):
            _dissolve(item)
            found = True
    return found


def _holds_only(parent: Item, item: Item) -> bool:
    return parent.items == [item] and not parent.conditions


def _dissolve(item: Item) -> None:
    """Its items and conditions become those of its parent."""
    assert item.parent
    item.parent.items.remove(item)
    item.parent.adopt(item)
    item.items, item.conditions, item.arguments, item.is_dissolved = [], [], [], True
