"""What a model's own text says about whether dbt builds it."""

import re

from dbt_covenant.project.jinja.syntax import JINJA_EXTENSIONS

_DISABLED = re.compile(r"""\benabled['"]?\s*[=:]\s*[fF]alse\b""")


def is_switched_off(source: str) -> bool:
    """Whether it calls `config(enabled=false)` under no condition, and sets `enabled` to nothing else."""
    if not _DISABLED.search(source):
        return False

    from jinja2 import Environment, TemplateSyntaxError, nodes

    try:
        tree = Environment(extensions=JINJA_EXTENSIONS).parse(source)
    except (TemplateSyntaxError, RecursionError):
        return False

    def settings(call: nodes.Node) -> list[nodes.Expr]:
        if not (isinstance(call, nodes.Call) and call.node == nodes.Name("config", "load")):
            return []
        pairs = [pair for given in call.args if isinstance(given, nodes.Dict) for pair in given.items]
        named = [each.value for each in call.kwargs if each.key == "enabled"]
        return named + [pair.value for pair in pairs if pair.key == nodes.Const("enabled")]

    plain = (each for each in tree.body if isinstance(each, nodes.Output | nodes.ExprStmt))
    is_certain = any(settings(call) for each in plain for call in each.iter_child_nodes())
    values = (value for call in tree.find_all(nodes.Call) for value in settings(call))
    return is_certain and all(value == nodes.Const(False) for value in values)
