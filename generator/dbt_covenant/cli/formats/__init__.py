"""The ways to print a result."""

from collections.abc import Callable

from dbt_covenant.cli.formats.github import format_github
from dbt_covenant.cli.formats.json import format_json
from dbt_covenant.cli.formats.markdown import format_markdown
from dbt_covenant.cli.formats.text import format_text
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace

FORMATS: dict[str, Callable[[CommandResult, Workspace], str]] = {
    "text": format_text,
    "json": format_json,
    "github": format_github,
    "markdown": format_markdown,
}
