"""What is certain about each table of one revision: what its SQL proves, and what the build enforces on top."""

from collections.abc import Iterable, Mapping

from dbt_covenant.analysis.assumptions import Assumption
from dbt_covenant.analysis.declared_types import DeclaredType, DeclaredTypes
from dbt_covenant.analysis.revision import FIELD, Retention, Revision, StoredTable
from dbt_covenant.contract.model import Contract
from dbt_covenant.limits import TOO_DEEP, TOO_SLOW, TooSlow, limit_time_and_depth
from dbt_covenant.markers import THIS, TableKey
from dbt_covenant.project.queries import Query
from dbt_covenant.sql.builds import Build
from dbt_covenant.sql.guarantees import ColumnFacts, ColumnType, Doubt, Guarantees
from dbt_covenant.sql.outcomes import UNKNOWN, Scalar
from dbt_covenant.sql.passes.proofs.builds import combine_builds
from dbt_covenant.sql.passes.proofs.operators import ProvedPlan, prove_plan
from dbt_covenant.sql.passes.proofs.promises import open_columns
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.proofs.summaries import summarise_rows
from dbt_covenant.sql.passes.types import read_column_type

# The type of each column, and the declarations that gave some of them.
_SettledTypes = tuple[dict[str, ColumnType], dict[str, DeclaredType]]


class TableGuarantees:
    def __init__(self, revision: Revision) -> None:
        self.revision, self._declared = revision, DeclaredTypes(revision)
        self.was_too_slow = False
        self._types: dict[tuple[TableKey, bool], _SettledTypes] = {}
        self._tables: dict[TableKey, Guarantees] = {}
        self._models: dict[Query, Guarantees] = {}
        self._proofs: dict[Build, ProvedPlan | str] = {}

    def of_table(self, key: TableKey) -> Guarantees:
        """As a later model finds it, after its tests have passed."""
        table = self.revision.find_table(key)
        if table.key not in self._tables:
            # A placeholder, so that a cycle of refs ends instead of recursing.
            self._tables[table.key] = describe_unknown_table(Doubt("unknown", f"{table.label} depends on itself"))
            derived = self.of_dataset(table.contract) if table.is_view and table.contract else self._derive(table)
            self._tables[table.key] = add_assumptions(
                derived, self.revision.list_assumptions(table), table, self.find_types(table)
            )
        return self._tables[table.key]

    def of_dataset(self, contract: Contract) -> Guarantees:
        """Before any test on the dataset itself, and with the names of the contract's fields."""
        if contract.publish == "in_place":
            return self._derive(self.revision.find_table(self.revision.upstream_key(contract)))
        view = self.revision.plan_view(contract, contract.fields)
        proof = self.prove(view) if view else None
        if proof is None:
            place = contract.at("from")
            return describe_unknown_table(Doubt("unknown", "a field's `from` cannot be read", place.file, place.line))
        found = proof.result
        return found._replace(
            columns={name.removeprefix(FIELD): each for name, each in found.columns.items()},
            types={name.removeprefix(FIELD): each for name, each in found.types.items()},
        )

    def prove(self, build: Build) -> ProvedPlan | None:
        """None if that is past a limit."""
        found = self._prove(build)
        return None if isinstance(found, str) else found

    def _prove(self, build: Build) -> ProvedPlan | str:
        if (found := self._proofs.get(build)) is None:
            try:
                with limit_time_and_depth():
                    found = prove_plan(build.plan, self._find_scanned, build.file, build.locate)
            except (RecursionError, TooSlow) as error:
                found = TOO_SLOW if isinstance(error, TooSlow) else TOO_DEEP
                self.was_too_slow |= found == TOO_SLOW
            self._proofs[build] = found
        return found

    def _find_scanned(self, key: TableKey) -> Guarantees:
        if key[0] == THIS:
            return describe_unknown_table(Doubt("unknown", "it comes from the rows of an earlier build"))
        return self.of_table(key)

    def _derive(self, table: StoredTable) -> Guarantees:
        if table.model is None:
            file, line = self.revision.locate_description(table.node) if table.node else ("", 1)
            return describe_unknown_table(
                Doubt("untested", f"no test gives {table.label} a key", file, line, table.label)
            )
        for model in self.revision.graph.ancestors_first(table.model, self._models.__contains__):
            self._models[model] = describe_unknown_table(
                Doubt("unknown", f"{model.name} depends on itself", model.path)
            )
            self._models[model] = self._prove_model(model)
        return self._models[table.model]

    def _prove_model(self, model: Query) -> Guarantees:
        planned, retention = self.revision.plan_model(model), self.revision.find_retention(model)
        proofs = [self._prove(build) for build in planned.builds]
        gap = planned.gap or next((each for each in proofs if isinstance(each, str)), "")
        self.was_too_slow |= TOO_SLOW in gap
        if any(build.has_stand_ins for build in planned.builds):
            gap = "its SQL depends on what the warehouse holds"
        if gap or not proofs:
            text = f"{model.path} is not analysed, because {gap}"
            return describe_unknown_table(Doubt("unknown", text, model.path, subject=model.name))
        results = [each.result for each in proofs if not isinstance(each, str)]
        built = results[0]
        if len(results) > 1 or retention.description:
            kept_key = retention.key if retention.description else None
            built = combine_builds(results, _explain_retention(model, retention), kept_key)
        if hooks := self.revision.list_row_hooks(model):
            text = f"a {hooks[0].split()[0]} of {model.path} writes to its rows"
            unknown = describe_unknown_table(Doubt("hook", text, model.path, subject=model.name))
            return unknown._replace(types=built.types)
        return built

    def find_types(self, table: StoredTable, judged: Contract | None = None) -> Mapping[str, ColumnType]:
        """The contract that is being `judged` does not count for the table that it is on."""
        return self._settle_types(table, judged)[0]

    def find_declaration(self, table: StoredTable, column: str, judged: Contract) -> DeclaredType | None:
        """What gives a column its type, if its SQL does not."""
        return self._settle_types(table, judged)[1].get(column)

    def _settle_types(self, table: StoredTable, judged: Contract | None) -> _SettledTypes:
        """What the SQL gives comes before what nothing enforces, which may be out of date."""
        if table.contract is judged and not table.is_view:
            table = table._replace(contract=None)
        key = table.key, table.contract is None
        if key not in self._types:
            types, used = dict(self._derive(table).types) if table.model else {}, {}
            for name, declared in self._declared.list_types(table).items():
                found, derived = read_column_type(declared.written, self.revision.project.dialect), types.get(name)
                is_open = not derived or (not derived.name and found and found.family == derived.family)
                if found and (is_open or declared.basis == "enforced"):
                    types[name], used[name] = found, declared
            self._types[key] = types, used
        return self._types[key]


def describe_unknown_table(doubt: Doubt) -> Guarantees:
    return Guarantees(1, {0: doubt}, doubt, facts={0: ColumnFacts()})


def add_assumptions(
    derived: Guarantees, assumptions: Iterable[Assumption], table: StoredTable, types: Mapping[str, ColumnType]
) -> Guarantees:
    stated = [*assumptions]
    names = [*dict.fromkeys((*derived.columns, *(name for each in stated for name in each.columns)))]
    rows, attributes = open_columns(derived, names)
    columns = dict(zip(names, attributes, strict=True))
    for each in stated:
        _assume(rows, each, [columns[name] for name in each.columns], types.get(each.columns[0]))
    for name, attribute in columns.items():
        rows.complete[attribute] = rows.complete.get(attribute, frozenset()) | {(table.key, name)}
    return summarise_rows(rows, columns, derived.unlisted, derived.size + len(names))._replace(types=types)


def _assume(rows: Rows, assumption: Assumption, attributes: list[int], column_type: ColumnType | None) -> None:
    """What the SQL proves by itself stays free of the assumption."""
    assumes, facts = frozenset({assumption.sentence}), rows.facts_of(attributes[0])
    if assumption.kind == "not null":
        rows.remove_nulls(attributes[0], assumes)
    elif assumption.kind in ("unique", "key"):
        rows.add_dependency(attributes, rows.identity, attributes if assumption.kind == "unique" else (), assumes)
    elif assumption.kind == "parent" and assumption.parent:
        rows.facts[attributes[0]] = facts._replace(parent=(*assumption.parent, assumption.sentence))
    elif not facts.results <= (values := frozenset(_as_type(each, column_type) for each in assumption.values)):
        place = facts.origins.get(UNKNOWN) or Doubt("literal", "")
        origins = {
            value: facts.origins.get(value)
            or place._replace(
                kind="literal", text=f"{assumption.columns[0]} may be {value!r} upstream", subject=str(value), remedy=""
            )
            for value in values
        }
        is_open = UNKNOWN in facts.results or {type(e) for e in facts.results} != {type(e) for e in values}
        results = values if is_open else facts.results & values
        rows.facts[attributes[0]] = facts._replace(
            results=results, results_assume=assumes | facts.results_assume, origins=origins
        )


def _as_type(value: Scalar, column_type: ColumnType | None) -> Scalar:
    """dbt puts each accepted value in quotes, and the warehouse reads it as the column's type."""
    if column_type and column_type.family == "text":
        return str(value)
    is_digits = isinstance(value, str) and value.lstrip("-").isdecimal()
    return int(str(value)) if is_digits and column_type and column_type.family == "number" else value


def _explain_retention(model: Query, retention: Retention) -> Doubt:
    if not retention.description:
        return Doubt("rows", f"it is no key in every way that {model.path} is built", model.path)
    if retention.key:
        text = f"{model.path} keeps the rows of earlier runs, and replaces them only by {', '.join(retention.key)}"
        return Doubt("rows", f"{text}, which must be unique and never NULL in each run", model.path)
    return Doubt("rows", f"{model.path} keeps the rows of earlier runs, and no `unique_key` replaces them", model.path)
