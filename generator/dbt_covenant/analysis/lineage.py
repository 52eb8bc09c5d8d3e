"""Analyses each query against the tables that it reads, so that fields and values are followed from model to model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce

from dbt_covenant.analysis.cache import Cache, digest, packed, unpacked
from dbt_covenant.analysis.catalog import Catalog, Target
from dbt_covenant.analysis.datasets import published_table, shaping, upstream_table
from dbt_covenant.consumers.texts import Rendered, Texts, locator
from dbt_covenant.markers import THIS
from dbt_covenant.project.environment import read_input
from dbt_covenant.project.queries import Query, TableKey
from dbt_covenant.project.sql_text import Unrendered
from dbt_covenant.sql.facts import Facts, Gap, Spot
from dbt_covenant.sql.tables import Column, Rest, Table

# A table, and whether it is wanted even if no contract's field gets there.
_Question = tuple[TableKey, bool]


@dataclass
class Output:
    """A table as its readers see it. It is made only if one of them has to be analysed again."""

    digest: str
    has_sources: bool
    make: Callable[[], Table]

    @classmethod
    def of(cls, table: Table) -> "Output":
        return cls(digest(table), bool(table.sources or any(rest.dataset for rest in table.rest)), lambda: table)

    @cached_property
    def table(self) -> Table:
        return self.make()


@dataclass
class AnalysedQuery:
    """What one query reads. `facts.gaps` says why that is not all."""

    query: Query
    facts: Facts = field(default_factory=Facts)
    output: Output | None = None
    failure: Unrendered | None = None
    # Whether it cannot be analysed because it is not meant to run with these vars.
    is_disabled: bool = False


class Lineage:
    def __init__(self, catalog: Catalog, texts: Texts, cache: Cache) -> None:
        self.catalog, self.texts, self.cache = catalog, texts, cache
        self.graph = catalog.graph
        self._reaches: dict[Query, bool] = {}
        self._readings: dict[Query, AnalysedQuery] = {}
        self._outputs: dict[Target, Output | None] = {}

    def reaches(self, query: Query) -> bool:
        """Whether a contract's fields may get to a query."""
        for each in self.graph.ancestors_first(query, self._reaches.__contains__):
            self._reaches[each] = False
            self._reaches[each] = each.kind == "file" or bool(each.fault) or self._may_read_fields(each)
        return self._reaches[query]

    def reading(self, query: Query) -> AnalysedQuery:
        if query not in self._readings:
            # A placeholder, so that a cycle of refs ends instead of recursing.
            self._readings[query] = AnalysedQuery(query)
            self._readings[query] = self._cached(query) or self._analysed(query)
            self.graph.add_reads(query, self._readings[query].facts.tables)
        return self._readings[query]

    def _may_read_fields(self, query: Query) -> bool:
        tables, is_dynamic, listed = self.graph.mentions(query)
        return (
            is_dynamic or any(map(self._brings_fields, tables)) or any(self.catalog.target(k).dataset for k in listed)
        )

    def _brings_fields(self, key: TableKey) -> bool:
        dataset, model, _ = self.catalog.target(key)
        if dataset or not model or not self._reaches.get(model):
            return bool(dataset)
        output = self.reading(model).output
        return output is None or output.has_sources

    def _output(self, key: TableKey, is_thorough: bool) -> Output | None:
        target = self.catalog.target(key)
        if target.dataset or (target.seed and not target.model):
            if target not in self._outputs:
                self._outputs[target] = None
                self._outputs[target] = self._described(target)
            return self._outputs[target]
        if target.model is None or not (is_thorough or self.reaches(target.model)):
            return None
        for each in self.graph.ancestors_first(target.model, self._readings.__contains__) if is_thorough else ():
            self.reading(each)
        return self.reading(target.model).output

    def _described(self, target: Target) -> Output:
        if target.dataset is None:
            names = self.graph.nodes.read_header(target.seed) if target.seed else []
            # With another delimiter the header is one name.
            rest = (Rest(),) if len(names) < 2 else ()
            return Output.of(Table(tuple(Column(name.strip().lower()) for name in names), rest))
        output = self.reading(target.model).output if target.model and self.reaches(target.model) else None
        shape = upstream_table if target.dataset.upstream else published_table
        contract = self.catalog.contract(target.dataset)
        inputs = f"{target.dataset} {shaping(contract)} {output and output.digest}"
        return Output(digest(inputs), True, lambda: shape(contract, output.table if output else Table()))

    def _cached(self, query: Query) -> AnalysedQuery | None:
        for macros, inputs, answers, facts, output in self.cache.get(*self._cache_key(query)):
            if (
                macros in (None, macros and self.texts.macros.digest)
                and all(read_input(name) == value for name, value in inputs.items())
                and all(self._digest(question) == answer for question, answer in answers.items())
            ):
                return AnalysedQuery(
                    query, facts, output and Output(output[0], output[1], partial(unpacked, output[2]))
                )
        return None

    def _cache_key(self, query: Query) -> tuple[str, str]:
        content = f"{self.catalog.project.name} {query.kind} {query.dialect} {query.fault}\n{query.source}"
        return f"{query.path} {query.name}", content

    def _digest(self, question: _Question) -> tuple[str | None, bool]:
        output = self._output(*question)
        return output.digest if output else None, bool(self.catalog.target(question[0]).model)

    def _analysed(self, query: Query) -> AnalysedQuery:
        answers: dict[_Question, tuple[str | None, bool]] = {}

        def table(key: TableKey, is_thorough: bool) -> Table | None:
            answers[key, is_thorough] = self._digest((key, is_thorough))
            output = self._output(key, is_thorough)
            return output.table if output else None

        rendered = self.texts.rendered(query, lambda *key: _names(table(key, True)))
        if failure := rendered.failure:
            facts = Facts(gaps=(Gap(failure.reason, Spot(failure.line)),))
            return AnalysedQuery(query, facts, None, failure, rendered.is_disabled)
        facts, result = _analyse(query, rendered, lambda key: table(key, False))
        # Models that no contract reaches are analysed only to tell which table a name belongs to.
        is_unclear = any(read.how == "maybe" for read in facts.reads.values()) or (result and result.is_open)
        if is_unclear and (None, True) in answers.values():
            facts, result = _analyse(query, rendered, lambda key: table(key, True))
        output = Output.of(result) if result is not None else None
        if not facts.gaps and query not in self.texts.compiled:
            macros = self.texts.macros.digest if rendered.uses_macros else None
            stored = output and (output.digest, output.has_sources, packed(result))
            self.cache.put(*self._cache_key(query), (macros, dict(rendered.inputs), answers, facts, stored))
        return AnalysedQuery(query, facts, output, is_disabled=rendered.is_disabled and bool(facts.gaps))


def _names(table: Table | None) -> Sequence[str] | None:
    return None if table is None or table.is_open else [column.name for column in table.columns]


def _analyse(query: Query, rendered: Rendered, table: Callable[[TableKey], Table | None]) -> tuple[Facts, Table | None]:
    from dbt_covenant.sql.analyse import analyse

    results: list[tuple[Facts, Table | None]] = []

    def resolve(schema: str, name: str) -> Table | None:
        if schema != THIS:
            return table((schema, name))
        # An incremental model finds the columns that its full build made.
        built = results[0][1] if results else None
        return Table(tuple(Column(column.name) for column in built.columns) if built else (), (Rest(expected=True),))

    for text in rendered.texts:
        facts, result = analyse(text.sql, query.dialect, resolve, locator(text))
        if not (text.is_guess and facts.gaps):
            results.append((facts, result))
    facts, result = reduce(Facts.merged, (facts for facts, _ in results)), results[0][1]
    if result is not None and query.kind == "snapshot":
        result = result._replace(rest=(*result.rest, Rest(expected=True)))
    return facts, None if query.kind in ("file", "analysis") else result
