"""The models of one state of the project, such as the base of a change, as plans."""

from typing import TYPE_CHECKING, NamedTuple

from dbt_covenant.analysis.cache import Cache
from dbt_covenant.analysis.plans import find_plan
from dbt_covenant.consumers.texts import Texts, locator
from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.engines.records import engine_named
from dbt_covenant.markers import PARAMETER, TableKey
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query
from dbt_covenant.sql.facts import Locate, Spot
from dbt_covenant.sql.schema import Schema

if TYPE_CHECKING:
    from dbt_covenant.sql.plan import Plan, QueryBlock


class Build(NamedTuple):
    """One way to build a model, such as in full or incrementally."""

    plan: "Plan"
    result: "QueryBlock"
    file: str
    locate: Locate


class PlannedModel(NamedTuple):
    builds: tuple[Build, ...] = ()
    schema: Schema = Schema()
    # Why it has no builds.
    gap: str = ""


class Revision:
    def __init__(self, project: Project, cache: Cache) -> None:
        self.project, self.graph, self.cache = project, project.graph, cache
        self.texts = Texts(self.graph)
        self._models: dict[Query, PlannedModel] = {}

    def upstream_key(self, contract: Contract) -> TableKey:
        key = self.graph.published.upstream_key(contract)
        assert key
        return key

    def find_schema(self, key: TableKey) -> Schema:
        model = self.graph.find_query(key)
        return self.plan_model(model).schema if model else Schema()

    def plan_model(self, model: Query) -> PlannedModel:
        for each in self.graph.ancestors_first(model, self._models.__contains__):
            # A placeholder, so that a cycle of refs ends instead of recursing.
            self._models[each] = PlannedModel()
            self._models[each] = self._plan_builds(each)
        return self._models[model]

    def plan_field(self, contract: Contract, field: Field) -> Build | None:
        """The query by which the published view takes one field from upstream."""
        from dbt_covenant.sql.binding.statements import bind_text

        name, dialect = upstream_column(field), self.project.dialect
        expression = engine_named(dialect).quote_name(name) if name else field.from_
        plan = bind_text(
            f"select {expression} as field from {'.'.join(self.upstream_key(contract))}", dialect, self.find_schema
        )
        place = contract.field_at(field.name, "from")
        if plan.result is None or plan.unbound:
            return None
        return Build(plan, plan.result, place.file, lambda _: Spot(place.line, place.column))

    def _plan_builds(self, model: Query) -> PlannedModel:
        rendered = self.texts.render_query(model, self.find_schema)
        if rendered.failure:
            return PlannedModel(gap=rendered.failure.reason)
        builds = []
        for text in rendered.texts:
            plan = find_plan(self.cache, model, text.sql, self.find_schema)
            faults = [each.reason for each in plan.unbound if each.table is None]
            if plan.result is not None and not faults:
                builds.append(Build(plan, plan.result, model.path, locator(text)))
            elif not text.is_guess:
                return PlannedModel(gap=faults[0] if faults else "it holds no query")
        schemas = [build.result.heading.schema for build in builds]
        names = tuple(dict.fromkeys(name for schema in schemas for name in schema.names))
        # dbt adds columns to a snapshot, the engine names those without an alias, and a var may stand for any.
        has_more = model.kind == "snapshot" or any(not name or PARAMETER in name for name in names)
        is_open = has_more or any(schema.is_open for schema in schemas)
        return PlannedModel(tuple(builds), Schema(names, ("unlisted",) if is_open else ()))
