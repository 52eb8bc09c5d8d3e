"""Runs the passes that `scan` needs over one plan."""

from dbt_covenant.limits import TOO_DEEP, TOO_SLOW, TooSlow, limit_time_and_depth
from dbt_covenant.sql.facts import Facts, Gap, Locate, Read, Spot
from dbt_covenant.sql.passes.flows.clues import find_clues
from dbt_covenant.sql.passes.reads import Reads, find_reads
from dbt_covenant.sql.passes.values.operators import ValuePass
from dbt_covenant.sql.plan import Plan, QueryBlock
from dbt_covenant.sql.tables import FindTable, Table, TableColumn, UnknownPart


def analyse(plan: Plan, find_table: FindTable, locate: Locate) -> tuple[Facts, Table | None]:
    """What a plan reads, and the table that its last query gives. What could not be analysed is among the gaps."""
    gaps = [
        Gap(each.reason, Spot() if each.at is None else locate(each.at))
        for each in plan.unbound
        if each.table is None or find_table(each.table).has_fields
    ]
    try:
        with limit_time_and_depth():
            reads = find_reads(plan, find_table)
            values = ValuePass(plan, find_table, reads.sources_of, locate)
            values.run()
            clues = find_clues(plan, reads.sources_of)
    except (RecursionError, TooSlow) as error:
        return Facts(gaps=(*gaps, Gap(TOO_SLOW if isinstance(error, TooSlow) else TOO_DEEP))), None
    facts = Facts(
        scans={dataset: locate(at) for dataset, at in reads.scans.items()},
        unpinned={dataset: locate(at) for dataset, at in values.find_unpinned().items()},
        stars={dataset: locate(at) for dataset, at in reads.stars.items()},
        reads={origin: Read(locate(at), how) for origin, (at, how) in reads.fields.items()},
        uses={use: locate(at) for use, at in reads.uses.items()},
        tests=tuple(values.evaluator.tests),
        mismatches=tuple(values.evaluator.mismatches),
        unevaluated=values.evaluator.unevaluated,
        tables={table: locate(at) for table, at in reads.tables.items()},
        gaps=tuple(gaps),
        clues=clues,
    )
    return facts, None if gaps or plan.result is None else _describe_result(plan.result, reads, values)


def _describe_result(result: QueryBlock, reads: Reads, values: ValuePass) -> Table:
    """A table for other models to read. Equal tables come out equal, whatever it took to make them."""
    columns, unknown = result.heading
    outcomes, variables = values.export([column.slot for column in columns])
    return Table(
        tuple(TableColumn(c.name, reads.sources[c.slot], each) for c, each in zip(columns, outcomes, strict=True)),
        tuple(
            dict.fromkeys(UnknownPart(kind, reads.datasets.get(slot), reads.sources[slot]) for slot, kind in unknown)
        ),
        variables,
    )
