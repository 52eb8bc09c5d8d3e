"""An ODCS property, with the draft of the field that it is being read into."""

from dataclasses import dataclass

from dbt_covenant.contract.types import DataType
from dbt_covenant.formats.odcs.conditions import add_condition
from dbt_covenant.formats.odcs.draft import Draft
from dbt_covenant.formats.odcs.source import OdcsNode


@dataclass
class OdcsProperty:
    """`contract` is None for a member, on which no row rule can be written."""

    field: Draft
    type: DataType
    contract: Draft | None

    @property
    def node(self) -> OdcsNode:
        return self.field.node

    @property
    def name(self) -> str:
        return str(self.field.get("name") or "").strip()

    def condition(self, node: OdcsNode, what: str, template: str, soft: bool = False) -> None:
        if self.contract is None:
            node.skip("it is inside a struct or an array")
        else:
            add_condition(self.contract, node, self.name, what, template, soft)

    def set_enum(self, node: OdcsNode, values: list[OdcsNode]) -> None:
        """NULL is left out of the enum, because `required` says whether it may occur."""
        written = {value.raw: value for value in values if isinstance(value.raw, str)}
        if any(value.children for value in values):
            node.skip("its values must be single values")
        elif written.keys() != set(self.field.get("enum") or [None]):
            self.field.put("enum", node, [Draft(value, text) for text, value in written.items()])


def find_column(columns: list[OdcsProperty], name: str) -> OdcsProperty | None:
    """The column that an ODCS file means by a name, which may be the logical or the physical one."""
    by_name = (column for column in columns if column.node["name"].text.lower() == name.lower())
    return next(by_name, None) or next((column for column in columns if column.name.lower() == name.lower()), None)
