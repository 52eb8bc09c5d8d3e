"""Why a template could not be rendered, in words about the template."""

import re
import traceback

from jinja2 import TemplateSyntaxError, UndefinedError
from jinja2.exceptions import SecurityError

from dbt_covenant.project.sql_text import Unrendered


def explain_error(error: Exception, macro: str = "") -> Unrendered:
    """`macro` is the innermost one that was running."""
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in frames if frame.filename == "<template>"), None) or 1
    if isinstance(error, RecursionError | OverflowError | MemoryError):
        return Unrendered("its Jinja is nested too deeply, or loops too often", line, is_final=True)
    if isinstance(error, TemplateSyntaxError) and line == 1 and not macro:
        line = error.lineno
    if isinstance(error, Unrendered) and error.is_final:
        return Unrendered(error.reason, line, is_final=True)
    return Unrendered(_describe(error) + (f" (in the macro `{macro}`)" if macro else ""), line)


def _describe(error: Exception) -> str:
    if isinstance(error, Unrendered):
        return error.reason
    if isinstance(error, TemplateSyntaxError):
        return f"its Jinja cannot be read: {error.message}"
    if isinstance(error, SecurityError):
        return "its Jinja uses an attribute that is unsafe"
    if isinstance(error, UndefinedError) and (name := re.fullmatch(r"'(\w+)' is undefined", str(error))):
        return f"`{name[1]}` is no variable, macro or installed package"
    if isinstance(error, UndefinedError) and (name := re.search(r"has no attribute '(\w+)'", str(error))):
        return f"it needs `{name[1]}` of a value that has none without dbt"
    if isinstance(error, TypeError) and str(error).startswith("macro "):
        # Jinja's own words for a call with the wrong arguments.
        return f"its Jinja fails: {error}"
    # The cause may as well be one of our stand-ins as the template, so Python's words would mislead.
    return "Covenant cannot work out its Jinja without dbt"
