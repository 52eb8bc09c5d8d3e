"""The state of one model while it is rendered, and what it may ask about the rest of the project."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from dbt_covenant.markers import TableKey
from dbt_covenant.project.profile import DbtTarget
from dbt_covenant.project.sql_text import SqlText
from dbt_covenant.sql.schema import Schema

# Each is false in a model's first build. `absent`: the tables, columns and values that it looks for are not there.
Condition = Literal["incremental", "full_refresh", "absent"]


@dataclass(frozen=True)
class Surroundings:
    """What the analysis knows in place of the warehouse."""

    find_schema: Callable[[TableKey], Schema] = lambda table: Schema()
    # All the values that a column can hold, if they are known.
    find_values: Callable[[TableKey, str], Sequence[object] | None] = lambda table, column: None
    # One of the model's settings on a target, from any of dbt's files. An ellipsis if only dbt knows it.
    find_setting: Callable[[str, str | None], Any] = lambda name, target: ...
    # What stands for `graph.nodes` and `graph.sources`.
    find_nodes: Callable[[], Mapping[str, object]] = dict
    find_sources: Callable[[], Mapping[str, object]] = dict


@dataclass
class Rendering:
    name: str
    surroundings: Surroundings = Surroundings()
    # Outside dbt, a name that nothing defines is a parameter.
    is_plain: bool = False
    # The condition that holds in this build, and those that any build has asked about.
    condition: Condition | None = None
    asked: list[Condition] = field(default_factory=list)
    # A name that replaces that of the profile's target, and the names that `target.name` was compared with.
    target: str | None = None
    compared: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    # Set while a node is rendered as dbt parses it: the target for which that is done, and each call of `config`.
    parsed_for: DbtTarget | None = None
    config_calls: list[dict[str, Any]] = field(default_factory=list)
    # The tables that `ref` and `source` gave.
    tables: set[TableKey] = field(default_factory=set)
    # What it took from the environment, by the names that `read_input` takes.
    inputs: dict[str, str | None] = field(default_factory=dict)
    # The texts that it looked for in each list that only the warehouse knows.
    sought: dict[object, list[str]] = field(default_factory=dict)
    # The queries that it sent to the warehouse, by their SQL, and their results, by the statement's name.
    statements: dict[str, SqlText] = field(default_factory=dict)
    results: dict[str, object] = field(default_factory=dict)
    has_stand_ins: bool = False

    def holds(self, condition: Condition) -> bool:
        """Asking makes the model be rendered once more, with the other answer."""
        if condition not in self.asked:
            self.asked.append(condition)
        return self.condition == condition

    def find_setting(self, name: str) -> Any:
        return self.config[name] if name in self.config else self.surroundings.find_setting(name, self.target)

    def count_sought(self) -> int:
        return sum(map(len, self.sought.values()))
