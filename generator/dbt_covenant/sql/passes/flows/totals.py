"""Sums, averages and counts: whether a group can hold one value twice, or values in two currencies."""

from collections.abc import Iterable, Mapping

from sqlglot import exp

from dbt_covenant.sql.facts import DoubleCount, MixedCurrency, Multiplicity
from dbt_covenant.sql.flows import LITERAL, UNKNOWN_FLOW, Flow
from dbt_covenant.sql.passes.flows.expressions import FlowFinder
from dbt_covenant.sql.passes.flows.functions import COUNTS, PICKS, TOTALS, GroupCall, open_group_call
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.plan import Expression, Ref
from dbt_covenant.sql.tables import Dataset, Origin


class Group:
    """The rows that agree in the keys of a GROUP BY or of a window's partition."""

    def __init__(
        self, rows: Rows, keys: Iterable[int], multiplicities: Mapping[int, Multiplicity], finder: FlowFinder
    ) -> None:
        self.rows, self.multiplicities, self.finder = rows, multiplicities, finder
        # The columns of an enclosing query are the same in all rows.
        outer = {attribute for each in rows.dependencies for attribute in each.given} - rows.facts.keys()
        self.keys = {*keys, *outer}
        self.fixed = rows.find_closure(self.keys).keys()

    def check_call(self, written: Expression, dataset: Dataset | None) -> Flow:
        """The flow of its result. That has no identity, unless it is a copy of a value which the keys determine."""
        if (call := open_group_call(written)) is None:
            self.finder.find(written, self.rows)
            return UNKNOWN_FLOW
        kind = call.function.kind
        flow = self.finder.find(call.argument, self.rows) if call.argument else LITERAL
        flow = self.finder.restrict(flow, call.conditions, self.rows)
        if not self.rows.facts.keys() >= set(flow.attributes):
            flow = Flow(flow.origin, unit=flow.unit)
        is_copy = flow.identity is not None and flow.identity <= self.fixed
        is_total = not issubclass(kind, PICKS) and not call.is_distinct and not (kind is exp.Avg and is_copy)
        is_faulty = is_total and self._check_repeats(call, flow, written)
        if issubclass(kind, COUNTS) or (kind is exp.Sum and not flow.origin and flow.identity is not None):
            return Flow(Origin(dataset, "") if dataset else None)
        if flow.currency and flow.currency[0] not in self.fixed:
            if issubclass(kind, TOTALS) and not self._may_have_one_currency(flow.currency[0]):
                context = self.finder.context
                fault = MixedCurrency(context.locate(call.function.at), context.quote(call.function), flow.currency[1])
                self.finder.faults.append(fault)
            flow = flow._replace(currency=None)
        return flow if is_copy and not is_faulty else flow._replace(identity=None)

    def _check_repeats(self, call: GroupCall, flow: Flow, written: Expression) -> bool:
        if flow.origin and flow.identity is not None and not self._counts_matches(call):
            origin, found = flow.origin, find_repeat(self.rows, {*flow.identity, *self.keys}, self.multiplicities)
        elif flow.identity is not None and (found := self._find_redelivery()):
            origin = Origin(found.dataset, "")
        else:
            return False
        if found:
            context = self.finder.context
            spot = context.locate(call.function.at or written.at)
            self.finder.faults.append(DoubleCount(spot, context.quote(call.function), origin, found))
        return bool(found)

    def _counts_matches(self, call: GroupCall) -> bool:
        """A count of a column on the optional side of an outer join is the usual way to count the matched rows."""
        if call.function.kind is not exp.Count or not isinstance(call.argument, Ref):
            return False
        return bool(self.rows.facts_of(self.finder.context.attributes[call.argument.slot]).padded_by)

    def _find_redelivery(self) -> Multiplicity | None:
        """What makes a count of rows too high. Counting the rows of each payload is a search for the repeats."""
        copies = list_deliveries(self.rows, self.multiplicities)
        payload = self.rows.identity.keys() - copies
        if not copies or payload <= self.fixed:
            return None
        return find_repeat(self.rows, payload | self.keys, self.multiplicities)

    def _may_have_one_currency(self, currency: int) -> bool:
        """A key of the group may be a key of a table that nothing is known of."""
        unknown = [attribute for attribute, doubt in self.rows.identity.items() if doubt.kind == "unknown"]
        return bool(self.keys) and currency in self.rows.find_closure([*self.keys, *unknown])


def list_deliveries(rows: Rows, multiplicities: Mapping[int, Multiplicity]) -> set[int]:
    """The parts of the rows' identity that only tell the deliveries of one payload apart."""
    return {each for each in rows.identity if each in multiplicities and multiplicities[each].is_redelivery}


def find_repeat(rows: Rows, given: Iterable[int], multiplicities: Mapping[int, Multiplicity]) -> Multiplicity | None:
    """Why several rows can agree in some attributes, even if no table with an unknown key repeats anything."""
    closure = rows.find_closure([*given, *(rows.identity.keys() - multiplicities.keys())])
    return next((multiplicities[attribute] for attribute in rows.identity if attribute not in closure), None)
