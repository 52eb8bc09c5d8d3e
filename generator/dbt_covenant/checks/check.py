"""One promise, as a call of one of the package's generic tests."""

from dataclasses import dataclass, field
from typing import Any

from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.engines.engine import Engine
from dbt_covenant.findings import Severity
from dbt_covenant.render.wording import embeddable
from dbt_covenant.render.yaml_text import FlowMap


@dataclass(frozen=True)
class Check:
    rule: str
    promised: str
    test: str
    arguments: dict[str, Any]
    column: Field | None = None
    severity: Severity = "error"
    # What tells it from other checks of its rule and column: a member's path, a consumer, a rule's name.
    label: str = ""
    # One of dbt's own tests that does the same, with its arguments.
    builtin: str | None = None
    builtin_arguments: dict[str, Any] = field(default_factory=dict)
    personal: bool = False
    # The `ref` and `source` calls for the other relations that it reads.
    needs: tuple[str, ...] = ()
    name: str = ""

    @property
    def dbt_severity(self) -> str:
        return "warn" if self.severity == "warning" else "error"

    def facts(self) -> dict[str, Any]:
        """What the package prints and logs about it, beside the contract's `identity`."""
        facts = {
            "check": self.name,
            "rule": self.rule,
            "field": self.column.name if self.column else None,
            "promised": self.promised,
            "personal": self.personal or (self.column is not None and self.column.is_personal),
        }
        return {key: value for key, value in facts.items() if value}


def identity(contract: Contract) -> dict[str, Any]:
    facts = {"contract": contract.name, "contract_version": str(contract.version), "owner": contract.owner.team}
    return facts | ({"contact": embeddable(contract.owner.contact)} if contract.owner.contact else {})


def clock(contract: Contract, column: Field, engine: Engine) -> FlowMap:
    """How a column stores time, so that the package can write a literal that compares with it."""
    # A date is a day of the contract's calendar. A timestamp that names no zone is in UTC.
    zone = column.timezone or (contract.calendar.timezone if column.type.kind == "date" else "UTC")
    return FlowMap(kind=column.type.kind, data_type=engine.type(column.type), timezone=zone)
