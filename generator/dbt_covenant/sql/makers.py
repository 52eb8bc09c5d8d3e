"""Where each column of a plan comes from, for passes that follow single columns and ignore the rows."""

from functools import cached_property

from dbt_covenant.sql import plan
from dbt_covenant.sql.plan import Choice, Expression, Ref
from dbt_covenant.sql.printing import print_sql
from dbt_covenant.sql.traversal import substitute, walk_plan

Maker = plan.TableScan | plan.StepScan | Expression


class Makers:
    def __init__(self, whole: plan.Plan) -> None:
        self.plan = whole

    def __getitem__(self, slot: int) -> Maker:
        return self._index[0][slot]

    def follow(self, slot: int) -> int:
        """The slot that a column of a CTE is a copy of."""
        while isinstance(scan := self[slot], plan.StepScan):
            slot = self._index[1][scan.step][slot - scan.slots.start]
        return slot

    def print_as_written(self, expression: Expression) -> str:
        """With the aggregates and window functions back in it, which the binder has moved out."""

        def put_back(part: Expression) -> Expression | None:
            moved = self[part.slot] if isinstance(part, Ref) and not part.text else None
            return substitute(moved, put_back) if isinstance(moved, Expression) else None

        return print_sql(substitute(expression, put_back), self.plan.dialect)

    @cached_property
    def _index(self) -> tuple[dict[int, Maker], dict[int, list[int]]]:
        """The maker of each slot, and the slots in the heading of each step."""
        makers: dict[int, Maker] = {}
        steps = [*self.plan.steps]
        for node in walk_plan(self.plan):
            if isinstance(node, plan.TableScan | plan.StepScan):
                makers |= dict.fromkeys(node.slots, node)
            elif isinstance(node, plan.Projection | plan.Aggregate | plan.Window | plan.Opaque):
                makers.update(node.definitions)
            elif isinstance(node, plan.SetOperation):
                makers |= {slot: Choice(parts if node.kind == "union" else parts[:1]) for slot, parts in node.columns}
            elif isinstance(node, plan.Values):
                makers |= {slot: Choice(tuple(row[n] for row in node.rows)) for n, slot in enumerate(node.slots)}
            elif isinstance(node, plan.QueryBlock):
                steps += node.steps
        return makers, {step.number: step.query.heading.slots for step in steps}
