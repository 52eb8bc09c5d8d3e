"""What the tests on stored tables settle in a term: that a column is never NULL, or has one of a few values."""

from sqlglot import exp

from dbt_covenant.sql.calls import make_call
from dbt_covenant.sql.guarantees import ColumnFacts
from dbt_covenant.sql.outcomes import Special
from dbt_covenant.sql.passes.canonical.form import Terms
from dbt_covenant.sql.passes.canonical.respell import FALSE, TRUE, connect_terms, negate_term, respell_call
from dbt_covenant.sql.passes.proofs.results import ResultFinder
from dbt_covenant.sql.plan import NULL, Call, Constant, Expression, Ref

_MAX_VALUES = 50


def settle_nulls(call: Call, terms: Terms) -> Expression | None:
    """A simpler term for a call that guards against a NULL which cannot be there."""
    if call.kind not in (exp.Is, exp.Count, exp.Coalesce) or not call.operands:
        return None
    column = call.operands[0]
    if not is_never_null(column, terms):
        return None
    if call.kind is exp.Coalesce:
        return column
    if call.kind is exp.Count:
        return Call(exp.Count) if len(call.operands) == 1 else None
    settled = {NULL: FALSE, TRUE: column, FALSE: negate_term(column)}
    term = settled.get(tested) if isinstance(tested := call.operands[-1], Constant) else None
    return negate_term(term) if term and call.option("negate") else term


def is_never_null(term: Expression, terms: Terms) -> bool:
    """A column that any outer join may pad does not count, even within that join."""
    leaf, facts = terms.leaf_of(term, "column"), find_stored_facts(term, terms)
    if leaf is None or facts is None or facts.nulls:
        return False
    return not any(each.pads for each in leaf.item.chain())


def find_stored_facts(term: Expression, terms: Terms) -> ColumnFacts | None:
    leaf = terms.leaf_of(term, "column")
    stored = leaf.item.guarantees if leaf else None
    return stored.facts.get(stored.columns[leaf.name]) if leaf and stored and leaf.name in stored.columns else None


def list_passing_values(condition: Expression, terms: Terms) -> Expression:
    """A condition on one column with few values, as the list of those that pass it. Any other stays as it is."""
    numbers = terms.numbers_in(condition)
    if len(numbers) != 1 or min(numbers) < 0 or not isinstance(condition, Call) or condition.size > 500:
        return condition
    facts = find_stored_facts(column := Ref(min(numbers)), terms)
    if facts is None or len(facts.results) > _MAX_VALUES or any(isinstance(each, Special) for each in facts.results):
        return condition
    values = facts.results if is_never_null(column, terms) else facts.results | {None}
    finder, tests = ResultFinder(terms.semantics), []
    for value in values:
        outcomes = finder.find(condition, {column.slot: frozenset({value})})
        if len(outcomes) != 1 or not all(each is None or isinstance(each, bool) for each in outcomes):
            return condition
        if True in outcomes:
            kind = exp.Is if value is None else exp.EQ
            tests.append(respell_call(make_call(kind, this=column, expression=_make_constant(value))))
    if len(tests) == len(values):
        return TRUE
    # A condition that no value passes is most likely a guard against new values, and is better shown as written.
    return connect_terms(exp.Or, tests) if tests else condition


def _make_constant(value: object) -> Constant:
    if value is None or isinstance(value, bool):
        return NULL if value is None else TRUE if value else FALSE
    return Constant("string" if isinstance(value, str) else "number", str(value))
