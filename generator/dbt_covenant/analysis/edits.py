"""Which models a change touches: by their own text, or through a macro, a var or a version that they use."""

import re
from collections.abc import Mapping
from functools import cached_property

from dbt_covenant.markers import REF, TableKey
from dbt_covenant.project.config_layers import MERGE_SETTINGS, SNAPSHOT_SETTINGS, project_layers, yaml_layers
from dbt_covenant.project.jinja.syntax import JINJA_COMMENT, JINJA_TAG
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query

_WORD = re.compile(r"\w+")
_COMPUTED_VAR = re.compile(r"""\bvar\s*\((?!\s*(?:'\w+'|"\w+")\s*[,)])""")
_RETAINING = ("materialized", "incremental_strategy", "partition_by", "event_time", *MERGE_SETTINGS, *SNAPSHOT_SETTINGS)
_HOOKS = ("pre-hook", "post-hook", "pre_hook", "post_hook")
_USES_TARGET = ("target", "adapter")


class Edits:
    def __init__(self, old: Project, new: Project) -> None:
        self.old, self.new = old, new
        self._behind: dict[TableKey, set[Query]] = {}
        self._edited: dict[Query, bool] = {}

    def find_behind(self, table: TableKey) -> set[Query]:
        """Of the models that lead to a table, those that are edited, or that `latest_version` has moved to."""
        if table not in self._behind:
            graph = self.new.graph
            models = graph.models_behind(table)
            edited = self._behind[table] = set(filter(self.is_edited, models))
            for key in {table}.union(*(graph.mentions(model).tables for model in models)):
                if (model := graph.find_query(key)) and model.name != key[1]:
                    was = self.old.graph.find_query(key)
                    edited |= set() if was and was.path == model.path else {model}
        return self._behind[table]

    def is_edited(self, model: Query) -> bool:
        if model not in self._edited:
            is_rewritten = self.old.read_texts([model.path]) != self.new.read_texts([model.path])
            self._edited[model] = is_rewritten or self._uses_edited_jinja(model.source) or self._is_reconfigured(model)
        return self._edited[model]

    @cached_property
    def is_yaml_edited(self) -> bool:
        """Whether dbt's own YAML differs at all."""
        return self.old.config != self.new.config or self.old.graph.nodes.yaml.texts != self.new.graph.nodes.yaml.texts

    def _is_reconfigured(self, model: Query) -> bool:
        """Whether YAML changes which rows of earlier builds it keeps, or its hooks, or what those use."""
        if not self.is_yaml_edited and not self._edited_words:
            return False
        old, new = (_list_row_settings(project, model) for project in (self.old, self.new))
        return old != new or self._uses_edited_jinja(repr(new))

    def _uses_edited_jinja(self, source: str) -> bool:
        return not _find_words(source).isdisjoint(self._edited_words) or (
            bool(self._edited_vars) and bool(_COMPUTED_VAR.search(source))
        )

    @cached_property
    def _edited_vars(self) -> set[str]:
        return _find_differing(_flatten_vars(self.old), _flatten_vars(self.new))

    @cached_property
    def _edited_words(self) -> set[str]:
        """The names of the macros and vars that differ, and of all that use one of those."""
        old, new = (project.graph.nodes.macros for project in (self.old, self.new))
        if old.digest == new.digest:
            return set()
        edited = self._edited_vars | _find_differing(old.by_name, new.by_name)
        if any(self.old.config.get(key) != self.new.config.get(key) for key in ("dispatch", "profile")):
            edited.update(_USES_TARGET)
        sources = {name: " ".join(macro.source for macro in macros) for name, macros in new.by_name.items()}
        sources |= {name: f"{value} {sources.get(name, '')}" for name, value in _flatten_vars(self.new).items()}
        edited |= {name for name, source in sources.items() if self._edited_vars and _COMPUTED_VAR.search(source)}
        users: dict[str, list[str]] = {}
        for name, source in sources.items():
            for word in _find_words(source):
                users.setdefault(word, []).append(name)
        waiting = [*edited]
        while waiting:
            found = set(users.get(waiting.pop(), ())) - edited
            edited |= found
            waiting += found
        return edited


def _list_row_settings(project: Project, model: Query) -> list[tuple[str, object]]:
    """What YAML sets for a model, as it is written, of all that decides its rows."""
    nodes, node = project.graph.nodes, project.graph.find((REF, model.name))
    layers = (*project_layers(nodes.project, node), *yaml_layers(nodes, node)) if node else ()
    return [(key, layer[key]) for layer in layers for key in (*_RETAINING, *_HOOKS) if key in layer]


def _find_words(source: str) -> set[str]:
    return set(_WORD.findall(" ".join(JINJA_TAG.findall(JINJA_COMMENT.sub("", source)))))


def _flatten_vars(project: Project) -> dict[str, str]:
    """A var that is set for one package counts under its own name too."""
    found = {name: repr(value) for name, value in project.vars.items()}
    for scoped in (value for value in project.vars.values() if isinstance(value, dict)):
        found |= {str(name): f"{found.get(name, '')} {value!r}" for name, value in scoped.items()}
    return found


def _find_differing(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
