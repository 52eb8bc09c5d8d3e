"""A Jinja environment that bounds a template's work, and tells which part of the file made which text."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, KeysView
from typing import Any

from jinja2 import Template, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from dbt_covenant.limits import MAX_CHARACTERS, MAX_JINJA_STEPS
from dbt_covenant.project.jinja.stand_ins import Computed, JinjaRelation
from dbt_covenant.project.jinja.syntax import JINJA_EXTENSIONS
from dbt_covenant.project.sql_text import Span, SqlText, Unrendered, line_starts

# A file with a NUL is refused as binary, so these cannot be the user's.
_MARK = re.compile("\0([LT])(\\d+)\0")
_CAPTURING = (nodes.Macro, nodes.AssignBlock, nodes.CallBlock, nodes.FilterBlock)


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset("+ * **".split())

    def __init__(self, lookup: Callable[[str, str], Any]) -> None:
        """`lookup` gives what a name stands for in a package, or Jinja's `missing`."""
        super().__init__(extensions=JINJA_EXTENSIONS, optimized=False, finalize=_set_apart)
        self.steps = 0
        self.filters.update(dict.fromkeys(("as_bool", "as_number", "as_native", "as_text"), lambda given: given))
        self.filters.update(_count_steps=self._count_steps, _limit_size=_limit_size, _list_keys=_list_keys)

        class LookupContext(Context):
            def resolve_or_missing(self, key: str) -> Any:
                found = super().resolve_or_missing(key)
                return lookup(self.parent["__package"], key) if found is missing else found

        self.context_class = LookupContext

    def template(self, source: str, package: str, is_marked: bool = False) -> Template:
        tree = self.parse(source)
        _keep_names_whole(tree)
        if is_marked:
            _Marker(source).visit(tree)
        for loop in tree.find_all(nodes.For):
            loop.iter = _wrap_in_filter("_count_steps", loop.iter)
        for assignment in tree.find_all(nodes.Assign):
            assignment.node = _wrap_in_filter("_limit_size", assignment.node)
        for operand in tree.find_all(nodes.Operand):
            if operand.op in ("in", "notin"):
                operand.expr = _wrap_in_filter("_list_keys", operand.expr)
        tree.set_environment(self)
        return self.from_string(tree, {"__package": package})

    def text(self, template: Template, source: str) -> SqlText:
        """Render a marked template."""
        self.steps = 0
        parts, spans, length = [], [Span(0, 0, False)], 0
        for chunk in template.generate():
            plain, *marked = _MARK.split(chunk)
            parts.append(plain)
            length += len(plain)
            for kind, origin, text in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
                spans.append(Span(length, int(origin), kind == "L"))
                parts.append(text)
                length += len(text)
            _check_size(length)
        return SqlText("".join(parts), source, spans)

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_JINJA_STEPS:
            raise Unrendered(f"its Jinja takes more than {MAX_JINJA_STEPS:,} steps", is_final=True)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # These are none of Python's attributes, and the sandbox would refuse a macro that starts with an underscore.
        if type(obj) is Computed and attribute != "get":
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "*":
            for count, other in ((left, right), (right, left)):
                if isinstance(count, int) and isinstance(other, str | list | tuple):
                    _check_size(count * len(other))
        elif operator == "**" and isinstance(left, int) and isinstance(right, int):
            _check_size(left.bit_length() * right)
        return _limit_size(super().call_binop(context, operator, left, right))

    def _count_steps(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.step()
            yield item


def _wrap_in_filter(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _set_apart(value: Any) -> Any:
    """dbt quotes a relation, so `join{{ ref('x') }}on` is valid. Ours is bare, and needs the spaces."""
    return f" {value} " if isinstance(value, JinjaRelation) else value


def _keep_names_whole(tree: nodes.Template) -> None:
    """No space may follow a relation that is part of a longer name or of a literal."""
    for output in tree.find_all(nodes.Output):
        for index, (node, after) in enumerate(itertools.pairwise([*output.nodes])):
            is_joined = isinstance(after, nodes.TemplateData) and after.data.startswith(("_", "'", "."))
            if is_joined and not isinstance(node, nodes.TemplateData):
                output.nodes[index] = _wrap_in_filter("string", node)


def _list_keys(container: Any) -> Any:
    """A stand-in notes what it is compared with, and a search by hash would pass it by."""
    return [*container] if isinstance(container, dict | KeysView) else container


def _limit_size(value: Any) -> Any:
    if isinstance(value, str | list):
        _check_size(len(value))
    return value


def _check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise Unrendered(f"its Jinja makes more than {MAX_CHARACTERS:,} characters", is_final=True)


class _Marker:
    """Puts its position before each piece of output. Captured text stays unmarked, as Jinja may yet work on it."""

    def __init__(self, source: str) -> None:
        self.source, self.lines, self.done = source, line_starts(source), 0

    def visit(self, node: nodes.Node) -> None:
        if isinstance(node, nodes.Output):
            node.nodes = [each for child in node.nodes for each in (self._mark(child), child)]
        elif not isinstance(node, _CAPTURING):
            for child in node.iter_child_nodes():
                self.visit(child)

    def _mark(self, node: nodes.Expr) -> nodes.TemplateData:
        first = min(each.lineno for each in (node, *node.find_all(nodes.Node)) if each.lineno)
        start = max(self.done, self.lines[min(first, len(self.lines)) - 1])
        if isinstance(node, nodes.TemplateData):
            found = self.source.find(node.data, start)
            kind, self.done = ("L", found + len(node.data)) if found >= 0 else ("T", start)
        else:
            found = self.source.find("{{", start, self.source.find("\n", start) + 1 or None)
            kind, self.done = "T", max(self.source.find("}}", max(found, start)) + 2, start)
        return nodes.TemplateData(f"\0{kind}{found if found >= 0 else start}\0", lineno=node.lineno)
