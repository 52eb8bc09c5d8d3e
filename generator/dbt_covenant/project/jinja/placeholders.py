"""Texts that stand for names, values and types that only the warehouse knows."""

import datetime as dt
import operator
import re
from collections.abc import Callable
from typing import Any

from dbt_covenant.markers import PARAMETER
from dbt_covenant.project.jinja.rendering import Rendering

# Enough for a loop to have a first and a last turn.
MADE_UP_COUNT = 2


class ColumnName(str):
    """Warehouses differ in the letter case that they report, so it is equal to a name in any case."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Placeholder):
            return other == str(self)
        return isinstance(other, str) and self.lower() == other.lower()

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class Placeholder(str):
    """The items of a list that are not known. It notes each text that is looked for, so the next list can have it."""

    _model: Rendering
    _list: object

    def __new__(cls, text: str, model: Rendering, list_key: object) -> "Placeholder":
        made = super().__new__(cls, text)
        made._model, made._list = model, list_key
        return made

    def _note(self, text: str) -> None:
        sought = self._model.sought.setdefault(self._list, [])
        if PARAMETER not in text.lower() and text not in sought:
            self._model.holds("absent")
            sought.append(text)

    def _note_part(self, part: object, pattern: str) -> None:
        """Any number of items may have that part, so the one that stands for them is a parameter too."""
        sought = self._model.sought.setdefault(self._list, [])
        for each in part if isinstance(part, tuple) else [part]:
            text = pattern.format(part=each, rest=str.__str__(self))
            if re.fullmatch(r"\w+", str(each)) and text not in sought:
                sought.append(text)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            self._note(str.__str__(other))
        return str.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __contains__(self, part: object) -> bool:
        self._note_part(part, "{part}{rest}")
        return False

    def startswith(self, prefix: str | tuple[str, ...], *span: Any) -> bool:
        self._note_part(prefix, "{part}{rest}")
        return False

    def endswith(self, suffix: str | tuple[str, ...], *span: Any) -> bool:
        self._note_part(suffix, "{rest}_{part}")
        return False

    def _keep(self, *_: Any, **__: Any) -> "Placeholder":
        return self

    lower = upper = strip = replace = __str__ = _keep
    __hash__ = str.__hash__


def _compare(test: Callable[[Any, Any], bool]) -> Callable[["ResultValue", object], bool]:
    def compare(value: "ResultValue", other: object) -> bool:
        usual = test(MADE_UP_COUNT, other) if isinstance(other, int | float) else True
        return usual != value._model.holds("absent")

    return compare


def _calculate(operation: Callable[[Any, Any], Any]) -> Callable[["ResultValue", object], Any]:
    def calculate(value: "ResultValue", other: object) -> Any:
        if isinstance(other, dt.timedelta):
            # The shift is part of the text, so that `diff` sees when it changes.
            shift = str(operation(dt.timedelta(), other).total_seconds()).replace("-", "minus").replace(".", "_")
            return ResultValue(f"{str.__str__(value)}_{shift}_computed", value._model, value._list)
        return operation(MADE_UP_COUNT if isinstance(other, int | float) else str.__str__(value), other)

    return calculate


class ResultValue(Placeholder):
    """A value from a query. A test of it has one answer in the first build, and the other in a further one."""

    def __eq__(self, other: object) -> bool:
        return _compare(operator.eq)(self, other) if isinstance(other, int | float) else super().__eq__(other)

    def __bool__(self) -> bool:
        return not self._model.holds("absent")

    def __index__(self) -> int:
        return MADE_UP_COUNT

    __lt__, __le__ = _compare(operator.lt), _compare(operator.le)
    __gt__, __ge__ = _compare(operator.gt), _compare(operator.ge)
    __add__, __sub__ = _calculate(operator.add), _calculate(operator.sub)
    strftime = isoformat = date = Placeholder._keep
    __hash__ = str.__hash__


class GuessedType(str):
    """A column's type. In the first build it passes every test, and in a further one it fails them."""

    _model: Rendering

    def __new__(cls, text: str, model: Rendering) -> "GuessedType":
        made = super().__new__(cls, text)
        made._model = model
        return made

    def passes(self, *_: object) -> bool:
        self._model.has_stand_ins = True
        return not self._model.holds("absent")

    def __ne__(self, other: object) -> bool:
        return not self.passes()

    def __str__(self, *_: object) -> "GuessedType":
        self._model.has_stand_ins = True
        return self

    __eq__ = __contains__ = startswith = passes
    lower = upper = __str__
    __hash__ = str.__hash__
