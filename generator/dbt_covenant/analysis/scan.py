"""All the SQL that can reach a contract, analysed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dbt_covenant.analysis.cache import Cache
from dbt_covenant.analysis.catalog import Catalog, OtherNames
from dbt_covenant.analysis.flows import Flows
from dbt_covenant.analysis.lineage import AnalysedQuery, Lineage
from dbt_covenant.consumers.texts import Texts
from dbt_covenant.contract.model import Consumer, Contract
from dbt_covenant.findings import Place
from dbt_covenant.project.graph import Graph
from dbt_covenant.project.patterns import FilePatterns
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query
from dbt_covenant.sql.facts import Facts, Gap, Spot
from dbt_covenant.sql.tables import Origin


@dataclass
class Scan:
    catalog: Catalog
    lineage: Lineage
    # One for each query that can reach a contract, or that a consumer claims.
    analysed_queries: list[AnalysedQuery]
    _teams: dict[str, set[Query]] = field(default_factory=dict)

    @property
    def graph(self) -> Graph:
        return self.catalog.graph

    @property
    def patterns(self) -> FilePatterns:
        return self.catalog.project.patterns

    def entries(self, path: str) -> list[tuple[Contract, Consumer]]:
        """The `consumers` entries that name a file."""
        return self._find_entries(path, self.catalog.contracts.values()) if self.is_claimed(path) else []

    def is_claimed(self, path: str) -> bool:
        return path in self._claimed_paths

    def consumers(self, path: str, contract: Contract) -> list[Consumer]:
        """A consumer that moves to another major is still known by its entry in the one that it leaves."""
        entries = self._find_entries(path, self.catalog.majors.get(contract.name, ()))
        own = [consumer for each, consumer in entries if each.major == contract.major]
        return own or [*{consumer.name: consumer for _, consumer in entries}.values()]

    def is_producer(self, query: Query, contract: Contract) -> bool:
        """Whether it is in `producer_sql`, or leads to a dataset of the same team."""
        return self.patterns.names(contract.producer_sql, query.path) or query in self._producers(contract.owner.team)

    def reads(self) -> Iterator[tuple[AnalysedQuery, Origin, Spot]]:
        """The direct reads of promised fields in published datasets. `Origin.field` is in lower case."""
        for analysed in self.analysed_queries:
            for origin, read in analysed.facts.reads.items():
                if not origin.dataset.upstream and read.how != "maybe" and origin in self._fields:
                    yield analysed, origin, read.spot

    @cached_property
    def direct_readers(self) -> dict[str, list[Query]]:
        """By a contract's name, the queries that name any of its majors."""
        found: dict[str, list[Query]] = {}
        for analysed in self.analysed_queries:
            for dataset in analysed.facts.scans:
                found.setdefault(dataset.contract, []).append(analysed.query)
        return found

    @cached_property
    def _fields(self) -> set[Origin]:
        contracts = self.catalog.contracts
        return {
            Origin(dataset, field.name.lower())
            for dataset in contracts
            for field in contracts[dataset].published_fields
        }

    @cached_property
    def _claimed_paths(self) -> set[str]:
        consumers = (consumer for contract in self.catalog.contracts.values() for consumer in contract.consumers)
        return set(self.patterns.glob({pattern for consumer in consumers for pattern in consumer.sql}))

    def _find_entries(self, path: str, contracts: Iterable[Contract]) -> list[tuple[Contract, Consumer]]:
        entries = ((contract, consumer) for contract in contracts for consumer in contract.consumers)
        return [(contract, consumer) for contract, consumer in entries if self.patterns.names(consumer.sql, path)]

    def _producers(self, team: str) -> set[Query]:
        if team not in self._teams:
            contracts = [contract for contract in self.catalog.contracts.values() if contract.owner.team == team]
            self._teams[team] = set(self.graph.ancestors(filter(None, map(self.catalog.producer, contracts))))
        return self._teams[team]


class Scanner:
    """Scans one project, against as many sets of contracts as are asked for."""

    def __init__(self, project: Project, use_dbt: bool = True, use_cache: bool = True) -> None:
        self.project, self.use_dbt = project, use_dbt
        self.cache = Cache(project.root if use_cache else None)
        self._faults: dict[Query, str] = {}
        self._texts = Texts(project.graph)

    def scan(self, contracts: Sequence[Contract], other_names: OtherNames | None = None) -> Scan:
        catalog, texts = Catalog(self.project, contracts, other_names), self._texts
        scan = self._scan(catalog, texts)
        if self._ask_dbt(scan, texts):
            scan = self._scan(catalog, texts)
        for analysed in scan.analysed_queries:
            if analysed.failure and (fault := self._faults.get(analysed.query)):
                gap = Gap(f"{analysed.failure.reason}, and {fault}", Spot(analysed.failure.line))
                analysed.facts = analysed.facts._replace(gaps=(gap,))
        if catalog.contracts:
            flows = Flows(scan.lineage)
            for analysed in scan.analysed_queries:
                flows.add_faults(analysed)
            scan.analysed_queries += self._list_unreadable_files(scan)
        self.cache.save()
        return scan

    def _list_unreadable_files(self, scan: Scan) -> Iterator[AnalysedQuery]:
        """Macros, seeds and YAML that cannot be read leave the SQL that depends on them partly unknown."""
        reported = {analysed.query.path for analysed in scan.analysed_queries}
        for path, error in sorted(self.project.unreadable.items()):
            if path not in reported:
                query = Query(path, "file", "", self.project.dialect, "", error.reason)
                yield AnalysedQuery(query, Facts(gaps=(Gap(error.reason, Spot(error.line)),)))

    def _scan(self, catalog: Catalog, texts: Texts) -> Scan:
        lineage = Lineage(catalog, texts, self.cache)
        scan = Scan(catalog, lineage, [])
        for query in catalog.all if catalog.contracts else ():
            if (lineage.reaches(query) or scan.is_claimed(query.path)) and not lineage.analyse(query).is_disabled:
                scan.analysed_queries.append(lineage.analyse(query))
        return scan

    def _ask_dbt(self, scan: Scan, texts: Texts) -> bool:
        """Get from dbt what we could not render. Tells whether that gave anything."""
        failed = {
            each.query: each.failure for each in scan.analysed_queries if each.failure and each.query.kind != "file"
        }
        waiting = [query for query, failure in failed.items() if not failure.is_final and query not in self._faults]
        if not waiting:
            return False

        from dbt_covenant.project.compiled import compile_sql, current_sql

        found = current_sql(self.project, waiting)
        waiting = [query for query in waiting if query not in found]
        # dbt renders every model to parse the project, so one that reaches a limit here would make it hang.
        endless = next(
            (query for query, failure in failed.items() if failure.is_final and "Jinja" in failure.reason), None
        )
        if not self.use_dbt or endless:
            why = f"dbt would be held up by {endless.path}" if endless else "dbt was not to be started"
            self._faults |= dict.fromkeys(waiting, why)
        elif waiting:
            compiled, faults = compile_sql(self.project, waiting)
            found |= compiled
            self._faults |= faults
        texts.compiled |= found
        return bool(found)


def scan(project: Project, contracts: Sequence[Contract]) -> Scan:
    """Check the project's SQL against some contracts, which need not be on disk. `Scan.reads` gives who reads what."""
    return Scanner(project).scan(contracts)


def place_of(query: Query, spot: Spot) -> Place:
    return Place(query.path, spot.line, spot.column)
