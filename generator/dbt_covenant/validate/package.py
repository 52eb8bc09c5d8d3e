"""The dbt package's macros, run without dbt. A file is thereby judged by the very code that judges a table."""

import datetime as dt
import functools
import re
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2
import pytz

from dbt_covenant.engines.adapters import dispatch_order
from dbt_covenant.project.jinja.syntax import JINJA_EXTENSIONS
from dbt_covenant.project.vendor import package_files
from dbt_covenant.validate.database import quote_name

_MACRO = re.compile(r"\{%-? macro (\w+)\(.*?\{%-? endmacro -?%\}", re.DOTALL)
_JINJA = jinja2.Environment(extensions=JINJA_EXTENSIONS)


class _Returned(Exception):
    """How dbt's `return` leaves a macro."""


def _return(value: object) -> NoReturn:
    raise _Returned(value)


@functools.cache
def _sources() -> dict[str, str]:
    return {macro[1]: macro[0] for text in package_files().values() for macro in _MACRO.finditer(text)}


@functools.cache
def _template(name: str) -> jinja2.Template:
    return _JINJA.from_string(_sources()[name])


class Package:
    """Each macro is an attribute, as it is of `covenant` in dbt. There is no result log, so no earlier build."""

    def __init__(
        self, run_query: Callable[[str], Any], variables: Mapping[str, object], adapter: str = "duckdb"
    ) -> None:
        self._adapter = adapter
        self._context = {
            "covenant": self,
            "return": _return,
            "run_query": run_query,
            "var": variables.get,
            "execute": True,
            "this": {},
            "flags": {"WHICH": "test"},
            "invocation_args_dict": {},
            "modules": {"datetime": dt, "pytz": pytz, "re": re},
            "adapter": SimpleNamespace(dispatch=self._dispatch, quote=quote_name),
            "dbt": SimpleNamespace(type_string=lambda: "varchar"),
        }

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _sources():
            raise AttributeError(name)
        macro = getattr(_template(name).make_module(self._context), name)

        def call(*arguments: object, **named: object) -> Any:
            try:
                return macro(*arguments, **named)
            except _Returned as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call

    def earlier_builds(self, *arguments: object) -> list[float]:
        return []

    def _dispatch(self, name: str, namespace: str) -> Any:
        return getattr(self, next(each for each in dispatch_order(name, self._adapter) if each in _sources()))
