"""The names under which contracts publish their datasets."""

from collections.abc import Callable, Sequence
from functools import cached_property

from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.names import current_majors
from dbt_covenant.markers import REF, TableKey
from dbt_covenant.project.nodes import Node, Nodes
from dbt_covenant.project.sql_text import plain_name, relation_key


class PublishedNames:
    """They come from the contracts, so they hold before `generate` has written the models that bear them."""

    def __init__(
        self, contracts: Sequence[Contract], nodes: Nodes, list_spellings: Callable[[TableKey], list[TableKey]]
    ) -> None:
        self._nodes, self._project_name = nodes, nodes.project.name
        self._views: dict[tuple[str, int, str], list[Node]] = {}
        tables = [contract for contract in contracts if contract.from_ or contract.kind == "table"]
        # A model stays when its contract in place is retired, but is no longer a dataset.
        self.contracts = [each for each in tables if each.status != "retired" or each.publish != "in_place"]
        # The contract that a `ref` or a `source` leads to, and those that are built from it.
        self.by_key: dict[TableKey, Contract] = {}
        self.by_upstream: dict[TableKey, list[Contract]] = {}
        current = current_majors(self.contracts)

        def rank(contract: Contract) -> tuple[bool, bool, int]:
            return current.get(contract.name) is not contract, contract.status == "retired", -contract.major

        # A name that several majors could claim goes to the first in this order.
        for contract in sorted(self.contracts, key=rank):
            key = self.upstream_key(contract)
            if key and contract.publish == "in_place":
                for spelling in list_spellings(key):
                    self.by_key.setdefault(spelling, contract)
                continue
            for name in (contract.model, contract.versioned_model, f"{contract.model}__current"):
                self.by_key.setdefault((REF, plain_name(name)), contract)
            for spelling in list_spellings(key) if key and contract.is_built else ():
                self.by_upstream.setdefault(spelling, []).append(contract)

    def list_views(self, contract: Contract) -> list[Node]:
        """The view of a major, then the one under the bare name, if the major has that name."""
        model, key = contract.model, (contract.model, contract.major, contract.schema_)
        if key not in self._views:
            config = {"materialized": "view", "schema": contract.schema_, "access": "public"}
            views = self._views[key] = [self._nodes.make_view(model, contract.major, model, config)]
            if (holder := self.by_key.get((REF, plain_name(model)))) and holder.major == contract.major:
                views.append(self._nodes.make_view(f"{model}__current", None, model, config | {"alias": model}))
        return self._views[key]

    def upstream_key(self, contract: Contract) -> TableKey | None:
        upstream = contract.from_
        return upstream and relation_key(upstream.function, upstream.arguments, upstream.version, self._project_name)

    @cached_property
    def by_table_name(self) -> dict[str, list[tuple[TableKey, Contract]]]:
        """The datasets that plain SQL may mean by a table's name, whatever the schema."""
        found: dict[str, list[tuple[TableKey, Contract]]] = {}
        for key, contract in self.by_key.items():
            aliases = (contract.model, contract.versioned_model) if contract.publish == "in_place" else ()
            for name in {key[1], *map(plain_name, aliases)}:
                found.setdefault(name, []).append((key, contract))
        return found
