"""Calls of `config` whose arguments are all literals. Reading them needs no template engine."""

import ast
import re
import warnings
from typing import Any

from dbt_covenant.project.jinja.simple import RELATION
from dbt_covenant.project.jinja.syntax import JINJA_COMMENT, JINJA_TAG

_RELATION_TAG = re.compile(rf"\{{\{{-?\s*{RELATION}\s*-?\}}\}}")
_CONFIG_TAG = re.compile(r"\{\{-?\s*(config\s*\(.*\))\s*-?\}\}", re.DOTALL)
SETS_CONFIG = re.compile(r"(?<![\w.])(?:builtins\.)?config(?:\.set)?\s*\(")
_JINJA_CONSTANTS = {"true": True, "false": False, "none": None}
_NOT_LITERAL = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


def read_sql_config(source: str) -> list[dict[str, Any]] | None:
    """The arguments of each call. None if the model has other Jinja, which may configure it too."""
    calls = []
    for tag in JINJA_TAG.findall(JINJA_COMMENT.sub("", source)):
        if _RELATION_TAG.fullmatch(tag):
            continue
        if not (written := _CONFIG_TAG.fullmatch(tag)):
            return None
        try:
            calls.append(_read_arguments(_JinjaConstants().visit(_parse(written[1], "eval")).body))
        except _NOT_LITERAL:
            return None
    return calls


def read_leading_config(source: str) -> list[dict[str, Any]] | None:
    """The same for a model whose other Jinja calls no macro that configures it. None if a call may be conditional."""
    tags = JINJA_TAG.findall(JINJA_COMMENT.sub("", source))
    first_block = next((index for index, tag in enumerate(tags) if tag.startswith("{%")), len(tags))
    if any(map(SETS_CONFIG.search, tags[first_block:])):
        return None
    return read_sql_config("".join(filter(SETS_CONFIG.search, tags)))


def read_python_config(source: str) -> list[dict[str, Any]] | None:
    """The arguments of each `dbt.config(...)`. None if the model is one that dbt cannot parse either."""
    try:
        calls = (node for node in ast.walk(_parse(source, "exec")) if isinstance(node, ast.Call))
        return [_read_arguments(call) for call in calls if ast.unparse(call.func) == "dbt.config"]
    except _NOT_LITERAL:
        return None


def _parse(source: str, mode: str) -> ast.AST:
    # Python warns of the backslashes in a user's regular expression, which are none of our business.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source, mode=mode)


def _read_arguments(call: ast.AST) -> dict[str, Any]:
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name | ast.Attribute):
        raise ValueError("not a plain call")
    arguments: dict[str, Any] = {}
    for given in call.args:
        arguments.update(ast.literal_eval(given))
    for keyword in call.keywords:
        value = ast.literal_eval(keyword.value)
        arguments.update({keyword.arg: value} if keyword.arg else value)
    return arguments


class _JinjaConstants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JINJA_CONSTANTS[node.id]) if node.id in _JINJA_CONSTANTS else node
