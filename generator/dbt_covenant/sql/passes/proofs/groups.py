"""GROUP BY, DISTINCT, and the functions of a group or a window."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import WRAPPERS, is_call
from dbt_covenant.sql.guarantees import ColumnFacts
from dbt_covenant.sql.outcomes import ANYTHING
from dbt_covenant.sql.passes.proofs.columns import add_attribute, describe_unknown, find_attribute
from dbt_covenant.sql.passes.proofs.context import Context, Grouping
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.proofs.stacks import merge_columns
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref, Unlisted

_COUNTS = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist, exp.Grouping)
# Each has a value if some row has one, and these give that of one of the rows.
_PICKS = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue)
# Each gives its first argument, from the row in which the second is highest or lowest.
_PICKS_BY = (exp.ArgMax, exp.ArgMin)
_TOTALS = (exp.Sum, exp.Avg, exp.LogicalAnd, exp.LogicalOr, exp.CountIf, exp.Median, exp.GroupConcat, exp.ArrayAgg)
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)


def visit_aggregate(node: plan.Aggregate, rows: Rows, context: Context) -> Rows:
    keys = [find_attribute(key, rows, context) for key in node.keys]
    # GROUP BY ALL leaves constants out. If no key is left, it gives a row even for an empty table.
    is_filled = not node.sets and not all(_is_constant(key, context) for key in node.keys)
    made = [(slot, _describe_call(call, rows, is_filled, context)) for slot, call in node.definitions]
    if node.sets:
        rows = _group_by_sets(node, keys, rows, context)
    elif keys:
        keep_one_row_each(rows, keys, "GROUP BY", node.at, node.number, context)
    else:
        rows = Rows(has_row=True)
    for slot, facts in made:
        context.attributes[slot] = add_attribute(facts, rows, context)
    return rows


def _is_constant(expression: Expression, context: Context) -> bool:
    """Whether it is computed in this query from no column."""
    if isinstance(expression, Ref):
        maker = context.types.makers[expression.slot]
        return isinstance(maker, Expression) and not isinstance(maker, Ref) and _is_constant(maker, context)
    return next(plan.slots_read(expression), None) is None


def keep_one_row_each(rows: Rows, keys: list[int], clause: str, at: int, number: int, context: Context) -> None:
    """A group is taken to be one of its rows, so that all which held for those goes on holding."""
    context.operators.groupings[number] = Grouping(rows.copy(), keys)
    names = ", ".join(dict.fromkeys(context.names.get(key, "an expression") for key in keys[:8]))
    doubt = context.make_doubt("rows", f"the {clause} at {{place}} gives one row for each {names}", at)
    group = context.new_attribute()
    rows.facts[group] = ColumnFacts()
    rows.add_dependency(keys, [group])
    rows.add_dependency(rows.identity, [group], assumes=rows.identity_assumes)
    rows.add_dependency([group], [*rows.facts])
    rows.identity, rows.identity_assumes = {group: doubt}, frozenset()
    rows.complete = {attribute: whole for attribute, whole in rows.complete.items() if attribute in keys}


def visit_window(node: plan.Window, rows: Rows, context: Context) -> Rows:
    for slot, call in node.definitions:
        is_window = is_call(call, exp.Window)
        spec = call.operand("spec") if isinstance(call, Call) else None
        facts = _describe_call(call, rows, is_window and _holds_current_row(spec), context)
        attribute = context.attributes[slot] = add_attribute(facts, rows, context)
        if is_window and isinstance(call, Call):
            _add_window_dependencies(call, attribute, rows, context)
    return rows


def _add_window_dependencies(window: Call, attribute: int, rows: Rows, context: Context) -> None:
    partition = [find_attribute(key, rows, context) for key in window.operands_in("partition_by")]
    function = window.operand("this")
    if not isinstance(function, Call):
        return
    if function.kind in _RANKS:
        rows.facts[attribute] = rows.facts[attribute]._replace(is_row_number=True)
    if function.kind is exp.RowNumber:
        rows.add_dependency([*partition, attribute], rows.identity, assumes=rows.identity_assumes)
    elif function.kind in _RANKS:
        # Rows have the same rank exactly if they tie.
        order = [find_attribute(key, rows, context) for key in _list_order_keys(window)]
        rows.add_dependency([*partition, attribute], order)
        rows.add_dependency([*partition, *order], [attribute])
    elif _is_same_in_partition(function, window):
        rows.add_dependency(partition, [attribute])


def _list_order_keys(window: Call) -> list[Expression]:
    order = window.operand("order")
    keys = order.operands_in("expressions") if isinstance(order, Call) else []
    return [key.operand("this") or key if is_call(key, exp.Ordered) else key for key in keys]


def _is_same_in_partition(function: Call, window: Call) -> bool:
    frame = window.operand("spec")
    if isinstance(frame, Call):
        ends = [str(frame.option(end)).lower() for end in ("start", "end")]
        sees_all = ends == ["unbounded", "unbounded"] and "exclude" not in frame.roles
    else:
        sees_all = "order" not in window.roles or function.kind is exp.FirstValue
    return sees_all and function.kind in (exp.Min, exp.Max, exp.Count, exp.Sum, exp.Avg, exp.FirstValue, exp.LastValue)


def _holds_current_row(frame: Expression | None) -> bool:
    if not isinstance(frame, Call):
        return True
    start, end = (str(frame.option(f"{side}_side") or "").lower() for side in ("start", "end"))
    return start != "following" and end != "preceding" and "exclude" not in frame.roles


def _describe_call(call: Expression, rows: Rows, has_rows: bool, context: Context) -> ColumnFacts:
    """`has_rows` is whether the function is certain to see a row."""
    core = call
    while is_call(core, WRAPPERS) and (inner := core.operand("this")):
        has_rows, core = has_rows and core.kind is not exp.Filter, inner
    if is_call(core, _COUNTS) and (core.kind is not exp.Ntile or all(map(_is_literal, core.operands))):
        return ColumnFacts(is_nonzero=core.kind in _RANKS or (has_rows and _counts_rows(core)))
    shown = context.show(call)
    if (
        not is_call(core, (*_PICKS, *_PICKS_BY, *_TOTALS, exp.Lag, exp.Lead))
        or (subject := core.operand("this")) is None
    ):
        return describe_unknown(context.make_doubt("unknown", f"{shown} at {{place}} may give NULL", call.at))
    if is_call(subject, exp.Order):
        subject = subject.operand("this") or subject
    if is_call(subject, exp.Distinct) and len(subject.operands) == 1:
        subject = subject.operands[0]
    given = rows.facts_of(find_attribute(subject, rows, context))
    no_row = context.make_doubt("null", f"{shown} at {{place}} gives NULL where it has no row", call.at, "NULL")
    if core.kind in (exp.Lag, exp.Lead):
        default = core.operand("default") or NULL
        other = rows.facts_of(find_attribute(default, rows, context))
        is_fixed = _is_literal(core.operand("offset") or Constant("number"))
        given = merge_columns([given, other]) if default != NULL else given
        has_rows = is_fixed and default != NULL
    elif core.kind in _PICKS_BY and len(core.operands) == 2:
        # A row counts only if its second argument is not NULL.
        by = rows.facts_of(find_attribute(core.operands[1], rows, context))
        assumes = given.not_null_assumes | by.not_null_assumes
        given = given._replace(nulls=(*given.nulls, *by.nulls), not_null_assumes=assumes)
    elif core.kind not in _PICKS or len(core.operands) > 1:
        given = given._replace(results=ANYTHING, origins={}, parent=None)
        has_rows = has_rows and all(map(_is_literal, core.operands_in("separator")))
    # The value is another row's, so an outer join that matched in this row says nothing of it.
    nulls = tuple(doubt._replace(marker=None) for doubt in given.nulls)
    return ColumnFacts(
        nulls=nulls if has_rows else (no_row, *nulls),
        not_null_assumes=given.not_null_assumes,
        results=given.results,
        results_assume=given.results_assume,
        origins=given.origins,
        parent=given.parent,
    )


def _counts_rows(call: Call) -> bool:
    return call.kind is exp.Count and all(is_call(each, exp.Star) or _is_literal(each) for each in call.operands)


def _is_literal(expression: Expression) -> bool:
    return isinstance(expression, Constant) and expression != NULL


def _group_by_sets(node: plan.Aggregate, keys: Sequence[int], below: Rows, context: Context) -> Rows:
    doubt = context.make_doubt(
        "null", "the grouping sets at {place} add rows of totals, with NULL keys", node.at, "NULL"
    )
    rows = Rows.from_identity(context.new_attribute(), doubt._replace(kind="fan-out", subject="grouping sets"))
    for key, attribute in zip(node.keys, keys, strict=True):
        facts = below.facts_of(attribute)
        made = add_attribute(
            ColumnFacts((doubt,), results=facts.results, results_assume=facts.results_assume, origins=facts.origins),
            rows,
            context,
        )
        if isinstance(key, Ref):
            context.attributes[key.slot] = made
        elif isinstance(key, Unlisted):
            for owner in key.owners:
                context.discovered.get(context.attributes[owner], {}).pop(key.name, None)
    return rows
