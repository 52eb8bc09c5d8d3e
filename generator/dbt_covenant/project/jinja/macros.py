"""The macros of a project and of its installed packages, as text."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dbt_covenant.findings import CannotCheck
from dbt_covenant.project.dbt_project import DbtProject
from dbt_covenant.project.dbt_yaml import entries
from dbt_covenant.project.jinja.syntax import JINJA_COMMENT

_MACRO = re.compile(r"\{%[-+]?\s*macro\s+(\w+).*?\{%[-+]?\s*endmacro\s*[-+]?%\}", re.DOTALL)
_DEFINITION = re.compile(r"\{%[-+]?\s*(macro|test)\s+(?:[a-z]+__)?(\w+)")
_TEST = re.compile(r"\{%[-+]?\s*(?:test\s+|macro\s+(?:\w+__)?test_)(\w+)")


class Macro(NamedTuple):
    package: str
    name: str
    source: str


class Macros:
    def __init__(self, project: DbtProject) -> None:
        self.project = project

    @cached_property
    def packages(self) -> dict[str, dict[str, Macro]]:
        found = {}
        for package in (*self.project.installed_packages(), self.project):
            try:
                found[package.name] = {macro.name: macro for macro in _macros_of(package)}
            except CannotCheck:
                continue
            if package is not self.project:
                folder = f"{self.project.packages_path}/{package.root.name}"
                self.project.unreadable |= {f"{folder}/{path}": why for path, why in package.unreadable.items()}
        return found

    @cached_property
    def own(self) -> list[Macro]:
        """The project's own. Asking for these reads no package."""
        return [*_macros_of(self.project)]

    @cached_property
    def own_definitions(self) -> set[str]:
        """What the project defines, as `macro NAME` or `test NAME`, without the prefix by which dbt dispatches."""
        project = self.project
        folders = (*project.macro_paths, *(f"{path}/generic" for path in project.test_paths))
        texts = project.read_texts(project.own_files(folders, (".sql",))).values()
        found = (pair for text in texts for pair in _DEFINITION.findall(JINJA_COMMENT.sub("", text)))
        return {f"{kind} {name}" for kind, name in found}

    @cached_property
    def by_name(self) -> dict[str, list[Macro]]:
        """Under its own name, and under the name that dispatches to it."""
        found: dict[str, list[Macro]] = {}
        for macro in (macro for macros in self.packages.values() for macro in macros.values()):
            for name in {macro.name, macro.name.partition("__")[2] or macro.name}:
                found.setdefault(name, []).append(macro)
        return found

    @cached_property
    def own_tests(self) -> set[str]:
        """The names of the generic tests that the project itself defines."""
        project = self.project
        folders = [*project.macro_paths, *(f"{folder}/generic" for folder in project.test_paths)]
        texts = project.read_texts(project.own_files(folders, (".sql",))).values()
        return {name for text in texts for name in _TEST.findall(JINJA_COMMENT.sub("", text))}

    @cached_property
    def digest(self) -> str:
        """A hash of all that a model's Jinja can see, the environment aside."""
        project = self.project
        seen = (self.packages, project.vars, project.target, project.config.get("dispatch"))
        return hashlib.sha256(repr(seen).encode(errors="replace")).hexdigest()

    @cached_property
    def overridden(self) -> list[str]:
        """Which of `ref`, `source` and `config` the project defines itself. Its packages are not read for this."""
        names = {macro.name for macro in _macros_of(self.project)} if self.project.is_dbt_project else set()
        return [name for name in ("ref", "source", "config") if name in names]

    def find(self, name: str, *packages: str) -> Macro | None:
        return next((macro for each in packages if (macro := self.packages.get(each, {}).get(name))), None)

    def search_order(self, namespace: str) -> list[str]:
        for rule in entries(self.project.config.get("dispatch")):
            if rule.get("macro_namespace") == namespace and isinstance(rule.get("search_order"), list):
                return [str(package) for package in rule["search_order"]]
        return [self.project.name, namespace]


def _macros_of(package: DbtProject) -> Iterator[Macro]:
    for source in package.read_texts(package.own_files(package.macro_paths, (".sql",))).values():
        text = JINJA_COMMENT.sub(_empty_comment, source)
        yield from (Macro(package.name, match[1], match[0]) for match in _MACRO.finditer(text))


def _empty_comment(comment: re.Match[str]) -> str:
    """A comment may hold an example of a macro. Its dashes still trim the space around it."""
    opening = "{#-" if comment[0].startswith("{#-") else "{#"
    closing = "-#}" if comment[0].endswith("-#}") else "#}"
    return f"{opening} {closing}"
