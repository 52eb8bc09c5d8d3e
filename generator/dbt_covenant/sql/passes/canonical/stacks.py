"""VALUES and set operations in the canonical form. Each column is a pick, with one term for each branch."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from dbt_covenant.sql import plan
from dbt_covenant.sql.passes.canonical.columns import Columns, Getter, Relation, TermBuilder, Visit
from dbt_covenant.sql.passes.canonical.form import Item, Written
from dbt_covenant.sql.plan import Expression, Word

if TYPE_CHECKING:
    from dbt_covenant.sql.passes.canonical.build import FormBuilder


class _Layer(NamedTuple):
    """A row of VALUES, or a query in a set operation."""

    rows: Item
    written: Written
    getters: list[Getter]


def visit_values(form: "FormBuilder", node: plan.Values, visit: Visit, outer: Columns) -> Relation:
    written = Written(visit.build, node.at)
    layers = [
        _Layer(Item("rows"), written, [form.builder.define(each, outer, visit) for each in row]) for row in node.rows
    ]
    if len(layers) == 1:
        rows, _, getters = layers[0]
    else:
        rows, union = form.wrap(Item("rows"), "union", "", written)
        getters = _stack_layers(form.builder, union, layers, len(node.slots))
    return Relation(rows, outer | dict(zip(node.slots, getters, strict=True)))


def visit_set_operation(form: "FormBuilder", node: plan.SetOperation, visit: Visit, outer: Columns) -> Relation:
    written, builder = Written(visit.build, node.at), form.builder
    unknown = [each.slot for query in node.branches for each in query.heading.unknown]
    slots, layers = [*(slot for slot, _ in node.columns), *unknown], []
    for index, query in enumerate(node.branches):
        rows, columns, _ = form.visit(query, visit, outer)
        getters = [builder.define(inputs[index], columns, visit) for _, inputs in node.columns]
        find_other = partial(builder.find_unlisted, owners=[columns[each.slot] for each in query.heading.unknown])
        layers.append(_Layer(rows, Written(visit.build, query.at), [*getters, *(find_other for _ in unknown)]))

    if node.kind == "union":
        rows, item = form.wrap(Item("rows"), "union", "", written)
    else:
        # EXCEPT ALL takes away one row for each, so no DISTINCT after it makes it an EXCEPT.
        rows, item = form.wrap(Item("rows"), "opaque", node.kind if node.is_distinct else f"{node.kind} all", written)
    picks = _stack_layers(builder, item, layers, len(slots))
    if node.kind != "union" or node.alignment == "guess":
        # These compare whole rows, or pair columns in a way that is not known.
        item.arguments = [pick("*") for pick in picks]
    if node.is_distinct:
        names = ", ".join(name or "?" for name in node.branches[0].heading.schema.names)
        rows, group = form.wrap(rows, "group", "", written, f"DISTINCT {names or '*'}")
        group.arguments = [pick("*") for pick in picks]
    return Relation(rows, outer | dict(zip(slots, picks, strict=True)))


def _stack_layers(builder: TermBuilder, stack: Item, layers: Sequence[_Layer], width: int) -> list[Getter]:
    """A layer that is itself only a union gives its own branches."""
    unions = [_find_plain_union(builder, layer) if stack.kind == "union" else None for layer in layers]
    for index, (layer, union) in enumerate(zip(layers, unions, strict=True)):
        if union:
            stack.add(*union.items)
        else:
            name = f"side {min(index, 1)}" if stack.name.startswith("except") else ""
            stack.add(branch := Item("branch", name, layer.written, label="a branch of a union"))
            branch.adopt(layer.rows)

    def pick_column(position: int, name: str) -> Expression:
        options: list[Expression] = []
        for layer, union in zip(layers, unions, strict=True):
            term = layer.getters[position](name)
            options += (builder.split(term, union) or [Word(name)] * len(union.items)) if union else [term]
        return builder.pick(stack, options)

    return [cache(partial(pick_column, position)) for position in range(width)]


def _find_plain_union(builder: TermBuilder, layer: _Layer) -> Item | None:
    if len(layer.rows.items) != 1 or layer.rows.conditions:
        return None
    item = layer.rows.items[0]
    is_plain = item.kind == "union" and not item.name and not item.arguments
    return item if is_plain and all(builder.split(getter("*"), item) for getter in layer.getters) else None
