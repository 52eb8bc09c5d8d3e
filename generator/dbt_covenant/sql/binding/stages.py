"""Stacks the operators of one SELECT. Each computed column is placed just below the first operator that needs it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.plan import (
    Aggregate,
    Constant,
    Definition,
    Expression,
    Operator,
    Projection,
    Ref,
    Window,
    slots_read,
)
from dbt_covenant.sql.traversal import substitute


class Stages:
    def __init__(self, rows: Operator, scope: Scope) -> None:
        self.rows, self.scope = rows, scope
        # Above a GROUP BY, an expression that repeats a key stands for that key's column.
        self._keys: dict[Expression, int] = {}

    def add(self, make: Callable[[Operator, tuple[Expression, ...]], Operator], parts: Sequence[Expression]) -> None:
        bound = tuple(map(self._with_keys, parts))
        self.compute(slot for part in bound for slot in slots_read(part))
        self.rows = make(self.rows, bound)

    def aggregate(self, keys: Sequence[Expression], sets: Sequence[Expression], at: int) -> None:
        pending = self.scope.pending
        calls = [Definition(slot, pending.pop(slot)) for slot in self.scope.aggregates.values() if slot in pending]
        slots = [key.slot for key in keys if isinstance(key, Ref) and key.slot in pending]
        computed = {pending[slot]: slot for slot in slots if not isinstance(pending[slot], Constant)}
        self.compute(slot for part in (*keys, *(call.expression for call in calls)) for slot in slots_read(part))
        self.rows = Aggregate(self.rows, tuple(keys), tuple(calls), tuple(sets), at, self.scope.binder.new_slot())
        self._keys = computed

    def compute(self, slots: Iterable[int]) -> None:
        """Place the columns among some slots that no operator computes yet, after those that they read."""
        pending, needed, waiting = self.scope.pending, {}, [*slots]
        while waiting:
            if (slot := waiting.pop()) in pending:
                needed[slot] = self._with_keys(pending.pop(slot))
                waiting += slots_read(needed[slot]) if pending else ()
        windows = set(self.scope.windows.values())
        # A definition reads only slots that were made before its own.
        for is_window, group in groupby(sorted(needed), windows.__contains__):
            definitions = tuple(Definition(slot, needed[slot]) for slot in group)
            self.rows = Window(self.rows, definitions) if is_window else Projection(self.rows, definitions)

    def _with_keys(self, expression: Expression) -> Expression:
        def as_key(part: Expression) -> Expression | None:
            slot = self._keys.get(part)
            return None if slot is None else Ref(slot, part.at, text=part.text if isinstance(part, Ref) else "")

        return substitute(expression, as_key) if self._keys else expression
