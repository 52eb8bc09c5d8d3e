"""GROUP BY, DISTINCT, and the functions of a group or a window."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import WRAPPERS, is_call
from dbt_covenant.sql.guarantees import NO_ATTRIBUTES, ColumnFacts
from dbt_covenant.sql.outcomes import ANYTHING
from dbt_covenant.sql.passes.proofs.columns import add_attribute, describe_unknown, find_attribute
from dbt_covenant.sql.passes.proofs.context import Context, Grouping
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.proofs.stacks import merge_columns
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref, Unlisted

_COUNTS = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist, exp.Grouping)
# Each has a value if some row has one, and these give that of one of the rows.
_PICKS = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue)
_TOTALS = (exp.Sum, exp.Avg, exp.LogicalAnd, exp.LogicalOr, exp.CountIf)


def visit_aggregate(node: plan.Aggregate, rows: Rows, context: Context) -> Rows:
    keys = [find_attribute(key, rows, context) for key in node.keys]
    is_filled = bool(keys) and not node.sets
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
            partition = [find_attribute(key, rows, context) for key in call.operands_in("partition_by")]
            function = call.operand("this")
            if is_call(function, exp.RowNumber):
                rows.facts[attribute] = facts._replace(is_row_number=True)
                rows.add_dependency([*partition, attribute], rows.identity, assumes=rows.identity_assumes)
            elif is_call(function, (exp.Min, exp.Max, exp.Count)) and not spec and "order" not in call.roles:
                rows.add_dependency(partition, [attribute])
    return rows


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
    if is_call(core, _COUNTS) and all(
        isinstance(each, Constant) for each in core.operands_in("this") if core.kind is exp.Ntile
    ):
        return ColumnFacts()
    shown = context.show(call)
    if not is_call(core, (*_PICKS, *_TOTALS, exp.Lag, exp.Lead)) or (subject := core.operand("this")) is None:
        return describe_unknown(context.make_doubt("unknown", f"{shown} at {{place}} may give NULL", call.at))
    if is_call(subject, exp.Distinct) and len(subject.operands) == 1:
        subject = subject.operands[0]
    given = rows.facts_of(find_attribute(subject, rows, context))
    no_row = context.make_doubt("null", f"{shown} at {{place}} gives NULL where it has no row", call.at, "NULL")
    if core.kind in (exp.Lag, exp.Lead):
        default = core.operand("default") or NULL
        other = rows.facts_of(find_attribute(default, rows, context))
        is_fixed = isinstance(core.operand("offset") or Constant("number"), Constant) and default != NULL
        given, has_rows = merge_columns([given, other]) if is_fixed else given, is_fixed
    elif core.kind not in _PICKS or len(core.operands) > 1:
        given = given._replace(results=ANYTHING, origins={}, parent=None)
    # The value is another row's, so an outer join that matched in this row says nothing of it.
    nulls = tuple(doubt._replace(marker=None) for doubt in given.nulls)
    return given._replace(
        nulls=nulls if has_rows else (no_row, *nulls), padded_by=NO_ATTRIBUTES, source=None, is_row_number=False
    )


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
