"""Whether the same table has the same rows and columns in two revisions, judged by canonical forms.

A model that gives what it gave before is taken as a stored table. Only the others are written out.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from dbt_covenant.analysis.edits import Edits
from dbt_covenant.analysis.guarantees import TableGuarantees
from dbt_covenant.engines.records import engine_named
from dbt_covenant.limits import TooSlow, limit_time_and_depth
from dbt_covenant.markers import REF, THIS, TableKey
from dbt_covenant.project.queries import Query
from dbt_covenant.sql.guarantees import ColumnType
from dbt_covenant.sql.passes.canonical.build import FormBuilder, TableSource, TooManyItems
from dbt_covenant.sql.passes.canonical.form import Form, Item
from dbt_covenant.sql.passes.canonical.signatures import Signer, sign_form
from dbt_covenant.sql.passes.canonical.simplify import simplify_form

# How many times models that only one side reads are written out, in search of what both sides share.
_MAX_ROUNDS = 4
# What may simplify a form: its SQL alone, also what is proved of it, and also the rewriting of joins as subqueries.
Effort = Literal["plain", "proofs", "exists"]
_EFFORTS: tuple[Effort, ...] = ("plain", "proofs", "exists")
PAST_LIMITS = (TooManyItems, RecursionError, TooSlow)


class SimplifiedForm(NamedTuple):
    form: Form
    # The root of the form, and those of its subqueries.
    roots: list[Item]


class Compared(NamedTuple):
    is_same: bool
    old: SimplifiedForm
    new: SimplifiedForm


class Comparison:
    def __init__(self, old: TableGuarantees, new: TableGuarantees, edits: Edits) -> None:
        self.sides, self.edits = (old, new), edits
        self._stable: dict[str, bool] = {}
        self._checked: set[str] = set()
        # The models whose list of columns has changed. Through a star, that can change a DISTINCT or a UNION.
        self._reshaped: set[str] = set()
        self._known_columns: set[tuple[str, str]] = set()

    def compare(self, old: TableSource, new: TableSource, names: Sequence[str]) -> Compared:
        """Of the rows, together with some columns. It raises one of `PAST_LIMITS` if that is too much work."""
        first: Compared | None = None
        written_out: set[str] = set()
        forms: list[SimplifiedForm] = []
        for _ in range(_MAX_ROUNDS):
            # Each side has its own proofs, so two forms that are equal without them can come out unequal with them.
            for effort in _EFFORTS:
                if effort == "exists" and all(len(form.roots) == 1 for form in forms):
                    break
                try:
                    with limit_time_and_depth():
                        forms = [self._build(*side, names, written_out, effort) for side in enumerate((old, new))]
                        compared = Compared(sign_form(forms[0].form) == sign_form(forms[1].form), *forms)
                except PAST_LIMITS:
                    if first:
                        return first
                    raise
                if compared.is_same:
                    return compared
                first = first or (compared if effort == "proofs" else None)
            before, after = (Counter(list_stored(form)) for form in forms)
            uneven = {name for name in (before - after) + (after - before) if name.startswith(REF)}
            if not (before - after and after - before) or uneven <= written_out:
                break
            written_out |= uneven
        assert first
        return first

    def settle_models(self, key: TableKey, is_thorough: bool = False) -> None:
        """Find out which of the models behind a table give what they gave. Thoroughly, even unedited ones are tried."""
        new = self.sides[1].revision
        for model in reversed(new.graph.models_behind(key)):
            if not self._stable.get(model.name) and model.name not in self._checked:
                read = (new.find_table(each).model for each in new.graph.tables(model))
                is_edited = self.edits.is_edited(model) or any(each and each.name in self._reshaped for each in read)
                is_calm = all(self._reads_same_table(each) for each in new.graph.tables(model))
                if is_edited or (is_thorough and not is_calm):
                    self._checked.add(model.name)
                    self._stable[model.name] = self._gives_the_same(model)
                else:
                    self._stable[model.name] = is_calm

    def find_gap(self, name: str) -> tuple[Query, str] | None:
        """A model that may have changed, and why that cannot be told."""
        for index in () if self._stable.get(name) else (1, 0):
            revision = self.sides[index].revision
            if (model := revision.graph.find_query((REF, name))) and (gap := revision.plan_model(model).gap):
                return model, gap if index else f"on the base, {gap}"
        return None

    def _reads_same_table(self, key: TableKey) -> bool:
        old, new = (side.revision.find_table(key).model for side in self.sides)
        # A cycle of refs is cut where a model is not settled yet.
        return old is new is None or bool(old and new and old.name == new.name and self._stable.get(new.name, True))

    def _gives_the_same(self, model: Query) -> bool:
        """It may have more columns than it had."""
        was = self.sides[0].revision.graph.find_query((REF, model.name))
        if was is None or self.find_gap(model.name):
            return False
        old, new = self.sides[0].revision.plan_model(was), self.sides[1].revision.plan_model(model)
        if old.schema != new.schema:
            self._reshaped.add(model.name)
        sources = self._write_out(0, was), self._write_out(1, model)
        is_calm = all(map(self._reads_same_table, self.sides[1].revision.graph.tables(model)))
        if (
            is_calm
            and sources[0]._replace(builds=()) == sources[1]._replace(builds=())
            and [b.plan for b in old.builds] == [b.plan for b in new.builds]
        ):
            return True
        if old.schema.is_open != new.schema.is_open or not {*old.schema.names} <= {*new.schema.names}:
            return False
        with suppress(*PAST_LIMITS):
            return self.compare(*sources, [*new.schema.names, "*"] if old.schema.is_open else old.schema.names).is_same
        return False

    def _write_out(self, index: int, model: Query) -> TableSource:
        revision = self.sides[index].revision
        kept = revision.find_retention(model)
        builds, hooks = revision.plan_model(model).builds, revision.list_row_hooks(model)
        return TableSource(model.name, builds, kept.description, kept.unique_key, hooks)

    def _find_types(self, key: TableKey) -> Mapping[str, ColumnType]:
        """Both sides go by the working tree, so that declaring a type changes nothing."""
        new = self.sides[1]
        return {} if key[0] == THIS else new.of_table(key).types

    def _build(
        self, index: int, source: TableSource, names: Sequence[str], written_out: set[str], effort: Effort
    ) -> SimplifiedForm:
        side, use_proofs = self.sides[index], effort != "plain"

        def describe_stored(name: str, key: TableKey) -> TableSource:
            guarantees = side.of_table(key) if use_proofs and key[0] != THIS else None
            return TableSource(name, guarantees=guarantees, find_types=partial(self._find_types, key))

        def find_source(key: TableKey) -> TableSource:
            table = side.revision.find_table(key)
            if table.model is None:
                name = f"{table.contract.name} v{table.contract.major}" if table.is_view and table.contract else ""
                return describe_stored(name or ".".join(table.key), key)
            name = f"{REF}.{table.model.name}"
            is_stored = self._stable.get(table.model.name) and name not in written_out
            has_gap = self.find_gap(table.model.name) or (not is_stored and side.revision.plan_model(table.model).gap)
            return describe_stored(name, key) if is_stored or has_gap else self._write_out(index, table.model)

        semantics = engine_named(side.revision.project.dialect).semantics
        builder = FormBuilder(find_source, side.prove if use_proofs else lambda _: None, self._known_columns, semantics)
        form = builder.build_form(source, names)
        signer = Signer(form.terms, "formula")
        return SimplifiedForm(form, simplify_form(form, lambda term: signer.sign_term(term, None), effort == "exists"))


def list_stored(simplified: SimplifiedForm) -> Iterator[str]:
    return (item.name for root in simplified.roots for item in root.walk() if item.kind == "table")
