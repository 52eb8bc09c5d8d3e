"""What the flow pass knows of a table. Attributes are those of the table's guarantees."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.facts import Multiplicity
from dbt_covenant.sql.guarantees import Attributes, ColumnFacts, Doubt, Guarantees
from dbt_covenant.sql.tables import Dataset, Origin


class Flow(NamedTuple):
    """What is known of a value. Each part is None where it is not known."""

    # The field whose amount it carries. That of a count of rows has an empty name.
    origin: Origin | None = None
    # Rows that agree in these attributes hold copies of one value, and not two values that happen to be equal.
    identity: Attributes | None = None
    unit: str | None = None
    # The attribute that says in which currency it is, and the field that made that promise.
    currency: tuple[int, Origin] | None = None

    @property
    def attributes(self) -> list[int]:
        return [*(self.identity or ()), *(self.currency or ())[:1]]

    def renumber(self, number: Callable[[int], int]) -> "Flow":
        return self._replace(
            identity=self.identity and frozenset(map(number, self.identity)),
            currency=self.currency and (number(self.currency[0]), self.currency[1]),
        )


class FlowTable(NamedTuple):
    guarantees: Guarantees
    flows: Mapping[str, Flow] = {}
    # The parts of its identity that are known to tell real rows apart. The others may be keys that nobody declared.
    multiplicities: Mapping[int, Multiplicity] = {}
    # The datasets that its rows are made from.
    datasets: frozenset[Dataset] = frozenset()


UNKNOWN_FLOW = Flow()
LITERAL = Flow(identity=frozenset())
_UNKNOWN = Doubt("unknown", "nothing is known of it")
UNKNOWN_FLOW_TABLE = FlowTable(Guarantees(1, {0: _UNKNOWN}, _UNKNOWN, facts={0: ColumnFacts()}))
FindFlowTable = Callable[[TableKey], FlowTable]
