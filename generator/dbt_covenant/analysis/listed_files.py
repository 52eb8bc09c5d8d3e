"""Which files the patterns in a contract match. Rules ask here, since they do not look at the disk themselves."""

from dbt_covenant.analysis.lineage import AnalysedQuery
from dbt_covenant.analysis.scan import Scan
from dbt_covenant.contract.model import Contract


def is_in_producer_sql(scan: Scan, analysed: AnalysedQuery, contract: Contract) -> bool:
    return scan.patterns.names(contract.producer_sql, analysed.query.path)


def matches_any_file(scan: Scan, pattern: str) -> bool:
    return scan.patterns.names([pattern])
