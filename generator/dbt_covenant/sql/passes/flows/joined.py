"""Which datasets a plan joins to each other, by a join or by a subquery."""

from collections.abc import Iterator
from itertools import product

from sqlglot import exp

from dbt_covenant.sql import plan
from dbt_covenant.sql.calls import is_call
from dbt_covenant.sql.facts import DatasetJoin, Locate
from dbt_covenant.sql.flows import FindFlowTable
from dbt_covenant.sql.plan import Operator, Subquery
from dbt_covenant.sql.tables import Dataset
from dbt_covenant.sql.traversal import expressions_of, inputs_of, walk_expression, walk_plan


class JoinedDatasets:
    def __init__(self, whole: plan.Plan, find_table: FindFlowTable) -> None:
        self.find_table, self.operators = find_table, [*walk_plan(whole)]
        inner = (step for node in self.operators if isinstance(node, plan.QueryBlock) for step in node.steps)
        self.steps = {step.number: step.query for step in (*whole.steps, *inner)}
        self._datasets: dict[int, frozenset[Dataset]] = {}

    def list_datasets(self, node: Operator) -> frozenset[Dataset]:
        """Those that an operator's rows are made from. A CTE counts only where it is read."""
        if isinstance(node, plan.TableScan):
            return self.find_table(node.table).datasets
        if id(node) not in self._datasets:
            # A placeholder, so that a recursive CTE ends.
            self._datasets[id(node)] = frozenset()
            below = [node.input] if isinstance(node, plan.QueryBlock) else inputs_of(node)
            below += [self.steps[node.step]] if isinstance(node, plan.StepScan) else []
            below += [subquery.query for subquery in _list_linked_subqueries(node)]
            self._datasets[id(node)] = frozenset().union(*map(self.list_datasets, below))
        return self._datasets[id(node)]

    def list_joins(self, locate: Locate) -> Iterator[DatasetJoin]:
        for node in self.operators:
            sides = [(each, sub.query, sub.at) for sub in _list_linked_subqueries(node) for each in inputs_of(node)]
            for one, other, at in [*sides, (node.left, node.right, node.at)] if isinstance(node, plan.Join) else sides:
                for pair in product(sorted(self.list_datasets(one)), sorted(self.list_datasets(other))):
                    yield DatasetJoin(locate(at), *pair)


def _list_linked_subqueries(node: Operator) -> Iterator[Subquery]:
    """Those that are matched with the operator's rows. One that only gives a total to show beside them is not."""
    for expression in expressions_of(node):
        parts = [*walk_expression(expression)]
        is_test = isinstance(node, plan.Filter | plan.Join) or any(is_call(part, exp.Predicate) for part in parts)
        yield from (part for part in parts if isinstance(part, Subquery) and (is_test or part.correlated))
