"""One way to build a model, such as in full or incrementally, with the way back to the user's file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dbt_covenant.sql.facts import Locate

if TYPE_CHECKING:
    from dbt_covenant.sql.plan import Plan, QueryBlock


@dataclass(frozen=True, eq=False)
class Build:
    plan: "Plan"
    result: "QueryBlock"
    file: str
    locate: Locate
    # Whether it may never happen, and whether something that only the warehouse knows was made up for it.
    is_guess: bool = False
    has_stand_ins: bool = False
