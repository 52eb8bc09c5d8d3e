"""Columns that the SQL behind a dataset names, and that are certain not to exist."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from dbt_covenant.analysis.revision import Revision, StoredTable
from dbt_covenant.analysis.verdicts import Refutation
from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.suggestions import did_you_mean
from dbt_covenant.markers import TableKey
from dbt_covenant.project.config_layers import HOOKS
from dbt_covenant.sql import plan
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.plan import Call, Subquery, Unlisted
from dbt_covenant.sql.traversal import expressions_of, inputs_of, walk_expression

# The materializations whose table has just the columns of its query.
_PLAIN = ("view", "table", "ephemeral", "incremental", "materialized_view", "dynamic_table", "seed", "snapshot")
# A hook that may add a column: by itself, or in a macro that is given the table.
_ALTERING = re.compile(r"(?is)\badd\s+column\b|\balter\s+table\b.*\b(add|rename|type)\b|\w\([^)]*\bthis\b")
# DuckDB calls the second column of one name `id_1` or `id:1`.
_NUMBERED = re.compile(r"[_:]\d+$")


class UnboundNames(NamedTuple):
    missing: list[Unlisted]
    scans: list[plan.TableScan]
    # All the columns that the query could have named.
    known: set[str]


class MissingColumns:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self._as_written: dict[TableKey, bool] = {}
        self._in_model: dict[TableKey, list[Refutation]] = {}

    def find_behind(self, contract: Contract) -> list[Refutation]:
        """Another contract's view has all its fields, so what lies behind that is left to its own contract."""
        key = self.revision.upstream_key(contract)
        found = [each for table in self._list_behind(key) for each in self._find_in_model(table)]
        if self.is_certain(key):
            found += (each for field in contract.fields for each in self._find_in_field(contract, field, key))
        return found

    def is_certain(self, key: TableKey) -> bool:
        """Whether a table will have the columns that its plan shows, whatever the warehouse holds."""
        return all(map(self._is_built_as_written, self._list_behind(key)))

    def _list_behind(self, key: TableKey) -> list[StoredTable]:
        return [*map(self.revision.find_table, self.revision.list_tables_behind(key, through_views=False))]

    def _is_built_as_written(self, table: StoredTable) -> bool:
        if table.node is None or table.node.kind == "source":
            return True
        if table.key not in self._as_written:
            graph = self.revision.graph
            config = graph.config(table.node)
            builds = self.revision.plan_model(table.model).builds if table.model else ()
            self._as_written[table.key] = (
                config.enabled
                and not config.unknown & {"enabled", "materialized"}
                and config.materialized in _PLAIN
                and config.get("on_schema_change") != "append_new_columns"
                and not any(_ALTERING.search(str(config.get(hook, ""))) for hook in HOOKS)
                # Vars may choose between nodes of one name.
                and len({node for node in graph.nodes.by_ref.get(table.key, ()) if not graph.is_disabled(node)}) < 2
                and not any(build.has_stand_ins for build in builds)
            )
        return self._as_written[table.key]

    def _find_in_model(self, table: StoredTable) -> list[Refutation]:
        # In the wrong dialect, a text in double quotes would look like a column.
        if table.model is None or not self.revision.project.known_dialect:
            return []
        if table.key not in self._in_model:
            builds = [each for each in self.revision.plan_model(table.model).builds if not each.is_guess]
            unbound = [*map(find_unbound_names, builds)]
            found: dict[str, Refutation] = {}
            for name in unbound[0].missing if unbound else ():
                # The SQL for one target, or for an incremental run, may never be run.
                is_always = all(any(each.name == name.name for each in other.missing) for other in unbound[1:])
                if is_always and name.name not in found and self.is_certain(table.key):
                    found[name.name] = self._describe_in_model(table, builds[0], name, unbound[0])
            self._in_model[table.key] = [*found.values()]
        return self._in_model[table.key]

    def _describe_in_model(self, table: StoredTable, build: Build, name: Unlisted, names: UnboundNames) -> Refutation:
        read = [self.revision.find_table(scan.table) for scan in names.scans if name.name not in scan.schema.names]
        reason = f"{table.label} reads `{name.text}`, "
        if len(names.scans) == len(read) == 1 and not names.scans[0].schema.is_open:
            reason += f"and {_place_table(read[0])} has no such column"
        else:
            reason += "and no table or CTE at that place has such a column"
        remedy = f"{did_you_mean(name.name, names.known - {name.name})} Bring the column back, or stop reading it."
        spot, suspects = build.locate(name.at), frozenset(each.key for each in self._list_behind(table.key))
        return Refutation(
            "column", name.name, None, build.file, spot.line, spot.column, reason, remedy.strip(), suspects
        )

    def _find_in_field(self, contract: Contract, field: Field, key: TableKey) -> Iterator[Refutation]:
        table, schema = self.revision.find_table(key), self.revision.find_schema(key)
        if schema.is_open:
            return
        if column := upstream_column(field):
            missing = [] if _may_be_among(column.lower(), {*schema.names}) else [column.lower()]
        else:
            view = self.revision.plan_view(contract, [field]) if self.revision.project.known_dialect else None
            missing = [each.name for each in find_unbound_names(view).missing] if view else []
        place = contract.field_at(field.name, "from" if field.from_ else "name")
        for name in dict.fromkeys(missing):
            reason = f"{_place_table(table)} has no column `{name}`"
            steps = "Add the column" if contract.publish == "in_place" else "Add it, name another in the field's `from`"
            remedy = f"{did_you_mean(name, schema.names)} {steps}, or remove the field.".strip()
            suspects = frozenset(each.key for each in self._list_behind(key))
            yield Refutation("column", name, field.name, place.file, place.line, place.column, reason, remedy, suspects)


def find_unbound_names(build: Build) -> UnboundNames:
    """In the parts of a plan that its result needs, since some engines never look at a CTE that nothing uses."""
    steps = {step.number: step.query for step in build.plan.steps}
    found = UnboundNames([], [], set())
    has_unnamed = False
    # Each operator, with whether others may read its columns by name.
    waiting: list[tuple[plan.Operator, bool]] = [(build.result, False)]
    while waiting:
        node, is_named = waiting.pop()
        if isinstance(node, plan.QueryBlock):
            steps |= {step.number: step.query for step in node.steps}
            found.known.update(column.name for column in node.heading.columns)
            has_unnamed |= is_named and not all(column.name for column in node.heading.columns)
            waiting.append((node.input, True))
        elif isinstance(node, plan.StepScan) and node.step in steps:
            waiting.append((steps.pop(node.step), True))
        elif isinstance(node, plan.TableScan):
            found.scans.append(node)
            found.known.update(node.schema.names)
        else:
            waiting += ((each, not isinstance(node, plan.SetOperation)) for each in inputs_of(node))
        parts = [part for expression in expressions_of(node) for part in walk_expression(expression)]
        waiting += ((part.query, False) for part in parts if isinstance(part, Subquery))
        if names := [part for part in parts if isinstance(part, Unlisted) and part.text and not part.owners]:
            words = [each for part in parts if _may_take_words(part) for each in part.operands]  # type: ignore[union-attr]
            found.missing.extend(each for each in names if "." in each.text or each not in words)
    # The engine makes up a name for a column that has no alias.
    certain = [] if has_unnamed else [each for each in found.missing if not _is_numbered(each.name, found.known)]
    return found._replace(missing=sorted(certain, key=lambda each: each.at))


def _may_take_words(part: plan.Expression) -> bool:
    """A bare name may be a keyword to a function that we do not know, or a sequence or schema before a dot."""
    return isinstance(part, Call) and issubclass(part.kind, exp.Anonymous | exp.AnonymousAggFunc | exp.Dot | exp.Kwarg)


def _may_be_among(name: str, known: set[str]) -> bool:
    return name in known or _is_numbered(name, known)


def _is_numbered(name: str, known: set[str]) -> bool:
    return bool(_NUMBERED.search(name)) and _NUMBERED.sub("", name) in known


def _place_table(table: StoredTable) -> str:
    if table.is_view and table.contract:
        return f"the contract {table.label}"
    return table.node.path if table.node else table.label
