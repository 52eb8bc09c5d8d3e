"""The objects that dbt gives to Jinja, as far as they can be imitated without a warehouse."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

from dbt_covenant.markers import PARAMETER, THIS, TableKey
from dbt_covenant.project.sql_text import Unrendered

# Jinja looks for these on whatever it calls.
JINJA_PROBES = ("jinja_pass_arg", "unsafe_callable", "alters_data")


class Unknown:
    """What only dbt knows. With a `text` it can be printed, but nothing can be decided by it."""

    def __init__(self, what: str, text: str | None = None) -> None:
        self._what, self._text = what, text

    def __str__(self) -> str:
        return self._text or self._refuse()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in JINJA_PROBES:
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise Unrendered(f"it needs {self._what}")

    __call__ = __getitem__ = __iter__ = __len__ = __bool__ = __contains__ = _refuse
    __int__ = __index__ = __float__ = __neg__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


class Known:
    """An object with some of the attributes that dbt's has."""

    def __init__(self, _what: str, /, **attributes: object) -> None:
        self._what = _what
        self.__dict__.update(attributes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(f"`{self._what}.{name}`")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __iter__(self) -> Iterator[Any]:
        raise Unrendered(f"it needs all of `{self._what}`")

    def get(self, name: str, default: object = None) -> Any:
        return getattr(self, name)


class Computed(Known):
    """An object whose attributes are worked out when they are asked for."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._what, self._find = "an object that only dbt has", find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in JINJA_PROBES:
            raise AttributeError(name)
        return self._find(name)

    def __getitem__(self, name: str) -> Any:
        return self._find(name)

    def get(self, name: str, default: object = None) -> Any:
        found = self._find(name)
        return default if found is None else found


class JinjaRelation(Known, Mapping[str, Any]):
    """As in dbt, it is a mapping, and is equal to any other that names the same table."""

    def __init__(self, schema: str, name: str) -> None:
        names = dict.fromkeys(("name", "identifier", "table"), name)
        kinds = {"type": "table", "is_table": True, "is_view": False, "is_cte": False, "is_materialized_view": False}
        # dbt_utils checks `metadata` to tell a relation from text.
        super().__init__(
            "relation", database="warehouse", schema=schema, metadata={"type": "Relation"}, **names, **kinds
        )
        self._key = schema.lower(), name.lower()

    def render(self) -> str:
        return f"{self.schema}.{self.name}"

    def include(self, *_: object, **__: object) -> "JinjaRelation":
        return self

    quote = include

    def replace_path(self, schema: object = None, identifier: object = None, **_: object) -> "JinjaRelation":
        """A model in another database or schema is still that model, as built for another target."""
        if identifier is None or str(identifier).lower() == self._key[1]:
            return self
        schema = str(schema or self.schema)
        return JinjaRelation(PARAMETER if schema == THIS else schema, str(identifier))

    def incorporate(self, path: Mapping[str, object] | None = None, **_: object) -> "JinjaRelation":
        return self.replace_path(**path or {})

    def get(self, name: str, default: object = None) -> Any:
        return getattr(self, name) if name in self else default

    def __contains__(self, name: object) -> bool:
        return name in [*self]

    def __iter__(self) -> Iterator[str]:
        return (name for name in vars(self) if not name.startswith("_"))

    def __len__(self) -> int:
        return len([*iter(self)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JinjaRelation) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    __str__ = __repr__ = render


def key_of_relation(relation: object) -> TableKey:
    """A var that holds a `ref` gives a relation as text."""
    *_, schema, name = ["", *re.sub(r'["`\[\]]', "", str(relation)).strip().lower().split(".")]
    return schema, name


class TargetName(str):
    """`target.name`, which notes the names that it is compared with."""

    _compared: list[str]

    def __new__(cls, name: str, compared: list[str]) -> "TargetName":
        made = super().__new__(cls, name)
        made._compared = compared
        return made

    def _note(self, *others: object) -> None:
        self._compared += [other for other in others if type(other) is str and other not in self._compared]

    def __eq__(self, other: object) -> bool:
        self._note(other)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        self._note(other)
        return super().__ne__(other)

    def __contains__(self, part: object) -> bool:
        self._note(part)
        return str(part) in super().__str__()

    def startswith(self, prefix: str | tuple[str, ...], *span: Any) -> bool:
        self._note(*(prefix if isinstance(prefix, tuple) else [prefix]))
        return super().startswith(prefix, *span)

    def lower(self) -> "TargetName":
        return TargetName(super().lower(), self._compared)

    __hash__ = str.__hash__
