"""Joins in the canonical form. An inner join leaves no item of its own: its sides and its conditions are pooled."""

from typing import TYPE_CHECKING

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.passes.canonical.columns import Columns, Relation, Visit
from dbt_covenant.sql.passes.canonical.form import Item, Written
from dbt_covenant.sql.passes.canonical.respell import connect_terms, negate_term

if TYPE_CHECKING:
    from dbt_covenant.sql.passes.canonical.build import FormBuilder


def visit_join(form: "FormBuilder", join: plan.Join, visit: Visit, outer: Columns) -> Relation:
    left = form.visit(join.left, visit, outer)
    seen = left.columns if join.is_lateral else outer
    if join.kind in ("semi", "anti") and not join.method:
        inner = visit._replace(depth=visit.depth + 1)
        return _test_rows(form, join, left, form.visit(join.right, inner, {**seen}), inner)
    right = form.visit(join.right, visit, {**seen})
    left_own, right_own = _list_own_columns(left, outer), _list_own_columns(right, seen)
    columns, written = right.columns | left.columns, Written(visit.build, join.at)

    if join.kind == "full" or join.method:
        name = f"{join.method} {join.kind} join".strip()
        rows, item = form.wrap(Item("rows"), "opaque", name, written._replace(expressions=join.conditions))
        padded = {**outer}
        for index, (side, own) in enumerate(((left, left_own), (right, right_own))):
            # The sides of a full join may change places.
            _, branch = form.wrap(side.rows, "branch", f"side {index}" if join.method else "", written)
            item.add(branch)
            padded |= form.builder.pad(own, branch)
        tests = [form.builder.make_term(each, columns, visit) for each in join.conditions]
        item.arguments = [make_call(exp.Tuple, expressions=tests) if join.method else connect_terms(exp.And, tests)]
        return Relation(rows, padded)

    facts = visit.proof.operators.joins.get(join.number) if visit.proof else None
    is_lookup = facts is not None and facts.is_lookup and join.kind != "right"
    is_certain = facts is not None and is_lookup and facts.always_matches
    if join.kind == "inner" and not is_certain:
        left.rows.adopt(right.rows)
        form.add_conditions(left.rows, join.conditions, columns, visit)
        return Relation(left.rows, columns)

    kept, optional, own = (right, left, left_own) if join.kind == "right" else (left, right, right_own)
    _, item = form.wrap(optional.rows, "optional", "", written, join.name or "a subquery")
    item.is_lookup, item.is_certain = is_lookup, is_certain
    kept.rows.add(item)
    form.add_conditions(item, join.conditions, columns, visit)
    return Relation(kept.rows, columns if is_certain else columns | form.builder.pad(own, item))


def _list_own_columns(side: Relation, given: Columns) -> Columns:
    return {slot: getter for slot, getter in side.columns.items() if slot not in given}


def _test_rows(form: "FormBuilder", join: plan.Join, left: Relation, right: Relation, inner: Visit) -> Relation:
    """A semi join is an EXISTS, and an anti join its opposite."""
    written = Written(inner.build, join.at)
    item = form.make_item("query", f"depth {inner.depth}", written, join.name or "a subquery")
    item.adopt(right.rows)
    form.add_conditions(item, join.conditions, right.columns | left.columns, inner)
    exists = form.terms.make("query", item, "exists")
    test = exists if join.kind == "semi" else negate_term(exists)
    form.add_term(left.rows, test, written._replace(expressions=join.conditions))
    return Relation(left.rows, left.columns)
