"""Ways through a plan that any pass can use."""

from collections.abc import Callable, Iterator

from dbt_covenant.sql import plan
from dbt_covenant.sql.plan import Call, Choice, Expression, Operator, Plan, Subquery


def inputs_of(node: Operator) -> list[Operator]:
    if isinstance(node, plan.TableScan | plan.StepScan | plan.Values):
        return []
    if isinstance(node, plan.Join):
        return [node.left, node.right]
    if isinstance(node, plan.SetOperation):
        return [*node.branches]
    if isinstance(node, plan.QueryBlock):
        return [*(step.query for step in node.steps), node.input]
    return [node.input]


def expressions_of(node: Operator) -> list[Expression]:
    found: list[Expression] = []
    if isinstance(node, plan.Filter):
        found.append(node.condition)
    elif isinstance(node, plan.Join):
        found += node.conditions
    elif isinstance(node, plan.Aggregate | plan.Distinct | plan.Sort):
        found += node.keys
    elif isinstance(node, plan.Limit):
        found += node.clauses
    elif isinstance(node, plan.Values):
        found += (item for row in node.rows for item in row)
    elif isinstance(node, plan.Opaque):
        found += (argument for _, argument in node.arguments)
    elif isinstance(node, plan.QueryBlock):
        found += node.mentions
    if isinstance(node, plan.Projection | plan.Aggregate | plan.Window | plan.Opaque):
        found += (definition.expression for definition in node.definitions)
    return found


def walk_expression(expression: Expression) -> Iterator[Expression]:
    """An expression and all its parts, but not what is inside a subquery."""
    waiting = [expression]
    while waiting:
        yield (each := waiting.pop())
        if isinstance(each, Call | Choice):
            waiting += reversed(each.operands)


def walk_operators(*roots: Operator) -> Iterator[Operator]:
    """Some operators and all below them, those of CTEs and subqueries included."""
    waiting = [*reversed(roots)]
    while waiting:
        yield (node := waiting.pop())
        parts = (part for expression in expressions_of(node) for part in walk_expression(expression))
        waiting += (part.query for part in parts if isinstance(part, Subquery))
        waiting += reversed(inputs_of(node))


def walk_plan(whole: Plan) -> Iterator[Operator]:
    return walk_operators(*(step.query for step in whole.steps))


def substitute(expression: Expression, replacement: Callable[[Expression], Expression | None]) -> Expression:
    """A copy in which the outermost parts that have a replacement are replaced."""
    if (replaced := replacement(expression)) is not None:
        return replaced
    if isinstance(expression, Call):
        return expression.with_operands(tuple(substitute(each, replacement) for each in expression.operands))
    if isinstance(expression, Choice):
        operands = tuple(substitute(each, replacement) for each in expression.operands)
        return Choice(operands, expression.are_equal, expression.at)
    return expression
