"""One SELECT: its clauses, bound by the engine's rules for aliases, become operators in the order in which they act."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from dbt_covenant.sql.binding import stars
from dbt_covenant.sql.binding.binder import offset_of
from dbt_covenant.sql.binding.expressions import bind_call, bind_expression
from dbt_covenant.sql.binding.pivots import bind_match
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.binding.sources import bind_join, bind_source, choose_rows
from dbt_covenant.sql.binding.stages import Stages
from dbt_covenant.sql.calls import is_call, make_call
from dbt_covenant.sql.plan import (
    ONE_ROW,
    Call,
    Column,
    Distinct,
    Expression,
    Filter,
    Heading,
    Limit,
    Opaque,
    Operator,
    QueryBlock,
    Sort,
    UnknownColumns,
    Word,
    slots_read,
)

_ORDERINGS = ("order", "sort", "cluster", "distribute")
_GROUPING_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets)
# Clauses that change a query's rows or columns, and that the plan has no operator for.
_UNMODELLED = ("sample", "prewhere", "kind", "exclude", "for_")


def bind_select(node: exp.Select, scope: Scope) -> QueryBlock:
    args, semantics = node.args, scope.semantics
    stages = Stages(_bind_from(node, scope), scope)
    scope.is_select = True
    scope.named_windows = {window.name.lower(): window for window in args.get("windows") or ()}
    heading, aliases = _bind_select_list(node, scope)
    keys = _Keys(heading, scope, [item.unalias() for item in node.expressions])

    def bind_condition(clause: str, visible: Mapping[str, Column], prefers_aliases: bool = False) -> Expression | None:
        scope.aliases, scope.prefers_aliases = visible, prefers_aliases
        return bind_expression(args[clause].this, scope) if args.get(clause) and args[clause].this else None

    group = args.get("group")
    grouped = {each.name.lower() for each in group.find_all(exp.Column)} if group and args.get("having") else set()
    ungrouped = {name: alias for name, alias in aliases.items() if name not in grouped or name not in scope.by_name}
    where = bind_condition("where", aliases if semantics.lateral_aliases else {})
    having = bind_condition("having", ungrouped, semantics.having_prefers_aliases)
    qualify = bind_condition("qualify", aliases)
    scope.prefers_aliases = semantics.group_by_prefers_aliases
    scope.mentions += [bind_call(window, scope) for window in args.get("windows") or ()]
    group_keys, sets = keys.bind_grouping(group) if group else ([], [])
    distinct, order = args.get("distinct"), keys.bind_ordering(node)
    first_of = (
        keys.bind_all(distinct.args["on"].iter_expressions(), True) if distinct and distinct.args.get("on") else []
    )

    if where is not None:
        stages.add(lambda rows, bound: Filter(rows, bound[0]), [where])
    # GROUP BY ALL groups nothing where the select list has no keys and no aggregates.
    if group_keys or scope.aggregates or having is not None or (group and not group.args.get("all")):
        stages.aggregate(group_keys, sets, offset_of(group or node))
    if having is not None:
        stages.add(lambda rows, bound: Filter(rows, bound[0]), [having])
    stages.compute(scope.windows.values())
    if qualify is not None:
        stages.add(lambda rows, bound: Filter(rows, bound[0]), [qualify])
    stages.compute([*scope.pending])
    if distinct and not first_of:
        at, number = offset_of(node), scope.binder.new_slot()
        stages.add(lambda rows, bound: Distinct(rows, bound, False, at, number), keys.refer_to_outputs(distinct))
    if order:
        stages.add(Sort, order)
    if first_of:
        stages.add(lambda rows, bound: Distinct(rows, bound, is_on=True, at=first_of[0].at), first_of)
    rows = bind_limit(choose_rows(stages.rows, node, _UNMODELLED, scope), node, scope)
    return scope.close(rows, heading, offset_of(node))


def bind_modifiers(query: QueryBlock, node: exp.Expr, outer: Scope) -> QueryBlock:
    """The ORDER BY and LIMIT after a set operation, or after a query in brackets."""
    if not any(node.args.get(key) for key in (*_ORDERINGS, "limit", "offset")):
        return query
    scope = outer.inner()
    scope.add_table(query.heading)
    # The keys may be names from inside the query, which no dataset is to blame for.
    scope.unknown.append(scope.define_unknown(Word("*")))
    order = _Keys(query.heading, scope, []).bind_ordering(node)
    rows = scope.project_pending(query)
    return scope.close(bind_limit(Sort(rows, tuple(order)) if order else rows, node, scope), query.heading, query.at)


def bind_limit(rows: Operator, node: exp.Expr, scope: Scope) -> Operator:
    clauses = [clause for key in ("limit", "offset") if isinstance(clause := node.args.get(key), exp.Expr)]
    if not clauses:
        return rows
    # A name there is a variable or the word ALL, and no column.
    inner = scope.inner()
    inner.parameters = {
        column.name.lower(): Word(column.name)
        for clause in clauses
        for column in clause.find_all(exp.Column)
        if not clause.find(exp.Query)
    }
    bound = tuple(bind_expression(clause, inner) for clause in clauses)
    return Limit(rows, bound, bound[0].at or offset_of(node))


def _bind_from(node: exp.Select, scope: Scope) -> Operator:
    args = node.args
    rows = bind_source(args["from_"].this, scope) if args.get("from_") else ONE_ROW
    joined = [*(args.get("joins") or ()), *(args.get("laterals") or ())]
    for part in sorted(joined, key=offset_of) if args.get("laterals") else joined:
        rows = bind_join(rows, part, scope)
    if match := args.get("match"):
        # Earlier releases of sqlglot keep MATCH_RECOGNIZE on the SELECT, and later ones on the table.
        rows, heading = bind_match(rows, match, scope)
        scope.replace_tables(heading, match.alias.lower())
    if connect := args.get("connect"):
        scope.unknown.append(scope.define_unknown(Word("level")))
        made = scope.take_pending()
        rows = Opaque(Opaque(rows, "level", (), made), "connect by", (("join", bind_expression(connect, scope)),))
    return rows


def _bind_select_list(node: exp.Select, scope: Scope) -> tuple[Heading, dict[str, Column]]:
    columns: list[Column] = []
    unknown: list[UnknownColumns] = []
    aliases: dict[str, Column] = {}
    scope.aliases = aliases if scope.semantics.lateral_aliases else {}
    for item in node.expressions:
        if stars.is_star(item):
            expanded = stars.expand_star(item, scope, bind_expression)
            columns += expanded.columns
            unknown += expanded.unknown
        elif isinstance(item, exp.Aliases):
            whole = scope.refer(scope.define(bind_expression(item.this, scope)), offset_of(item))
            for name in item.aliases:
                member = make_call(exp.Dot, this=whole, expression=Word(name.name))
                columns.append(Column(name.name.lower(), scope.define(member)))
        else:
            patterns = scope.column_patterns
            bound = bind_expression(item.this if isinstance(item, exp.Alias) else item, scope)
            columns.append(Column(item.output_name.lower(), scope.define(bound)))
            if isinstance(item, exp.Alias):
                aliases.setdefault(columns[-1].name, columns[-1])
            # Such an item stands for several columns, as in `unnest(a_struct)` or `max(columns('a.*'))`.
            if isinstance(item, exp.Explode | exp.Inline | exp.Unnest) or scope.column_patterns > patterns:
                unknown.append(scope.define_unknown(scope.refer(columns[-1].slot, bound.at)))
    return Heading(tuple(columns), tuple(dict.fromkeys(unknown))), aliases


class _Keys:
    """The keys of a grouping or an ordering, which may name the output columns, count them or repeat them."""

    def __init__(self, heading: Heading, scope: Scope, items: Sequence[exp.Expr]) -> None:
        self.heading, self.scope = heading, scope
        # A subquery that is bound twice has other slots, so it can be recognised only as it is written.
        is_aligned = len(items) == len(heading.columns) and not any(map(stars.is_star, items))
        self.written = list(zip(items, heading.columns, strict=True)) if is_aligned else []

    def refer_to_outputs(self, node: exp.Expr) -> list[Expression]:
        return self.scope.refer_to_all(self.heading, offset_of(node))

    def bind_ordering(self, node: exp.Expr) -> list[Expression]:
        keys = [key for clause in _ORDERINGS if node.args.get(clause) for key in node.args[clause].expressions]
        return self.bind_all(keys, outputs_first=True)

    def bind_grouping(self, group: exp.Group) -> tuple[list[Expression], list[Expression]]:
        """The keys, and the grouping sets that choose among them."""
        keys: list[Expression] = []

        def bind_member(node: exp.Expr) -> Expression:
            if isinstance(node, (exp.Tuple, *_GROUPING_SETS)):
                return make_call(type(node), expressions=[bind_member(each) for each in node.expressions])
            keys.append(self._as_column(self._bind(node.unnest() if isinstance(node, exp.Paren) else node, False)))
            return keys[-1]

        members = [bind_member(each) for each in group.iter_expressions()]
        if group.args.get("all"):
            keys += [ref for ref in self.refer_to_outputs(group) if not self._reads_several_rows(ref)]
        return keys, members if any(is_call(member, _GROUPING_SETS) for member in members) else []

    def bind_all(self, keys: Iterable[exp.Expr], outputs_first: bool) -> list[Expression]:
        return [self._bind(key, outputs_first) for key in keys]

    def _bind(self, key: exp.Expr, outputs_first: bool) -> Expression:
        scope, at = self.scope, offset_of(key)
        if isinstance(key, exp.Ordered):
            return bind_call(key, scope, {"this": self._bind(key.this, outputs_first)})
        if isinstance(key, exp.Literal) and key.is_int:
            return scope.refer_by_position(self.heading, int(key.name), at)
        if isinstance(key, exp.Var) and key.name.upper() == "ALL":
            return make_call(exp.Tuple, expressions=self.refer_to_outputs(key))
        if isinstance(key, exp.Column):
            output = self.heading.column(key.name.lower()) if outputs_first and not key.table else None
            return scope.refer(output.slot, at, "named", key.name) if output else bind_expression(key, scope)
        if same := next((column for item, column in self.written if item == key), None):
            return scope.refer(same.slot, at, "named", same.name)
        bound = bind_expression(key, scope)
        same = next((column for column in self.heading.columns if scope.pending.get(column.slot) == bound), None)
        return scope.refer(same.slot, at, "named", same.name) if same else bound

    def _as_column(self, key: Expression) -> Expression:
        return self.scope.refer(self.scope.define(key), key.at) if isinstance(key, Call) else key

    def _reads_several_rows(self, expression: Expression) -> bool:
        scope = self.scope
        calls, waiting, seen = {*scope.aggregates.values(), *scope.windows.values()}, [*slots_read(expression)], set()
        while waiting:
            if (slot := waiting.pop()) in calls:
                return True
            if slot in scope.pending and slot not in seen:
                seen.add(slot)
                waiting += slots_read(scope.pending[slot])
        return False
