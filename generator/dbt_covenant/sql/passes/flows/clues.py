"""A quick look at a plan, which tells whether the flow pass could find anything in it."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.facts import Clues
from dbt_covenant.sql.passes.flows.functions import COUNTS, TOTALS, list_like_operands
from dbt_covenant.sql.plan import Call, Constant, Expression, Subquery
from dbt_covenant.sql.tables import Origin, Sources
from dbt_covenant.sql.traversal import expressions_of, inputs_of


def find_clues(whole: plan.Plan, sources_of: Callable[[Expression], Sources]) -> Clues:
    totalled: set[Origin] = set()
    combined: set[Sources] = set()
    has_total = has_join = False

    def combine(operands: Sequence[Expression]) -> None:
        columns = [each for each in operands if not isinstance(each, Constant)]
        if len(columns) > 1 and len(sources := frozenset().union(*map(sources_of, columns))) > 1:
            combined.add(sources)

    operators: list[plan.Operator] = [step.query for step in whole.steps]
    while operators:
        operators += inputs_of(node := operators.pop())
        has_join |= isinstance(node, plan.Join)
        for _, inputs in node.columns if isinstance(node, plan.SetOperation) else ():
            combine(inputs)
        parts = expressions_of(node)
        while parts:
            if isinstance(part := parts.pop(), Subquery):
                operators.append(part.query)
                has_join = True
            elif isinstance(part, Call):
                parts += part.operands
                if not issubclass(part.kind, (*TOTALS, *COUNTS)):
                    combine(list_like_operands(part))
                elif part.kind is exp.Sum or not is_call(part.operand("this"), exp.Distinct):
                    has_total = True
                    totalled |= sources_of(part)
    return Clues(has_total, has_join, frozenset(totalled), frozenset(combined))
