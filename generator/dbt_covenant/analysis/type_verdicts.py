"""Whether the column behind a field has a type that the generated type guard lets through."""

from typing import NamedTuple

from dbt_covenant.analysis.declared_types import DeclaredType
from dbt_covenant.analysis.guarantees import TableGuarantees
from dbt_covenant.analysis.missing_columns import MissingColumns
from dbt_covenant.analysis.revision import StoredTable
from dbt_covenant.analysis.verdicts import Proof, ProofOutcome
from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.contract.types import DataType
from dbt_covenant.engines.engine import Engine, Unsupported
from dbt_covenant.engines.records import ENGINES
from dbt_covenant.engines.type_fit import read_type, type_fits
from dbt_covenant.findings import Place
from dbt_covenant.markers import TableKey
from dbt_covenant.sql.guarantees import ColumnType

# The kinds of type whose meaning is certain, and the family of each.
_FAMILIES = {
    **dict.fromkeys(("exact", "float"), "number"),
    **dict.fromkeys(("date", "time", "timestamp", "timestamptz"), "time"),
    **dict.fromkeys(("array", "map", "struct"), "container"),
    **{"string": "text", "boolean": "boolean", "binary": "binary", "json": "json"},
}
_FAMILY_WORDS = {"number": "a number", "text": "text", "boolean": "boolean"}
# sqlglot's spellings of what Snowflake reports.
_REPORTED = {"timestampntz": "timestamp_ntz", "timestampltz": "timestamp_ltz", "timestamptz": "timestamp_tz"}


class TypeOrigin(NamedTuple):
    # Where the type is given, or where it is lost.
    place: Place
    # The declarations that it rests on, by the name of their table and column.
    declared: dict[str, DeclaredType]
    # The stored column that has no known type, if that is why there is none.
    untyped: str = ""
    is_computed: bool = False
    # Why a model on the way has no plan.
    unanalysed: str = ""


class TypeVerdicts:
    def __init__(self, guarantees: TableGuarantees, columns: MissingColumns) -> None:
        self.guarantees, self.columns, self.revision = guarantees, columns, guarantees.revision

    def judge_field(self, contract: Contract, field: Field) -> Proof:
        own, dialect = contract.field_at(field.name, "type"), self.revision.project.dialect
        proof = Proof(field.name, "type", "unproved", own.file, own.line)
        if dialect not in ENGINES:
            return proof._replace(reason=f"types are not compared on {dialect}")
        if (column := upstream_column(field)) is None:
            return proof._replace(verdict="proved", reason="the view casts the field's `from` to its type")
        engine, key = ENGINES[dialect], self.revision.upstream_key(contract)
        try:
            promised = engine.type(field.type)
        except Unsupported as error:
            return proof._replace(reason=str(error))

        found = self.guarantees.find_types(self.revision.find_table(key), contract).get(column.lower())
        origin = self._trace_type(key, column.lower(), contract, own)
        verdict = _compare_types(found, promised, engine, origin) if found else "unproved"
        assumes = tuple(f"{name} is {each.written} ({each.source})" for name, each in sorted(origin.declared.items()))
        if verdict == "proved":
            return proof._replace(verdict="proved", assumes=assumes)
        place = origin.place
        proof, where = proof._replace(file=place.file, line=place.line), f"{place.file}:{place.line}"
        if origin.untyped and not found:
            remedy = f"a `data_type` on {origin.untyped}, or run `dbt docs generate`"
            return proof._replace(reason=f"nothing gives the type of {origin.untyped}", remedy=remedy)
        if origin.unanalysed and not found:
            return proof._replace(reason=origin.unanalysed)
        if not found:
            return proof._replace(reason=f"the SQL at {where} does not show its type", remedy=f"a cast to {promised}")
        seen = found.name or _FAMILY_WORDS.get(found.family, "of another type")
        source = f"at {where}, given that {' and '.join(assumes)}" if assumes else f"at {where}"
        if len(origin.declared) == 1 and not origin.is_computed:
            name, declared = next(iter(origin.declared.items()))
            source = f"by the {declared.source} for {name}"
        if verdict == "refuted" and self.revision.project.known_dialect and self.columns.is_certain(key):
            reason = f"`{column}` is {seen} {source}, which does not fit {promised}"
            return proof._replace(verdict="refuted", reason=reason, assumes=assumes)
        reason = f"it is {seen} {source}, which may not fit {promised}"
        return proof._replace(reason=reason, remedy=f"a cast to {promised}")

    def locate_expression(self, contract: Contract, field: Field) -> Place | None:
        """The last place at which a field is computed. None if it only passes on a stored column."""
        own = contract.field_at(field.name, "from")
        if (column := upstream_column(field)) is None:
            return own
        origin = self._trace_type(self.revision.upstream_key(contract), column.lower(), None, own)
        return origin.place if origin.is_computed else None

    def _trace_type(self, key: TableKey, column: str, judged: Contract | None, start: Place) -> TypeOrigin:
        """Follows a column upstream to the first expression that is more than its name, and on to the declarations.

        Without a contract whose types are `judged`, no declaration ends the search.
        """
        origin, is_placed = TypeOrigin(start, {}), False
        waiting, seen = [(key, column)], {(key, column)}
        while waiting:
            key, column = waiting.pop()
            table = self.revision.find_table(key)
            declared = self.guarantees.find_declaration(table, column, judged) if judged else None
            if declared or not table.model:
                if declared:
                    origin.declared[f"{table.label}.{column}"] = declared
                elif not is_placed:
                    origin = origin._replace(untyped=f"{table.label}.{column}")
                origin = origin if is_placed else origin._replace(place=self._locate_table(table, column, origin.place))
                continue
            planned = self.revision.plan_model(table.model)
            if planned.gap and not is_placed:
                origin = origin._replace(unanalysed=f"{table.model.path} is not analysed, because {planned.gap}")
            origin = origin if is_placed else origin._replace(place=Place(table.model.path))
            for build in planned.builds:
                if proved := self.guarantees.prove(build):
                    at, inputs = proved.types.trace_column(build.result.heading, column)
                    if at is not None and not is_placed:
                        origin, is_placed = origin._replace(place=Place(build.file, *build.locate(at)[:2])), True
                    waiting += (each for each in inputs if each not in seen)
                    seen.update(inputs)
        return origin._replace(is_computed=is_placed)

    def _locate_table(self, table: StoredTable, column: str, otherwise: Place) -> Place:
        if table.is_view and table.contract:
            return table.contract.field_at(column, "type")
        return Place(*self.revision.locate_description(table.node)) if table.node else otherwise


def _compare_types(found: ColumnType, promised: str, engine: Engine, origin: TypeOrigin) -> ProofOutcome:
    wanted = _FAMILIES.get(read_type(promised, engine.name).kind)
    if not found.name:
        if found.family == wanted != "number":
            return "proved"
        # What looks like text may be JSON or bytes, which share its functions.
        is_other = wanted in ("number", "text", "boolean", "time") and found.family in _FAMILY_WORDS
        return "refuted" if is_other and found.family != wanted else "unproved"
    name = _REPORTED.get(found.name, found.name)
    if name in ("int", "bigint"):
        name = engine.type(DataType(name))
    if type_fits(name, promised, engine):
        return "proved"
    family = _FAMILIES.get(read_type(name, engine.name).kind)
    if family is None or wanted is None or family == wanted == "container":
        return "unproved"
    # Nothing holds YAML to the warehouse, and people write `int` or `timestamp` there for a whole family of types.
    is_rough = any(each.basis == "described" for each in origin.declared.values())
    # Where all integer types are one, a literal or a count is still reported with fewer digits.
    is_rough |= found.is_integer and "int" in engine.type_meanings
    return "unproved" if is_rough and family == wanted else "refuted"
