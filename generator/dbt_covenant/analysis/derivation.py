"""How a field is computed, on the base and in the working tree."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from dbt_covenant.consumers.texts import Texts, locator
from dbt_covenant.contract.columns import upstream_column, upstream_names
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import parse_type
from dbt_covenant.engines.records import engine_named
from dbt_covenant.findings import Place
from dbt_covenant.limits import TooSlow, bounded
from dbt_covenant.markers import PARAMETER, REF
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query, TableKey
from dbt_covenant.sql.facts import Spot
from dbt_covenant.sql.tables import Rest, Table, unknown_table

if TYPE_CHECKING:
    from dbt_covenant.sql.formulas import Formula

_READABLE = 100
_CALLS = re.compile(r"\{%|\{\{(?!-?\s*(?:ref|source|config)\s*\(\s*(?:['\"]|\w+\s*=))")


class Rederived(NamedTuple):
    field: Field
    old: str
    new: str
    place: Place


class Dropped(NamedTuple):
    """A column that a field is made from, and that the producer's model no longer has."""

    field: Field
    column: str
    file: str


class Untraced(NamedTuple):
    """A changed model on the way to some fields, which could not be analysed."""

    file: str
    reason: str


class Revision:
    """The models of one state of the project."""

    def __init__(self, project: Project) -> None:
        self.project, self.graph = project, project.graph
        self.texts = Texts(self.graph.nodes.macros)
        self.gaps: dict[Query, str] = {}
        self._tables: dict[Query, Table | None] = {}

    def key(self, contract: Contract) -> TableKey:
        key = self.graph.published.upstream_key(contract)
        assert key
        return key

    def table(self, contract: Contract) -> Table | None:
        return self._table(*self.key(contract))

    def formula(self, contract: Contract, field: Field) -> "Formula | None":
        from dbt_covenant.sql.analyse import evaluated
        from dbt_covenant.sql.formulas import Formulas

        name, dialect = upstream_column(field), self.project.dialect
        expression = engine_named(dialect).quote_name(name) if name else field.from_
        sql = f"select {expression} from {'.'.join(self.key(contract))}"
        place = contract.field_at(field.name, "from")
        run, table = evaluated(sql, dialect, self._table, lambda _: Spot(place.line, place.column))
        with suppress(RecursionError, TooSlow), bounded():
            if table and table.columns:
                return Formulas(run, place.file).of(table.columns[0]).without_cast(partial(_is_type_of, field))
        return None

    def _table(self, *key: str) -> Table | None:
        model = self.graph.find_query((key[0], key[1]))
        if model and model not in self._tables:
            self._tables[model] = None
            self._tables[model] = self._traced(model)
        return self._tables[model] if model else None

    def _traced(self, model: Query) -> Table:
        from dbt_covenant.sql.analyse import evaluated
        from dbt_covenant.sql.formulas import Formulas, model_table

        rendered = self.texts.rendered(model, self._columns)
        if rendered.failure:
            self.gaps[model] = rendered.failure.reason
            return unknown_table(model.name)
        builds = []
        for text in rendered.texts:
            run, table = evaluated(text.sql, model.dialect, self._table, locator(text))
            if table is None and text.is_guess:
                continue
            if table is None:
                self.gaps[model] = run.gaps[0].reason if run.gaps else "it holds no query"
                return unknown_table(model.name)
            builds.append((Formulas(run, model.path), table))
        table = model_table(builds)
        # dbt adds columns to a snapshot, the engine names those without an alias, and a var may stand for any.
        has_more = model.kind == "snapshot" or any(not each.name or PARAMETER in each.name for each in table.columns)
        return table._replace(rest=table.rest or (Rest(model.name),)) if has_more else table

    def _columns(self, schema: str, name: str) -> Sequence[str] | None:
        table = self._table(schema, name)
        return None if table is None or table.is_open else [column.name for column in table.columns]


class Derivations:
    def __init__(self, base: Project, working: Project) -> None:
        self.old, self.new = Revision(base), Revision(working)
        self._edited = cache(self._find_edited)

    def dropped(self, old: Contract, new: Contract) -> Iterator[Dropped]:
        """Of the fields that both contracts have. A model that ends in a star over unknown columns may have any."""
        model = self.new.graph.find_query(self.new.key(new)) if old.from_ and new.from_ else None
        if not model or (old.from_ == new.from_ and not self._edited(self.new.key(new))):
            return
        if (table := self.new.table(new)) is None or table.is_open:
            return
        for field in new.fields:
            missing = [name for name in sorted(upstream_names(field)) if not table.column(name)]
            if missing and (was := old.field(field.name)):
                before = self.old.table(old)
                had = {column.name for column in before.columns} if before else set()
                if before is None or before.is_open:
                    had.add((upstream_column(was) or "").lower())
                yield from [Dropped(field, name, model.path) for name in missing if name in had][:1]

    def compare(self, old: Contract, new: Contract, names: Sequence[str]) -> Iterator[Rederived | Untraced]:
        """Of the named fields, which both contracts have."""
        if not (names and old.from_ and new.from_):
            return
        pairs = [(was, now) for name in names if (was := old.field(name)) and (now := new.field(name))]
        models = self.new.graph.models_behind(self.new.key(new))
        edited = self._edited(self.new.key(new))
        is_same = old.from_ == new.from_ and not edited
        formulas = [
            (after, self.old.formula(old, before), self.new.formula(new, after))
            for before, after in pairs
            if not is_same or before.from_ != after.from_
        ]
        for model in models if formulas else ():
            # A model that cannot be analysed hides nothing if all behind it is as it was.
            reason = self.new.gaps.get(model) or self._old_gap(model)
            if reason and edited.intersection(self.new.graph.ancestors([model])):
                yield Untraced(model.path, reason)
                return
        dialect = self.new.project.dialect
        for field, before, after in formulas:
            if before is None or after is None:
                yield Untraced(new.at().file, f"the expression for `{field.name}` cannot be followed")
                continue
            with_tables = before.knows_tables and after.knows_tables
            if before.written(dialect, with_tables) != after.written(dialect, with_tables):
                yield _rederived(field, before, after, dialect)

    def _old_gap(self, model: Query) -> str | None:
        reason = next((reason for each, reason in self.old.gaps.items() if each.name == model.name), None)
        return reason and f"on the base, {reason}"

    def _find_edited(self, table: TableKey) -> set[Query]:
        """Of the models that lead to it, those that differ from the base, or that `latest_version` has moved to."""
        models = self.new.graph.models_behind(table)
        keys = {table}.union(*(self.new.graph.mentions(model).tables for model in models))
        edited = set(filter(self._is_edited, models))
        for key in keys:
            if (model := self.new.graph.find_query(key)) and model.name != key[1]:
                was = self.old.graph.find_query(key)
                edited |= set() if was and was.path == model.path else {model}
        return edited

    def _is_edited(self, model: Query) -> bool:
        was = self.old.graph.find_query((REF, model.name))
        is_edited = was is None or (was.path, was.source, was.fault) != (model.path, model.source, model.fault)
        return is_edited or (bool(_CALLS.search(model.source)) and self._are_macros_edited)

    @cached_property
    def _are_macros_edited(self) -> bool:
        return self.old.graph.nodes.macros.digest != self.new.graph.nodes.macros.digest


def _rederived(field: Field, before: "Formula", after: "Formula", dialect: str) -> Rederived:
    old, new = (each.written(dialect, with_tables=False) for each in (before, after))
    if old == new:
        old, new = before.written(dialect), after.written(dialect)
    gone, come = (
        [step for step in one.steps if step.text not in {each.text for each in other.steps}]
        for one, other in ((before, after), (after, before))
    )
    # Written out in full it may fill a screen, where one step is all that changed.
    if max(len(old), len(new)) > _READABLE and min(len(gone), len(come)) == 1:
        old, new = gone[0].text, come[0].text
    step = (come or after.steps)[-1]
    return Rederived(field, old, new, Place(step.file, step.spot.line, step.spot.column))


def _is_type_of(field: Field, spelled: str) -> bool:
    """The published view casts to the field's type in any case."""
    try:
        return parse_type(spelled) == field.type
    except ValueError:
        return False
