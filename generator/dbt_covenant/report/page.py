"""A report as one HTML page, which has no script and loads nothing."""

from importlib import resources

import jinja2

from dbt_covenant.report import charts, words
from dbt_covenant.report.summary import Summary
from dbt_covenant.wording import format_count


def render_html(summary: Summary, project_name: str) -> str:
    files = resources.files("dbt_covenant.report")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (files / "templates" / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, words=words, format_count=format_count)
    environment.filters["thousands"] = "{:,.0f}".format
    return environment.get_template("page.html").render(summary=summary, project=project_name)
