"""The formula of a published field, followed through every model of one revision."""

from contextlib import suppress
from functools import partial

from dbt_covenant.analysis.revision import FIELD, Revision
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import parse_type
from dbt_covenant.limits import TooSlow, limit_time_and_depth
from dbt_covenant.markers import PARAMETER, THIS, TableKey
from dbt_covenant.project.queries import Query
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.normal_form import one_of, options_of
from dbt_covenant.sql.passes.formulas import Formula, Formulas, either, stored_column


class FieldFormulas:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self._builds: dict[Query, list[tuple[Build, Formulas]]] = {}
        self._columns: dict[tuple[Query, str], Formula] = {}
        self._fields: dict[tuple[str, int, str], Formula | None] = {}

    def find(self, contract: Contract, field: Field) -> Formula | None:
        key = contract.name, contract.major, field.name
        if key not in self._fields:
            self._fields[key] = self._trace_field(contract, field)
        return self._fields[key]

    def _trace_field(self, contract: Contract, field: Field) -> Formula | None:
        if build := self.revision.plan_view(contract, [field.model_copy(update={"default": None})]):
            with suppress(RecursionError, TooSlow), limit_time_and_depth():
                formula = self._open(build).of_name(build.result.heading, FIELD + field.name.lower())
                return formula.without_cast(partial(_is_type_of, field))
        return None

    def _open(self, build: Build) -> Formulas:
        return Formulas(build.plan, self._find_column, build.file, build.locate)

    def _find_column(self, key: TableKey, name: str) -> Formula:
        if (model := self.revision.graph.find_query(key)) is None:
            return stored_column(name, THIS if key[0] == THIS else key[1])
        if (model, name) not in self._columns:
            # A placeholder, so that a cycle of refs ends instead of recursing.
            self._columns[model, name] = stored_column(name, model.name)
            self._columns[model, name] = self._trace_column(model, name)
        return self._columns[model, name]

    def _trace_column(self, model: Query, name: str) -> Formula:
        if model not in self._builds:
            builds = self.revision.plan_model(model).builds
            self._builds[model] = [(build, self._open(build)) for build in builds if not build.is_guess]
        headings = [(build.result.heading, formulas) for build, formulas in self._builds[model]]
        found = [formulas.of_name(each, name) for each, formulas in headings if each.column(name) or each.is_open]
        if not found:
            is_hidden = any(PARAMETER in each for heading, _ in headings for each in heading.schema.names)
            return stored_column(name, model.name)._replace(dead_ends=frozenset([model.path] if is_hidden else ()))
        whole, earlier = either(found), stored_column(name, THIS).tree
        # What an incremental model keeps from its own earlier rows was computed in one of the other ways.
        fresh = [option for option in options_of(whole.tree) if option != earlier]
        return whole._replace(tree=one_of(fresh)) if fresh else whole


def _is_type_of(field: Field, spelled: str) -> bool:
    """The published view casts to the field's type in any case."""
    try:
        return parse_type(spelled) == field.type
    except ValueError:
        return False
