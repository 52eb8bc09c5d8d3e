"""The attribute of an expression, and what follows for it from what is known of its columns."""

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.behaviour import find_multiplying_calls, is_repeatable
from dbt_covenant.sql.calls import CONDITIONALS, is_call
from dbt_covenant.sql.guarantees import NO_ASSUMPTIONS, NO_ATTRIBUTES, ColumnFacts, Doubt, merge_assumptions
from dbt_covenant.sql.outcomes import ONLY_NULL, UNKNOWN, Results, Scalar
from dbt_covenant.sql.passes.proofs.context import Context
from dbt_covenant.sql.passes.proofs.divisors import assume_nonzero
from dbt_covenant.sql.passes.proofs.inverses import find_recoverable
from dbt_covenant.sql.passes.proofs.results import ANYTHING_OR_NULL
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import NULL, Call, Choice, Constant, Expression, Ref, Subquery, Unlisted, slots_read
from dbt_covenant.sql.scalars import scalar_of
from dbt_covenant.sql.traversal import expressions_of, substitute, walk_expression, walk_operators

_MAX_DOUBTS = 8
# Aggregates whose result does not depend on the order of the rows.
_STEADY = (exp.Min, exp.Max, exp.Count)


def resolve_columns(expression: Expression, rows: Rows, context: Context) -> Expression:
    """The same expression, in which each `Ref` holds an attribute and nothing else stands for a column."""

    def resolve(part: Expression) -> Expression | None:
        if isinstance(part, Ref):
            context.note_type(part)
            return Ref(context.attributes[part.slot], part.at)
        if isinstance(part, Unlisted):
            return Ref(_discover_column(part, rows, context), part.at)
        if isinstance(part, Subquery):
            return Ref(_add_subquery(part, rows, context), part.at)
        if isinstance(part, Choice) and part.are_equal:
            return resolve_columns(part.operands[0], rows, context)
        return None

    return substitute(expression, resolve)


def find_attribute(expression: Expression, rows: Rows, context: Context) -> int:
    resolved = resolve_columns(expression, rows, context)
    if isinstance(resolved, Ref):
        return resolved.slot
    if (attribute := rows.computed.get(resolved)) is not None:
        return attribute
    attribute = add_attribute(describe_expression(resolved, expression, rows, context), rows, context)
    if is_repeatable(resolved) and not find_multiplying_calls(resolved):
        rows.computed[resolved] = attribute
        rows.add_dependency(slots_read(resolved), [attribute])
        if recoverable := find_recoverable(expression, rows, context, find_attribute):
            inputs, assumes, needs_value = recoverable
            rows.add_dependency([attribute], inputs, [attribute] if needs_value else (), assumes)
    return attribute


def add_attribute(facts: ColumnFacts, rows: Rows, context: Context) -> int:
    attribute = context.new_attribute()
    rows.facts[attribute] = facts
    rows.add_dependency(rows.identity, [attribute], assumes=rows.identity_assumes)
    return attribute


def describe_unknown(doubt: Doubt) -> ColumnFacts:
    return ColumnFacts(nulls=(doubt,), origins={UNKNOWN: doubt})


def describe_expression(resolved: Expression, written: Expression, rows: Rows, context: Context) -> ColumnFacts:
    if isinstance(resolved, Ref):
        return rows.facts_of(resolved.slot)
    inputs = {attribute: rows.facts_of(attribute) for attribute in slots_read(resolved)}
    columns = {attribute: rows.results_of(attribute) for attribute in inputs}

    judged = assume_nonzero(resolved, {attribute for attribute, facts in inputs.items() if facts.is_nonzero})

    def find_with(changed: dict[int, Results]) -> Results:
        return context.finder.find(judged, columns | changed)

    results = find_with({})
    blind = find_with(dict.fromkeys(inputs, ANYTHING_OR_NULL)) if inputs else results
    on_nulls = merge_assumptions(facts.not_null_assumes for facts in inputs.values())
    on_values = merge_assumptions(facts.results_assume for facts in inputs.values())
    filled = dict.fromkeys(inputs, ANYTHING_OR_NULL - ONLY_NULL)
    nulls: tuple[Doubt, ...] = ()
    if None in results:
        nulls = tuple(dict.fromkeys(doubt for facts in inputs.values() for doubt in facts.nulls))
        if None in find_with({attribute: facts.results for attribute, facts in inputs.items()}):
            nulls = (_explain_null(resolved, written, context), *nulls)
    markers = NO_ATTRIBUTES.union(*(facts.padded_by for facts in inputs.values()))
    padded = {marker: {a: ONLY_NULL for a, facts in inputs.items() if marker in facts.padded_by} for marker in markers}
    needs_values = bool(on_values) and None in find_with(filled)
    not_null_assumes = on_nulls | on_values if needs_values else on_nulls
    return ColumnFacts(
        nulls=limit_doubts(nulls),
        not_null_assumes=not_null_assumes if None in blind else NO_ASSUMPTIONS,
        padded_by=frozenset(marker for marker, changed in padded.items() if find_with(changed) <= ONLY_NULL),
        results=results - ONLY_NULL,
        results_assume=NO_ASSUMPTIONS if blind - ONLY_NULL == results - ONLY_NULL else on_values | on_nulls,
        origins=_find_origins(results - ONLY_NULL, resolved, written, [*inputs.values()], context),
    )


def limit_doubts(doubts: tuple[Doubt, ...]) -> tuple[Doubt, ...]:
    """The last one that is kept loses its marker, so that it goes on standing for those that are left out."""
    if len(doubts) <= _MAX_DOUBTS:
        return doubts
    return (*doubts[: _MAX_DOUBTS - 1], doubts[_MAX_DOUBTS - 1]._replace(marker=None))


def _explain_null(resolved: Expression, written: Expression, context: Context) -> Doubt:
    at = written.at
    for part in walk_expression(resolved):
        if is_call(part, exp.Case) and "default" not in part.roles:
            return context.make_doubt("null", "the CASE at {place} has no ELSE", part.at or at, "NULL")
        is_result = is_call(part, (*CONDITIONALS, exp.Coalesce, exp.Cast)) and NULL in part.operands
        if resolved == NULL or is_result or is_call(part, (exp.Nullif, exp.TryCast)):
            return context.make_doubt(
                "null", f"{{place}} can give NULL, in {context.show(written)}", part.at or at, "NULL"
            )
    return context.make_doubt("unknown", f"{{place}} may give NULL, in {context.show(written)}", at)


def _find_origins(
    results: Results, resolved: Expression, written: Expression, inputs: list[ColumnFacts], context: Context
) -> dict[Scalar, Doubt]:
    origins = {result: doubt for facts in inputs for result, doubt in facts.origins.items() if result in results}
    for part in walk_expression(resolved):
        if isinstance(part, Constant) and (value := scalar_of(part)) in results and value is not UNKNOWN:
            text = f"{{place}} gives {context.show(part).strip('`')}"
            origins[value] = context.make_doubt("literal", text, part.at or written.at, str(value))
    is_chosen = is_call(resolved, (*CONDITIONALS, exp.Coalesce, exp.Nullif, exp.Cast, exp.Upper, exp.Lower, exp.Trim))
    computed = results - origins.keys()
    if not is_chosen:
        computed |= results & {UNKNOWN}
    if computed:
        name = resolved.kind.key if isinstance(resolved, Call) else "expression"
        origins |= dict.fromkeys(computed, context.make_doubt("unknown", "it is computed at {place}", written.at, name))
    return origins


def _discover_column(name: Unlisted, rows: Rows, context: Context) -> int:
    """The attribute of a column that is one of some unknown ones. Naming it twice gives the same one."""
    owners = [context.attributes[slot] for slot in name.owners]
    having = [owner for owner in owners if name.name in context.discovered.get(owner, ())]
    if len(having) == 1:
        return context.discovered[having[0]][name.name]
    fallback = context.make_doubt("unknown", f"the table that {{place}} takes `{name.name}` from is not known", name.at)
    if len(owners) != 1 or owners[0] not in rows.facts:
        key = Unlisted(name.name, tuple(owners))
        if key not in rows.computed:
            rows.computed[key] = add_attribute(describe_unknown(fallback), rows, context)
        return rows.computed[key]
    owner, doubt = rows.facts[owners[0]], context.unlisted.get(owners[0], fallback)
    facts = describe_untested(doubt, name.name)
    joins = tuple(each for each in owner.nulls if each.marker is not None)
    attribute = add_attribute(facts._replace(nulls=(*facts.nulls, *joins), padded_by=owner.padded_by), rows, context)
    rows.add_dependency(owners, [attribute])
    context.discovered.setdefault(owners[0], {})[name.name] = attribute
    context.names[attribute] = name.name
    return attribute


def describe_untested(table: Doubt, name: str) -> ColumnFacts:
    """A column of which nothing is known. `table` is the doubt about its table, whose subject names that."""
    if table.kind != "untested":
        return describe_unknown(table)
    column = f"{table.subject}.{name}"
    return ColumnFacts(
        nulls=(table._replace(text=f"nothing keeps NULL out of {column}", remedy=f"a not_null test on {column}"),),
        origins={
            UNKNOWN: table._replace(
                text=f"nothing limits the values of {column}", remedy=f"an accepted_values test on {column}"
            )
        },
        source=(table.subject, name),
    )


def _add_subquery(subquery: Subquery, rows: Rows, context: Context) -> int:
    heading = subquery.query.heading
    facts = ColumnFacts()
    if not subquery.is_exists:
        found = context.visit(subquery.query)
        doubt = context.make_doubt("outer join", "the subquery at {place} may find no row", subquery.at, "subquery")
        is_single = len(heading.columns) == 1 and not heading.unknown
        own = found.facts_of(context.attributes[heading.columns[0].slot]) if is_single else describe_unknown(doubt)
        nulls = tuple(each._replace(marker=None) for each in own.nulls)
        facts = own._replace(nulls=nulls if found.has_row else (doubt, *nulls), padded_by=NO_ATTRIBUTES)
    attribute = add_attribute(facts, rows, context)
    if _is_repeatable_query(subquery.query):
        rows.add_dependency([context.attributes[slot] for slot in subquery.correlated], [attribute])
    return attribute


def _is_repeatable_query(query: plan.QueryBlock) -> bool:
    """Whether it gives the same each time that it is run for the same outer values."""
    for node in walk_operators(query):
        if isinstance(node, plan.Limit | plan.Window | plan.Distinct | plan.Opaque):
            return False
        if isinstance(node, plan.Aggregate) and not all(is_call(call, _STEADY) for _, call in node.definitions):
            return False
        if not all(map(is_repeatable, expressions_of(node))):
            return False
    # Some engines take any one row of a subquery that has several.
    return any(isinstance(node, plan.Aggregate) and not node.keys for node in walk_operators(query))
