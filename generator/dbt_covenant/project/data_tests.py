"""dbt's generic tests, and how strictly a test's config makes it hold."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from dbt_covenant.project.nodes import Node

# What one offending row leads to:
#   blocks     the build fails
#   warns      a warning
#   tolerates  perhaps nothing, because of a filter or a threshold, or because the test is off or its config unknown
Strictness = Literal["blocks", "warns", "tolerates"]

_ANY_ROW = ("!=0", "<>0", ">0", ">=1")


class DataTest(NamedTuple):
    # With its package, if one is written: `dbt_utils.unique_combination_of_columns`.
    name: str
    column: str | None
    # As written, without rendering their Jinja.
    arguments: Mapping[str, Any]
    # From dbt_project.yml and the test's own YAML. A value that only dbt can render keeps its Jinja.
    config: Mapping[str, Any]

    @property
    def strictness(self) -> Strictness:
        return judge_strictness(self.config)

    @property
    def blocks(self) -> bool:
        """Whether any offending row, anywhere in the table, fails the build."""
        return self.strictness == "blocks"


def judge_strictness(config: Mapping[str, Any]) -> Strictness:
    def read(key: str, default: str) -> str:
        return default if config.get(key) is None else "".join(str(config[key]).lower().split())

    sees_all = not read("where", "") and re.fullmatch(r"[1-9]\d*", read("limit", "1"))
    if not sees_all or read("enabled", "true") != "true" or read("fail_calc", "count(*)") != "count(*)":
        return "tolerates"
    if read("severity", "error") == "error" and read("error_if", "!=0") in _ANY_ROW:
        return "blocks"
    return "warns" if read("warn_if", "!=0") in _ANY_ROW else "tolerates"


def name_test(node: Node, test: DataTest) -> str:
    """The name that dbt gives a test that has none, by which dbt_project.yml can configure it."""
    package, _, kind = test.name.rpartition(".")
    if node.kind == "source":
        subject = ["source", kind, str(node.source_name), node.name]
    else:
        subject = [kind, node.name if node.version is None else f"{node.name}_v{node.version}"]
    arguments = dict(test.arguments) if test.column is None else {**test.arguments, "column_name": test.column}
    values: list[object] = []
    for key in sorted(arguments, key=str):
        value = arguments[key]
        values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    words = "__".join(re.sub(r"\W+", "_", str(value), flags=re.ASCII) for value in values)
    return "_".join([*filter(None, (package, *subject)), words])
