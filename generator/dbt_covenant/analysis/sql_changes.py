"""What a change to the producer's SQL does to one dataset: to its rows, its fields and its promises."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from dbt_covenant.analysis.comparison import PAST_LIMITS, Compared, Comparison, SimplifiedForm, list_stored
from dbt_covenant.analysis.derivation import ChangedField, ChangedRows, PromiseAtRisk, UntracedModel
from dbt_covenant.analysis.field_formulas import FieldFormulas
from dbt_covenant.analysis.promises import RowPromise, judge_promise, list_promises
from dbt_covenant.analysis.revision import FIELD
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.findings import Place
from dbt_covenant.markers import REF
from dbt_covenant.sql.guarantees import Doubt, Guarantees
from dbt_covenant.sql.passes.canonical.build import TableSource
from dbt_covenant.sql.passes.canonical.differences import ClauseChange, find_clause_changes, find_definition_changes
from dbt_covenant.sql.passes.canonical.duplicates import counts_duplicates
from dbt_covenant.sql.passes.canonical.form import Item
from dbt_covenant.sql.passes.canonical.signatures import Signer
from dbt_covenant.sql.passes.formulas import Formula, narrow_difference

_READABLE = 100
# What a change can bring that is known to break promises.
_HAZARDS = ("fan-out", "outer join", "null", "literal")


class _Feeding(NamedTuple):
    """Signatures of how a field is computed, and of the rows that go into it."""

    formula: str
    groups: frozenset[str]
    lookups: frozenset[str]


class DatasetChange:
    """Both contracts have a `from`. Nothing is worked out before it is asked for."""

    def __init__(
        self, old: Contract, new: Contract, comparison: Comparison, formulas: tuple[FieldFormulas, FieldFormulas]
    ) -> None:
        self.old, self.new, self.comparison, self.formulas = old, new, comparison, formulas
        self.key = comparison.sides[1].revision.upstream_key(new)
        self._compared: dict[tuple[str, ...], Compared | None] = {}
        self._edited = {new.at().file, *(model.path for model in comparison.edits.find_behind(self.key))}
        comparison.settle_models(self.key)

    @cached_property
    def rows(self) -> ChangedRows | None:
        compared = self._compare([])
        if compared is None or compared.is_same:
            return None
        change = find_clause_changes(
            compared.old.form, compared.new.form, [compared.old.form.root], [compared.new.form.root]
        )
        return ChangedRows(*self._show(change))

    def find_untraced(self, names: Sequence[str]) -> list[UntracedModel]:
        """What keeps the rows, or some fields, from being compared."""
        compared = self._compare(names)
        if compared is None:
            return [
                UntracedModel(
                    self.new.at().file, "the SQL behind it is too large to compare, or a `from` cannot be read"
                )
            ]
        stored = dict.fromkeys((*list_stored(compared.new), *list_stored(compared.old)))
        gaps = (self.comparison.find_gap(name.removeprefix(f"{REF}.")) for name in stored if name.startswith(REF))
        untraced = [UntracedModel(gap[0].path, gap[1]) for gap in gaps if gap]
        if untraced or ".".join(self.key) in stored:
            return untraced
        by_file: dict[str, list[str]] = {}
        for name in names:
            for file in self._find_dead_ends(name):
                by_file.setdefault(file, []).append(f"`{name}`")
        return [
            UntracedModel(file, f"only a run tells the names of its columns, which hides {', '.join(hidden)}")
            for file, hidden in by_file.items()
        ]

    def find_changed_fields(self, names: Sequence[str]) -> Iterator[ChangedField]:
        together = self._compare(names)
        if not names or together is None or together.is_same:
            return
        suspects = [name for name in names if len({_sign_field(side, name) for side in together[1:]}) > 1]
        leaders = _choose_leaders(together, suspects)
        changed = [name for name in suspects if self._has_changed(leaders[name], together)]
        if self.rows is None and not changed:
            leaders = {}
            changed = [name for name in names if not self._is_same([name])]
            # With a table that is joined to itself, fields can stop belonging to one row and yet each look the same.
            changed = changed or [next(names[n] for n in range(len(names)) if not self._is_same(names[: n + 1]))]
        explain = cache(self._explain_field)
        for name in changed:
            if (field := self.new.field(name)) and not self._find_dead_ends(name):
                shared = explain(leaders.get(name, name))
                yield shared._replace(field=field) if shared.is_fed_otherwise else explain(name)

    def find_risks(self) -> Iterator[PromiseAtRisk]:
        promised = {(each.rule, frozenset(each.names)) for each in list_promises(self.old)}
        promises = [each for each in list_promises(self.new) if (each.rule, frozenset(each.names)) in promised]
        for promise in promises:
            after = judge_promise(promise, self._datasets[1])
            if not after.doubts:
                continue
            before = judge_promise(promise, self._datasets[0])
            lost = sorted(before.assumes & self._lost_assumptions)
            doubts = _find_new_hazards(before.doubts, after.doubts) if before.doubts else after.doubts
            if doubts and (lost or not self._is_same([field.name for field in promise.fields])):
                yield self._describe_risk(promise, doubts, not before.doubts, lost)

    @cached_property
    def _datasets(self) -> tuple[Guarantees, Guarantees]:
        old, new = self.comparison.sides
        return old.of_dataset(self.old), new.of_dataset(self.new)

    @cached_property
    def _lost_assumptions(self) -> set[str]:
        """Those that the base makes of the tables behind the dataset, and the working tree does not make alike."""
        old, new = (side.revision for side in self.comparison.sides)
        key = old.upstream_key(self.old)
        keys = {key}.union(*(old.graph.tables(model) for model in old.graph.models_behind(key)))
        before, after = (
            {each for key in keys for each in side.list_assumptions(side.find_table(key))} for side in (old, new)
        )
        return {each.sentence for each in before - after}

    def _describe_risk(
        self, promise: RowPromise, doubts: Sequence[Doubt], was_proved: bool, lost: list[str]
    ) -> PromiseAtRisk:
        doubt = min(doubts, key=lambda each: (each.file not in self._edited, each.kind not in _HAZARDS))
        place = Place(doubt.file, doubt.line) if doubt.file else self.new.field_at(promise.fields[0].name)
        return PromiseAtRisk(promise.rule, promise.fields, doubt, place, was_proved, lost)

    def _is_same(self, names: Sequence[str]) -> bool:
        compared = self._compare(names)
        return compared is not None and compared.is_same

    def _compare(self, names: Sequence[str]) -> Compared | None:
        key = tuple(name.lower() for name in names)
        if key not in self._compared:
            self._compared[key] = None
            fields = [self.new.field(name) for name in names]
            pairs = [(self.old.field(now.name) or now, now) for now in fields if now]
            # A new type or default is a change to the contract, and is judged as such.
            before = [was.model_copy(update={"type": now.type, "default": now.default}) for was, now in pairs]
            old, new = (side.revision for side in self.comparison.sides)
            views = old.plan_view(self.old, before, True), new.plan_view(self.new, [now for _, now in pairs], True)
            for is_thorough in (False, True) if views[0] and views[1] else ():
                self.comparison.settle_models(self.key, is_thorough)
                with suppress(*PAST_LIMITS):
                    was, now = (TableSource("", [view]) for view in views if view)
                    self._compared[key] = self.comparison.compare(was, now, [FIELD + name for name in key])
                    break
        return self._compared[key]

    def _has_changed(self, name: str, together: Compared) -> bool:
        if self._is_recomputed(name, together):
            return True
        return not self._is_same([name]) if self.rows is None else self._is_fed_otherwise(name)

    def _is_recomputed(self, name: str, together: Compared) -> bool:
        """Whether a field's formula has plainly changed, which spares it a comparison of its own."""
        old, new = (Counter(list_stored(side)) for side in together[1:])
        # Two models that each only one side reads may turn out to hold the same SQL.
        if old - new and new - old and self.rows is None:
            return False
        forms, key = (together.old.form, together.new.form), FIELD + name.lower()
        # Only `feeding` knows the columns that a join makes equal, and only `formula` leaves out the rows.
        for detail in ("formula", "feeding"):
            if len({Signer(form.terms, detail).sign_term(form.columns[key], form.root) for form in forms}) == 1:
                return False
        before, after = self._find_formulas(name)
        return bool(before and after and not before.is_same_as(after))

    def _is_fed_otherwise(self, name: str) -> bool:
        """Where the rows have changed, whether a field has changed in more than that."""
        compared = self._compare([name])
        if compared is None:
            return False
        old, new = (_sign_field(side, name) for side in compared[1:])
        before, after = self._find_formulas(name)
        is_recomputed = old.formula != new.formula and not (before and after and before.is_same_as(after))
        return (
            is_recomputed
            or old.groups != new.groups
            or bool(old.lookups and new.lookups and old.lookups != new.lookups)
        )

    def _find_formulas(self, name: str) -> list[Formula | None]:
        pairs = zip(self.formulas, (self.old, self.new), strict=True)
        return [
            formulas.find(contract, field) if (field := contract.field(name)) else None for formulas, contract in pairs
        ]

    def _find_dead_ends(self, name: str) -> list[str]:
        return sorted({file for formula in self._find_formulas(name) if formula for file in formula.dead_ends})

    def _explain_field(self, name: str) -> ChangedField:
        field, (before, after) = self.new.field(name), self._find_formulas(name)
        assert field
        if before and after and not before.is_same_as(after):
            return self._explain_formula(field, before, after)
        change = ClauseChange([], [], [])
        if compared := self._compare([name]):
            forms, key = (compared.old.form, compared.new.form), FIELD + name.lower()
            change = find_clause_changes(*forms, *(_find_feeding_items(side, name) for side in compared[1:]))
            if change.gone or change.come:
                return ChangedField(field, *self._show(change), is_fed_otherwise=True)
            change = find_definition_changes(*forms, *([form.columns[key]] for form in forms))
            if change.gone or change.come:
                return ChangedField(field, *self._show(change))
            # A lookup that is written as before finds other rows if what it is joined to has changed.
            change = find_clause_changes(*forms, *([form.root] for form in forms))
        return ChangedField(field, *self._show(change), is_fed_otherwise=True)

    def _explain_formula(self, field: Field, before: Formula, after: Formula) -> ChangedField:
        dialect = self.comparison.sides[1].revision.project.dialect
        old, new = (each.without_tables().print(dialect) for each in (before, after))
        is_short = max(len(old), len(new)) <= _READABLE
        if old == new:
            old, new = before.print(dialect), after.print(dialect)
            if before.tables != after.tables and old != new:
                return self._explain_tables(field, before, after)
        elif not is_short:
            with suppress(RecursionError):
                old, new = (
                    each.print(dialect) for each in narrow_difference(*(f.without_tables() for f in (before, after)))
                )
        gone, come = (
            [step for step in one.steps if step.text not in {each.text for each in other.steps}]
            for one, other in ((before, after), (after, before))
        )
        # A whole formula may fill a screen, even if only one step of it changed.
        if max(len(old), len(new)) > _READABLE and min(len(gone), len(come)) == 1:
            old, new = gone[0].text, come[0].text
        elif is_short and (before.has_namesakes() or after.has_namesakes()):
            old, new = before.print(dialect), after.print(dialect)
        come.sort(key=lambda step: step.computes)
        edited = (each for each in (*reversed(come), *after.steps[1:]) if each.file in self._edited)
        step = next(edited, (come or after.steps)[-1])
        return ChangedField(field, (old,), (new,), Place(step.file, step.spot.line, step.spot.column))

    def _explain_tables(self, field: Field, before: Formula, after: Formula) -> ChangedField:
        """Alike for all the fields that now come from other tables, which makes them one finding."""
        gone, come = (sorted(one.tables - other.tables - {""}) for one, other in ((before, after), (after, before)))
        edited = (step.file for step in reversed(after.steps) if step.file in self._edited)
        file = next(edited, min(self._edited - {self.new.at().file}, default=self.new.at().file))
        was, now = (tuple(f"FROM {table}" for table in side) for side in (gone, come))
        return ChangedField(field, was, now, Place(file), is_fed_otherwise=True)

    def _show(self, change: ClauseChange) -> tuple[tuple[str, ...], tuple[str, ...], Place]:
        """What has gone, what has come, and the place of that in a file that was edited."""
        gone, come = ([c for c in side if c.file in self._edited] or side for side in (change.gone, change.come))
        shown = next((each for each in come if each.file in self._edited), None)
        if shown is None and gone:
            # A clause that is gone has no line any more, so the nearest one before it stands in.
            kept = [each for each in change.kept if each.file == gone[0].file and each.spot <= gone[0].spot]
            shown = max(kept, key=lambda each: each.spot, default=None)
        files = sorted(self._edited - {self.new.at().file}, key=lambda file: all(file != each.file for each in gone))
        place = Place(shown.file, *shown.spot[:2]) if shown else Place(files[0]) if files else self.new.at("from")
        was, now = (tuple(dict.fromkeys(each.text for each in side)) for side in (gone, come))
        return was, now, place


def _choose_leaders(together: Compared, names: Sequence[str]) -> dict[str, str]:
    """Fields that keep their formulas and come through the same rows change alike, so one is compared for all."""
    firsts: dict[object, str] = {}
    leaders = {}
    for name in names:
        is_kept = len({_sign_formula(side, name) for side in together[1:]}) == 1
        path = tuple(frozenset(_find_feeding_items(side, name)) for side in together[1:])
        leaves = together.new.form.terms.leaves_in(together.new.form.columns[FIELD + name.lower()])
        counted = frozenset(leaf.owner for leaf in leaves if leaf.kind == "over" and counts_duplicates(leaf))
        leaders[name] = firsts.setdefault((path, counted), name) if is_kept else name
    return leaders


def _sign_formula(side: SimplifiedForm, name: str) -> str:
    return Signer(side.form.terms, "formula").sign_term(side.form.columns[FIELD + name.lower()], None)


def _find_feeding_items(side: SimplifiedForm, name: str) -> list[Item]:
    """The groups, windows, subqueries and outer joins that a field's value comes through."""
    form = side.form
    leaves = form.terms.leaves_in(form.columns[FIELD + name.lower()])
    items = [leaf.owner for leaf in leaves if leaf.kind in ("over", "query")]
    return [
        *dict.fromkeys(
            (*items, *(e for leaf in leaves for e in leaf.owner.chain() if e.kind == "optional" and not e.is_dissolved))
        )
    ]


def _sign_field(side: SimplifiedForm, name: str) -> _Feeding:
    terms, items = side.form.terms, _find_feeding_items(side, name)
    sign = Signer(terms, "feeding").sign_item
    return _Feeding(
        _sign_formula(side, name),
        frozenset(sign(item) for item in items if item.kind != "optional"),
        frozenset(sign(item) for item in items if item.kind == "optional"),
    )


def _find_new_hazards(before: Sequence[Doubt], after: Sequence[Doubt]) -> list[Doubt]:
    """A join that only has another name is no new one, so all but literals are also counted by kind."""
    had, has = (Counter(doubt.kind for doubt in doubts) for doubts in (before, after))
    known = {(doubt.kind, doubt.subject) for doubt in before}
    return [
        doubt
        for doubt in after
        if doubt.kind in _HAZARDS
        and (doubt.kind, doubt.subject) not in known
        and (doubt.kind == "literal" or has[doubt.kind] > had[doubt.kind])
    ]
