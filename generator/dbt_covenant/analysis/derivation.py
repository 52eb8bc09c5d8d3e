"""How a field is computed, on the base and in the working tree."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from dbt_covenant.analysis.cache import Cache
from dbt_covenant.analysis.edits import Edits
from dbt_covenant.analysis.revision import Revision
from dbt_covenant.contract.columns import upstream_column, upstream_names
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.findings import Place
from dbt_covenant.markers import REF
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query

if TYPE_CHECKING:
    from dbt_covenant.analysis.field_formulas import FieldFormulas
    from dbt_covenant.sql.passes.formulas import Formula

_READABLE = 100


class ChangedFormula(NamedTuple):
    field: Field
    old: str
    new: str
    place: Place


class DroppedColumn(NamedTuple):
    """A column that a field is made from, and that the producer's model no longer has."""

    field: Field
    column: str
    file: str


class UntracedModel(NamedTuple):
    """A changed model on the way to some fields, which could not be analysed."""

    file: str
    reason: str


class Derivations:
    def __init__(self, base: Project, working: Project, plans: Cache) -> None:
        self.old, self.new = Revision(base, plans), Revision(working, plans)
        self.edits = Edits(base, working)

    def find_dropped(self, old: Contract, new: Contract) -> Iterator[DroppedColumn]:
        """Of the fields that both contracts have. A model that ends in a star over unknown columns may have any."""
        model = self.new.graph.find_query(self.new.upstream_key(new)) if old.from_ and new.from_ else None
        if not model or (old.from_ == new.from_ and not self.edits.find_behind(self.new.upstream_key(new))):
            return
        if (schema := self.new.plan_model(model).schema).is_open:
            return
        before = self.old.find_schema(self.old.upstream_key(old))
        for field in new.fields:
            if was := old.field(field.name):
                had = {*before.names, (upstream_column(was) or "").lower()} if before.is_open else {*before.names}
                if missing := sorted(had & upstream_names(field) - {*schema.names}):
                    yield DroppedColumn(field, missing[0], model.path)

    def compare(self, old: Contract, new: Contract, names: Sequence[str]) -> Iterator[ChangedFormula | UntracedModel]:
        """Of the named fields, which both contracts have."""
        if not (names and old.from_ and new.from_):
            return
        pairs = [(was, now) for name in names if (was := old.field(name)) and (now := new.field(name))]
        models = self.new.graph.models_behind(self.new.upstream_key(new))
        edited = self.edits.find_behind(self.new.upstream_key(new))
        is_same = old.from_ == new.from_ and not edited
        formulas = [
            (after, self._formulas[0].find(old, before), self._formulas[1].find(new, after))
            for before, after in pairs
            if not is_same or before.from_ != after.from_
        ]
        # A model that cannot be analysed is no gap if neither it nor any model upstream of it changed.
        gaps = {
            model.name: UntracedModel(model.path, reason)
            for model in (models if formulas else ())
            if (reason := self.new.plan_model(model).gap or self._find_old_gap(model))
            and edited.intersection(self.new.graph.ancestors([model]))
        }
        untraced: dict[UntracedModel, None] = {}
        files = {new.at().file, *(model.path for model in edited)}
        for field, before, after in formulas:
            if before is None or after is None:
                yield UntracedModel(new.at().file, f"the expression for `{field.name}` cannot be followed")
            elif hiding := [gap for name, gap in gaps.items() if {name, ""} & (before.tables | after.tables)]:
                untraced[hiding[0]] = None
            elif not before.is_same_as(after):
                yield _describe_change(field, before, after, self.new.project.dialect, files)
        yield from untraced

    @cached_property
    def _formulas(self) -> "tuple[FieldFormulas, FieldFormulas]":
        from dbt_covenant.analysis.field_formulas import FieldFormulas

        return FieldFormulas(self.old), FieldFormulas(self.new)

    def _find_old_gap(self, model: Query) -> str | None:
        was = self.old.graph.find_query((REF, model.name))
        reason = was and self.old.plan_model(was).gap
        return f"on the base, {reason}" if reason else None


def _describe_change(
    field: Field, before: "Formula", after: "Formula", dialect: str, files: set[str]
) -> ChangedFormula:
    """`files` are those that were edited, in one of which the change is shown."""
    old, new = (each.without_tables().print(dialect) for each in (before, after))
    if old == new:
        old, new = before.print(dialect), after.print(dialect)
    gone, come = (
        [step for step in one.steps if step.text not in {each.text for each in other.steps}]
        for one, other in ((before, after), (after, before))
    )
    # A whole formula may fill a screen, even if only one step of it changed.
    if max(len(old), len(new)) > _READABLE and min(len(gone), len(come)) == 1:
        old, new = gone[0].text, come[0].text
    step = next((each for each in (*reversed(come), *after.steps[1:]) if each.file in files), (come or after.steps)[-1])
    return ChangedFormula(field, old, new, Place(step.file, step.spot.line, step.spot.column))
