"""What a join does to keys and NULLs."""

from collections.abc import Iterable

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.behaviour import is_repeatable
from dbt_covenant.sql.calls import conjuncts, make_call
from dbt_covenant.sql.guarantees import NO_ASSUMPTIONS, Assumptions, ColumnFacts, Doubt
from dbt_covenant.sql.passes.proofs.columns import add_attribute, limit_doubts, resolve_columns
from dbt_covenant.sql.passes.proofs.context import Context, JoinFacts
from dbt_covenant.sql.passes.proofs.filters import apply_condition
from dbt_covenant.sql.passes.proofs.rows import Closure, Rows, covers
from dbt_covenant.sql.passes.proofs.stacks import merge_columns
from dbt_covenant.sql.plan import Constant, Ref, Unlisted
from dbt_covenant.sql.traversal import walk_expression

_Pairs = list[tuple[int, int]]


def visit_join(join: plan.Join, context: Context) -> Rows:
    left = context.visit(join.left)
    first_right = context.next_attribute
    right = context.visit(join.right)
    _discover_columns(join, left, right, first_right, context)
    if join.is_lateral:
        _confine_to_row(right, left, first_right)
    if join.kind == "anti":
        left.lose_rows()
        return left

    inner = _pair_rows(left, right)
    conditions = () if join.method else join.conditions
    pairs = [pair for each in conditions for pair in apply_condition(each, inner, context)]
    if join.kind == "semi":
        left.lose_rows()
        left.facts = {attribute: inner.facts_of(attribute) for attribute in left.facts}
        return left
    pairs = [(a, b) if a < first_right else (b, a) for a, b in pairs]
    from_left, from_right = inner.find_closure(left.identity), inner.find_closure(right.identity)
    # ASOF takes the one nearest row, and POSITIONAL the one in the same place.
    right_unique = NO_ASSUMPTIONS if join.method == "asof" else covers(from_left, right.identity)
    matches = _prove_match(join, left, right, pairs)
    fan_out = None if right_unique is not None else _explain_fan_out(join, right, from_left, context)
    is_plain = not join.method
    context.operators.joins[join.number] = JoinFacts(is_plain and right_unique is not None, matches is not None)

    if join.kind == "full" or join.method == "positional":
        rows = _join_fully(join, left, right, pairs, context)
    elif join.kind == "right":
        rows = _join_optional(join, right, left, inner, from_right, context)
    elif join.kind == "left" and matches is None:
        rows = _join_optional(join, left, right, inner, from_left, context)
    else:
        rows = inner
        if matches is not None:
            _assume_match(rows, left, right, matches if join.kind == "left" else NO_ASSUMPTIONS)
    if right_unique is not None and join.kind in ("inner", "left") and join.method != "positional":
        rows.identity, rows.identity_assumes = {**left.identity}, rows.identity_assumes | right_unique
    elif fan_out:
        rows.identity |= dict.fromkeys(right.identity, fan_out)
    return rows


def _discover_columns(join: plan.Join, left: Rows, right: Rows, first_right: int, context: Context) -> None:
    """A column that a condition is the first to name belongs to its own side, whichever rows the join keeps."""
    parts = (part for each in join.conditions for part in walk_expression(each))
    for name in (part for part in parts if isinstance(part, Unlisted)):
        # A name that either side may have is left to the joined rows, so that neither is taken to determine it.
        on_right = {context.attributes[owner] >= first_right for owner in name.owners}
        if len(on_right) == 1:
            resolve_columns(name, right if True in on_right else left, context)


def _pair_rows(left: Rows, right: Rows) -> Rows:
    return Rows(
        identity=left.identity | right.identity,
        identity_assumes=left.identity_assumes | right.identity_assumes,
        dependencies=left.dependencies + right.dependencies,
        facts=left.facts | right.facts,
        matched=left.matched | right.matched,
        computed=right.computed | left.computed,
    )


def _confine_to_row(right: Rows, left: Rows, first_right: int) -> None:
    """A lateral query runs again for each left row, so what holds for its rows holds only among those of one run."""
    right.dependencies = [each._replace(given=each.given.union(left.identity)) for each in right.dependencies]
    right.facts = {attribute: facts for attribute, facts in right.facts.items() if attribute >= first_right}
    right.matched = {marker for marker in right.matched if marker >= first_right}
    right.computed, right.complete = {}, {}


def _prove_match(join: plan.Join, left: Rows, right: Rows, pairs: _Pairs) -> Assumptions | None:
    """What it takes for each left row to find a right one."""
    conditions = [part for each in join.conditions for part in conjuncts(each) if part != Constant("boolean", "true")]
    if join.method or join.kind not in ("inner", "left") or len(conditions) != len(pairs) or len(pairs) > 1:
        return None
    if not pairs:
        return NO_ASSUMPTIONS if right.has_row else None
    child = left.facts_of(pairs[0][0])
    if child.parent and not child.nulls and child.parent[:2] in right.complete.get(pairs[0][1], ()):
        return child.not_null_assumes | {child.parent[2]}
    return None


def _assume_match(rows: Rows, left: Rows, right: Rows, assumes: Assumptions) -> None:
    rows.complete, rows.has_row = left.complete, left.has_row
    rows.identity_assumes |= assumes
    for attribute in right.facts if assumes else ():
        facts = rows.facts[attribute]
        rows.facts[attribute] = facts._replace(not_null_assumes=facts.not_null_assumes | assumes)


def _join_optional(
    join: plan.Join, kept: Rows, optional: Rows, inner: Rows, closure: Closure, context: Context
) -> Rows:
    """`inner` is the same join as an inner one, and `closure` what a kept row determines there."""
    rows = kept.copy()
    rows.identity, rows.identity_assumes = {**inner.identity}, inner.identity_assumes
    marker = _add_padded(join, optional.facts, inner, rows, context)
    # A kept row is either padded once or matched, so it determines whatever is the same in all its matches.
    rows.add_dependency(kept.identity, [marker], assumes=kept.identity_assumes)
    _add_closure(rows, kept.identity, closure, optional)
    if not join.is_lateral and not join.method and all(map(is_repeatable, join.conditions)):
        used = {
            a for each in join.conditions for a in _find_attributes(each, inner, context) if a not in optional.facts
        }
        rows.add_dependency(used, [marker])
        _add_closure(rows, used, inner.find_closure(used), optional)
    return rows


def _find_attributes(condition: plan.Expression, rows: Rows, context: Context) -> Iterable[int]:
    return plan.slots_read(resolve_columns(condition, rows, context))


def _add_closure(rows: Rows, given: Iterable[int], closure: Closure, optional: Rows) -> None:
    by_assumptions: dict[Assumptions, list[int]] = {}
    for attribute in closure.keys() & optional.facts.keys():
        by_assumptions.setdefault(closure[attribute], []).append(attribute)
    for assumes, follows in by_assumptions.items():
        rows.add_dependency(given, follows, assumes=assumes)


def _add_padded(join: plan.Join, attributes: Iterable[int], matched: Rows, rows: Rows, context: Context) -> int:
    """Add a side that may be padded with NULL, given what holds for its matched rows. Gives its marker."""
    marker, name, side = context.new_attribute(), join.name or "a subquery", set(attributes)
    text = f"the {join.kind} join to {name} at {{place}} gives NULL where it finds no row"
    doubt = context.make_doubt("outer join", text, join.at, name)._replace(marker=marker)
    rows.facts[marker] = ColumnFacts(nulls=(doubt,), padded_by=frozenset({marker}))
    filled = set()
    for attribute in side:
        facts = matched.facts_of(attribute)
        if not facts.nulls:
            filled.add(attribute)
        rows.facts[attribute] = facts._replace(
            nulls=limit_doubts((doubt, *facts.nulls)), padded_by=facts.padded_by | {marker}
        )
    own = set(rows.dependencies)
    for each in map(matched.settle_needs, (each for each in matched.dependencies if each not in own)):
        # Padded rows agree only with each other in a column that is otherwise never NULL, and then in the whole side.
        survives = not filled.isdisjoint(each.given) and each.follows <= side
        rows.dependencies.append(each if survives else each._replace(needs=each.needs | {marker}))
    return marker


def _join_fully(join: plan.Join, left: Rows, right: Rows, pairs: _Pairs, context: Context) -> Rows:
    rows = Rows(left.identity | right.identity, left.identity_assumes | right.identity_assumes)
    doubt = context.make_doubt("rows", "the full join at {place} keeps the unmatched rows of both sides", join.at)
    for side in (left, right):
        marker = _add_padded(join, side.facts, side, rows, context)
        if not side.identity:
            rows.identity[marker] = doubt
    merged = []
    for one, other in pairs:
        sides = left.facts_of(one), right.facts_of(other)
        if not any(facts.nulls for facts in sides):
            # Each row has at least one of its sides.
            merged.append(add_attribute(merge_columns(sides), rows, context))
            rows.add_dependency([one, other], merged[-1:])
            for first, second in ((one, other), (other, one)):
                rows.computed[make_call(exp.Coalesce, this=Ref(first), expressions=[Ref(second)])] = merged[-1]
    keys = left.prove_key(one for one, _ in pairs), right.prove_key(other for _, other in pairs)
    is_only_equalities = len(merged) == sum(len([*conjuncts(each)]) for each in join.conditions) > 0
    if is_only_equalities and keys[0] is not None and keys[1] is not None:
        rows.add_dependency(merged, rows.identity, assumes=keys[0] | keys[1])
    return rows


def _explain_fan_out(join: plan.Join, right: Rows, from_left: Closure, context: Context) -> Doubt:
    own = next(doubt for attribute, doubt in right.identity.items() if attribute not in from_left)
    if own.kind == "fan-out" and not join.conditions:
        return own
    name, names = join.name or "the subquery", context.names
    named = [attribute for attribute in right.facts if attribute in names]
    matched = [attribute for attribute in named if attribute in from_left and attribute not in right.find_closure([])]
    columns = ", ".join(dict.fromkeys(names[attribute] for attribute in matched))
    text = f"the join to {name} at {{place}} matches on {columns or 'no column'}, and "
    if key := right.find_key([*matched, *named]):
        text += f"{name} has one row for each {', '.join(names[attribute] for attribute in key)}"
        return context.make_doubt("fan-out", text, join.at, name)
    text += f"nothing shows that {name} has only one row for each match" if columns else f"{name} may have several rows"
    return context.make_doubt("unknown", text, join.at, name, right.suggest_key_test(matched))
