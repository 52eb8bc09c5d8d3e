"""From a file to the SQL that it stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from dbt_covenant.consumers.plain_sql import is_template, plain_sql
from dbt_covenant.limits import MAX_CHARACTERS
from dbt_covenant.project.jinja.macros import Macros
from dbt_covenant.project.jinja.simple import render_simple_tags
from dbt_covenant.project.queries import Query
from dbt_covenant.project.sql_text import SqlText, Unrendered
from dbt_covenant.sql.facts import Spot

if TYPE_CHECKING:
    from dbt_covenant.project.jinja.renderer import Renderer


@dataclass
class Rendered:
    texts: list[SqlText] = field(default_factory=list)
    failure: Unrendered | None = None
    # What it depends on besides its text: the project's macros and vars, and the environment.
    uses_macros: bool = False
    inputs: Mapping[str, str | None] = field(default_factory=dict)
    is_disabled: bool = False


class Texts:
    def __init__(self, macros: Macros) -> None:
        self.macros = macros
        self.compiled: dict[Query, SqlText] = {}

    def render_query(self, query: Query, columns: Callable[[str, str], Sequence[str] | None]) -> Rendered:
        if query in self.compiled:
            return Rendered([self.compiled[query]])
        if fault := _find_fault(query):
            return Rendered(failure=Unrendered(fault, is_final=True))
        if query.kind == "file" and not is_template(query.source):
            return Rendered([plain_sql(query.source)])
        if text := render_simple_tags(query.source, self.macros.project.name):
            return Rendered([text])

        from dbt_covenant.project.jinja.renderer import Rendering

        model = Rendering(query.name, columns, is_plain=query.kind == "file")
        try:
            rendered = Rendered(self._renderer.render(query.source, model), uses_macros=True, inputs=model.inputs)
        except Unrendered as failure:
            rendered = Rendered(failure=failure)
        enabled = model.config.get("enabled")
        rendered.is_disabled = isinstance(enabled, bool | str) and str(enabled).lower() == "false"
        return rendered

    @cached_property
    def _renderer(self) -> "Renderer":
        from dbt_covenant.project.jinja.renderer import Renderer

        return Renderer(self.macros)


def locator(text: SqlText) -> Callable[[int], Spot]:
    return cache(lambda offset: Spot(*text.locate(offset)))


def _find_fault(query: Query) -> str:
    if query.kind == "python":
        return "it is a Python model"
    return f"it is longer than {MAX_CHARACTERS:,} characters" if len(query.source) > MAX_CHARACTERS else query.fault
