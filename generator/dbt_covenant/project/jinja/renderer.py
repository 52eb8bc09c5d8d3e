"""Renders a model as dbt would, with the project's own macros and those of its packages."""

import datetime as dt
import itertools
import json
import re
import traceback
import zoneinfo
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

from jinja2 import Template, TemplateSyntaxError, Undefined, UndefinedError
from jinja2.utils import missing

from dbt_covenant.engines.adapters import dispatch_order
from dbt_covenant.engines.records import engine_named
from dbt_covenant.limits import MAX_SECONDS, TooSlow, limit_time_and_depth
from dbt_covenant.markers import PARAMETER, THIS
from dbt_covenant.project.environment import TODAY, read_input
from dbt_covenant.project.jinja import builtins
from dbt_covenant.project.jinja.macros import Macro, Macros
from dbt_covenant.project.jinja.naming import naming_macros
from dbt_covenant.project.jinja.sandbox import Sandbox
from dbt_covenant.project.jinja.stand_ins import Known, Relation, TargetName, Unknown, column
from dbt_covenant.project.profile import DbtTarget
from dbt_covenant.project.sql_text import SqlText, Unrendered, relation_key

# The names of a table's columns, by its schema and name, if they are known.
Columns = Callable[[str, str], Sequence[str] | None]

_ONLY_DBT = """
    context database dbt_metadata_envs flags fromyaml graph load_relation load_result local_md5 metric
    render run_query schema selected_resources statement toyaml function
""".split()
_MAX_TARGETS = 3
# Stands for every target that a model does not name.
_OTHER_TARGET = "other"
_UTILITIES: dict[str, Callable[..., str | None]] = {"star": builtins.star, "union_relations": builtins.union_relations}


@dataclass
class Rendering:
    """The state of one model while it is rendered."""

    name: str
    columns: Columns
    # Outside dbt, a name that nothing defines is a parameter.
    is_plain: bool = False
    is_incremental: bool = False
    asks_incremental: bool = False
    # A name that replaces that of the profile's target, and the names that `target.name` was compared with.
    target: str | None = None
    compared: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    # Set while a node is configured or named: the target for which that is done, and each call of `config`.
    parsed_for: DbtTarget | None = None
    config_calls: list[dict[str, Any]] = field(default_factory=list)
    # What it took from the environment, by the names that `read_input` takes.
    inputs: dict[str, str | None] = field(default_factory=dict)


class _Return(Exception):
    pass


class Renderer:
    def __init__(self, macros: Macros) -> None:
        self.macros, self.project = macros, macros.project
        self.sandbox = Sandbox(self._lookup)
        self.adapter = self.project.target.get("type", self.project.dialect)
        self.dbt: dict[str, Callable[..., object]] = {
            **builtins.dbt_macros(self.project.dialect),
            **naming_macros(self._target),
            "is_incremental": self._is_incremental,
        }
        self.names = self._names()
        self.compiled: dict[Macro, Callable[..., Any]] = {}
        self.model = Rendering("", lambda schema, name: None)

    def render(self, source: str, model: Rendering) -> list[SqlText]:
        """The SQL of a full build on this machine, then that of each build that differs. Raises `Unrendered`."""
        with self._rendering(model):
            template = self.sandbox.template(source, self.project.name, is_marked=True)
            distinct: dict[str, SqlText] = {}
            for text in self._builds(template, source) + self._on_other_targets(template, source, model):
                distinct.setdefault(text.sql, text)
            return [*distinct.values()]

    def find_config_calls(self, source: str, name: str, target: DbtTarget) -> tuple[list[dict[str, Any]], str]:
        """The calls of `config` that dbt sees when it parses a model, and why rendering stopped early, if it did."""
        # dbt knows no table's columns while it parses.
        model, fault = Rendering(name, lambda *_: (), parsed_for=target), ""
        try:
            with self._rendering(model):
                self.sandbox.text(self.sandbox.template(source, self.project.name), source)
        except Unrendered as failure:
            fault = failure.reason
        return model.config_calls, fault

    def call_naming_macro(
        self, macro: Macro, custom_name: str | None, node: dict[str, Any], target: DbtTarget, compared: list[str]
    ) -> str:
        """What a `generate_*_name` macro gives. `compared` gains the targets that it names. Raises `Unrendered`."""
        with self._rendering(Rendering(node["name"], lambda *_: None, compared=compared, parsed_for=target)):
            self.sandbox.steps = 0
            return str(self._call(macro, custom_name, Known("node", **node)))

    @contextmanager
    def _rendering(self, model: Rendering) -> Iterator[None]:
        # Asking for a table's columns may render another model meanwhile.
        outer, steps, self.model = self.model, self.sandbox.steps, model
        try:
            with limit_time_and_depth():
                yield
        except TooSlow:
            raise Unrendered(f"its Jinja takes longer than {MAX_SECONDS} seconds", is_final=True) from None
        except Exception as error:  # A template can raise whatever Python can.
            raise _explain_error(error) from None
        finally:
            self.model, self.sandbox.steps = outer, steps

    def _builds(self, template: Template, source: str) -> list[SqlText]:
        texts = [self.sandbox.text(template, source)]
        if self.model.asks_incremental:
            self.model.is_incremental = True
            texts.append(self.sandbox.text(template, source))
        return texts

    def _on_other_targets(self, template: Template, source: str, model: Rendering) -> list[SqlText]:
        """The SQL on each target that the model names. Rendering for one may add more names to `model.compared`."""

        def on(target: str) -> list[SqlText]:
            self.model = replace(model, target=target, is_incremental=False, asks_incremental=False, config={})
            with suppress(Exception):
                return self._builds(template, source)
            return []

        guesses = [replace(text, is_guess=True) for text in on(_OTHER_TARGET)] if model.compared else []
        others = (name for name in model.compared if name != self.project.target["name"])
        return [text for name in itertools.islice(others, _MAX_TARGETS) for text in on(name)] + guesses

    def _lookup(self, package: str, name: str) -> Any:
        if name == "target":
            return self._target()
        if name == "execute":
            return self.model.parsed_for is None
        if name == "this":
            return Relation(THIS, "this")
        if name == "model":
            return Known("model", name=self.model.name, resource_type="model")
        if name == "run_started_at":
            return dt.datetime.fromisoformat(f"{self._read_input(TODAY)}T00:00+00:00")
        if name in self.names:
            return self.names[name]
        if macro := self.macros.find(name, package, self.project.name):
            return partial(self._call, macro)
        if name in self.macros.packages or name == "dbt_utils":
            return _Package(partial(self._member, name))
        return self.dbt.get(name, Unknown(f"the value of `{name}`", PARAMETER) if self.model.is_plain else missing)

    def _target(self) -> Known:
        target = self.model.parsed_for or self.project.target
        name = TargetName(self.model.target or target["name"], self.model.compared)
        return Known("target", **{"type": self.adapter, **target, "name": name})

    def _member(self, package: str, name: str) -> Any:
        macro = self.macros.find(name, package)
        real = partial(self._call, macro) if macro else Unknown(f"the macro {package}.{name}, which is not installed")
        if package == "dbt_utils" and name in _UTILITIES:
            return lambda *given, **named: _UTILITIES[name](*given, **named) or real(*given, **named)
        return real

    def _call(self, macro: Macro, /, *given: Any, **named: Any) -> Any:
        self.sandbox.step()
        if macro not in self.compiled:
            module = self.sandbox.template(f"{macro.source}{{% set made = {macro.name} %}}", macro.package).module
            self.compiled[macro] = vars(module)["made"]
        try:
            return self.compiled[macro](*given, **named)
        except _Return as returned:
            return returned.args[0]

    def _dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Any:
        packages = self.macros.search_order(macro_namespace) if macro_namespace else [*reversed(self.macros.packages)]
        for package, name in itertools.product(packages, dispatch_order(macro_name, self.adapter)):
            if macro := self.macros.find(name, package):
                return partial(self._call, macro)
        return self.dbt.get(macro_name) or Unknown(f"a `{macro_name}` macro for {self.adapter}")

    def _names(self) -> dict[str, Any]:
        project = self.project
        adapter = Known(
            "adapter",
            dispatch=self._dispatch,
            quote=self._quote,
            type=lambda: self.adapter,
            get_columns_in_relation=self._columns,
        )
        relations = {function: partial(self._relation, function) for function in ("ref", "source")}
        pytz = Known("modules.pytz", timezone=zoneinfo.ZoneInfo, utc=dt.timezone.utc, UTC=dt.timezone.utc)
        times = SimpleNamespace(**{name: getattr(dt, name) for name in ("date", "datetime", "time", "timedelta")})
        return {
            **{name: Unknown(f"`{name}`") for name in _ONLY_DBT},
            **relations,
            "builtins": Known("builtins", **relations),
            "api": Known("api", Column=Known("api.Column", translate_type=_translate_type)),
            "config": _Config(lambda: self.model),
            "var": _Var(project.vars, self._rendered_var),
            "env_var": self._env_var,
            "adapter": adapter,
            "dbt": Known("dbt", **self.dbt),
            "modules": Known("modules", re=re, datetime=times, pytz=pytz, itertools=itertools),
            "exceptions": Known("exceptions", raise_compiler_error=_raise, warn=lambda *_: ""),
            "project_name": project.name,
            "invocation_id": Unknown("`invocation_id`", PARAMETER),
            "dbt_version": Unknown("`dbt_version`", PARAMETER),
            "return": _return,
            "log": lambda *_, **__: "",
            "print": lambda *_: "",
            "tojson": lambda value, default=None, sort_keys=False: json.dumps(value, sort_keys=sort_keys),
            "fromjson": lambda string, default=None: json.loads(string),
            "set": lambda value, default=None: dict.fromkeys(value).keys(),
            "zip": lambda *values, default=None: zip(*values, strict=False),
        }

    def _relation(self, function: str, *names: object, version: object = None, v: object = None) -> Relation:
        if any(isinstance(name, Unknown) for name in names):
            raise Unrendered(f"the name in a `{function}` is known only when dbt runs")
        return Relation(*relation_key(function, [*map(str, names)], v or version, self.project.name))

    def _columns(self, relation: Relation) -> list[Known]:
        names = self.model.columns(relation.schema, relation.name) if isinstance(relation, Relation) else None
        if names is None:
            raise Unrendered(f"it asks the warehouse for the columns of {getattr(relation, 'name', relation)}")
        return [column(name, self._quote(name)) for name in names]

    def _quote(self, identifier: str) -> str:
        return engine_named(self.project.dialect).quote_name(str(identifier))

    def _is_incremental(self) -> bool:
        self.model.asks_incremental = True
        return self.model.is_incremental

    def _rendered_var(self, text: str) -> str:
        self.sandbox.step()
        return self.sandbox.template(text, self.project.name).render()

    def _read_input(self, name: str) -> str | None:
        self.model.inputs[name] = read_input(name)
        return self.model.inputs[name]

    def _env_var(self, var: str, default: object = missing) -> object:
        # A secret must not reach a message or the cache.
        value = None if var.startswith("DBT_ENV_SECRET") else self._read_input(var)
        fallback = Unknown(f"the environment variable {var}", PARAMETER) if default is missing else default
        return fallback if value is None else value


class _Package:
    def __init__(self, member: Callable[[str], Any]) -> None:
        self._member = member

    def __getitem__(self, name: str) -> Any:
        return self._member(name)


class _Config:
    def __init__(self, current: Callable[[], Rendering]) -> None:
        self._current = current

    def __call__(self, *given: dict[str, Any], **named: Any) -> str:
        model, settings = self._current(), dict(*given, **named)
        model.config.update(settings)
        if model.parsed_for:
            model.config_calls.append({key: _to_plain_value(value) for key, value in settings.items()})
        return ""

    def get(self, name: str, default: object = None) -> Any:
        return self._current().config.get(name, Unknown(f"the model's `{name}` setting"))

    require = get


class _Var:
    def __init__(self, values: dict[str, Any], render: Callable[[str], str]) -> None:
        self._values, self._render = values, render

    def __call__(self, var_name: str, default: object = missing) -> Any:
        value = self._values.get(var_name, default)
        if value is missing:
            return Unknown(f"the var `{var_name}`, which dbt_project.yml does not set", PARAMETER)
        return self._render(value) if isinstance(value, str) and var_name in self._values and "{" in value else value

    def has_var(self, var_name: str) -> bool:
        return var_name in self._values


def _to_plain_value(value: object) -> object:
    """A config's value without stand-ins. An ellipsis takes the place of what only dbt knows."""
    if isinstance(value, Unknown | Undefined):
        return ...
    if isinstance(value, dict):
        return {key: _to_plain_value(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_to_plain_value, value)]
    return str(value) if isinstance(value, Relation | TargetName) else value


def _translate_type(dtype: str) -> str:
    return "varchar" if dtype.lower() == "string" else dtype


def _return(value: object) -> NoReturn:
    raise _Return(value)


def _raise(msg: object, node: object = None) -> NoReturn:
    raise Unrendered(f"its Jinja raises an error: {str(msg).strip()[:200]}")


def _explain_error(error: Exception) -> Unrendered:
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in frames if frame.filename == "<template>"), None) or 1
    if isinstance(error, Unrendered):
        return Unrendered(error.reason, line, error.is_final)
    if isinstance(error, RecursionError | OverflowError | MemoryError):
        return Unrendered("its Jinja is nested too deeply, or loops too often", line, is_final=True)
    if isinstance(error, TemplateSyntaxError):
        return Unrendered(f"its Jinja cannot be read: {error.message}", line if line > 1 else error.lineno)
    if isinstance(error, UndefinedError) and "partial object" in str(error):
        return Unrendered("it needs more of dbt than its documented functions", line)
    detail = error.message if isinstance(error, UndefinedError) else f"{type(error).__name__}: {error}"
    return Unrendered(f"its Jinja fails: {detail}", line)
