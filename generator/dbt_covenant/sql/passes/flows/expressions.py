"""The flow of an expression, and the places where it brings different units together."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from dbt_covenant.sql.behaviour import find_multiplying_calls
from dbt_covenant.sql.calls import CONDITIONALS, conditional_parts, is_call, make_call
from dbt_covenant.sql.facts import FlowFault, UnitMismatch
from dbt_covenant.sql.flows import LITERAL, UNKNOWN_FLOW, Flow
from dbt_covenant.sql.guarantees import NO_ATTRIBUTES, Attributes
from dbt_covenant.sql.passes.flows import functions
from dbt_covenant.sql.passes.flows.conditions import grant_conditions, list_attributes
from dbt_covenant.sql.passes.proofs.context import Context
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import Call, Choice, Constant, Expression, Ref, Subquery


class FlowFinder:
    def __init__(self, context: Context) -> None:
        self.context = context
        # By slot.
        self.flows: dict[int, Flow] = {}
        self.faults: list[FlowFault] = []

    def find(self, expression: Expression, rows: Rows) -> Flow:
        if isinstance(expression, Ref):
            return self.flows.get(expression.slot, UNKNOWN_FLOW)
        if isinstance(expression, Constant):
            return LITERAL
        if isinstance(expression, Subquery):
            return self._find_in_subquery(expression)
        if isinstance(expression, Choice):
            return merge_flows([self.find(operand, rows) for operand in expression.operands])
        return self._find_in_call(expression, rows) if isinstance(expression, Call) else UNKNOWN_FLOW

    def check_units(self, flows: Iterable[Flow], action: str, at: int) -> None:
        measured = [(flow.unit, flow.origin) for flow in flows if flow.unit and flow.origin]
        if other := next((origin for unit, origin in measured if unit != measured[0][0]), None):
            self.faults.append(UnitMismatch(self.context.locate(at), action, measured[0][1], other))

    def restrict(self, flow: Flow, tests: Sequence[Expression], rows: Rows) -> Flow:
        """A value that is taken only from the rows that pass some tests."""
        if not tests:
            return flow
        identity = _merge_identities([flow, *(self.find(test, rows) for test in tests)])
        if flow.currency:
            passing = rows.copy()
            grant_conditions(tests, passing, self.context)
            flow = flow._replace(currency=None) if flow.currency[0] in passing.find_closure([]) else flow
        return flow._replace(identity=identity)

    def _find_in_subquery(self, subquery: Subquery) -> Flow:
        columns = subquery.query.heading.columns
        self.context.visit(subquery.query)
        if subquery.is_exists or len(columns) != 1:
            return UNKNOWN_FLOW
        found = self.flows.get(columns[0].slot, UNKNOWN_FLOW)
        return Flow(found.origin, unit=found.unit)

    def _find_in_call(self, call: Call, rows: Rows) -> Flow:
        if issubclass(call.kind, CONDITIONALS):
            return self._find_in_conditional(call, rows)
        if issubclass(call.kind, functions.KEEPING) and call.operands:
            return self.find(call.operands[0], rows)
        flows = [self.find(operand, rows) for operand in call.operands]
        if issubclass(call.kind, functions.SCALINGS):
            return _scale(call, flows)
        if functions.list_like_operands(call):
            is_comparison = issubclass(call.kind, functions.COMPARISONS)
            verb = {"add": "adds", "sub": "subtracts"}.get(call.kind.key, "compares" if is_comparison else "mixes")
            if len({flow.unit for flow in flows} - {None}) > 1:
                self.check_units(flows, f"{self.context.quote(call)} {verb}", call.at)
            if not is_comparison:
                return merge_flows(flows)
        if any(find_multiplying_calls(call)):
            return UNKNOWN_FLOW
        # A test is no amount: a sum of tests counts the joined rows that pass.
        origin = None if issubclass(call.kind, (exp.Predicate, exp.Connector, exp.Not)) else merge_flows(flows).origin
        return Flow(origin, _merge_identities(flows))

    def _find_in_conditional(self, call: Call, rows: Rows) -> Flow:
        subject, arms, _ = conditional_parts(call)
        tests = [make_call(exp.EQ, this=subject, expression=test) if subject else test for test, _ in arms]
        results = [self.find(result, rows) for result in functions.list_like_operands(call)]
        self.check_units(results, f"the {call.kind.key.removeprefix('decode').upper()} mixes", call.at)
        flow, amounts = merge_flows(results), [index for index, each in enumerate(results) if each != LITERAL]
        if len(amounts) == 1 and amounts[0] < len(tests):
            flow = self.restrict(flow, [tests[amounts[0]]], rows)
        elif flow.currency and any(flow.currency[0] in list_attributes(test, rows, self.context) for test in tests):
            # It treats each currency in its own way, as a conversion does.
            flow = flow._replace(currency=None)
        return flow._replace(identity=_merge_identities([flow, *(self.find(test, rows) for test in tests)]))


def merge_flows(flows: Sequence[Flow]) -> Flow:
    """A value that is any of several, or their sum. A literal takes the unit of the others."""
    amounts = [flow for flow in flows if flow != LITERAL]
    units, currencies = {flow.unit for flow in amounts}, {flow.currency and flow.currency[0] for flow in amounts}
    return Flow(
        next((flow.origin for flow in flows if flow.origin), None),
        _merge_identities(flows),
        units.pop() if len(units) == 1 else None,
        amounts[0].currency if len(currencies) == 1 else None,
    )


def _scale(call: Call, flows: Sequence[Flow]) -> Flow:
    """Any factor may convert the unit, and any but a literal may convert the currency."""
    divisor = flows[-1].origin if is_call(call, functions.DIVISIONS) else None
    if divisor and not divisor.field:
        # Dividing by a count of rows spreads an amount over its copies.
        return UNKNOWN_FLOW
    return merge_flows(flows)._replace(unit=None)


def _merge_identities(flows: Sequence[Flow]) -> Attributes | None:
    known = [flow.identity for flow in flows if flow.identity is not None]
    return NO_ATTRIBUTES.union(*known) if len(known) == len(flows) else None
