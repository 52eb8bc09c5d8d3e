"""Validating files from start to end."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dbt_covenant.contract.model import Contract
from dbt_covenant.engines.engine import Unsupported
from dbt_covenant.findings import CannotCheck, Finding
from dbt_covenant.validate.columns import possible_names
from dbt_covenant.validate.database import temporary_database
from dbt_covenant.validate.findings import describe_findings, describe_notes
from dbt_covenant.validate.inputs import open_table
from dbt_covenant.validate.judge import BatchJudge, Options
from dbt_covenant.validate.rejects import Rejects
from dbt_covenant.validate.verdicts import Verdict


@dataclass
class Validation:
    rows: int = 0
    rejected: int = 0
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Each with the files of its batch.
    verdicts: list[tuple[list[str], Verdict]] = field(default_factory=list)


def validate(
    contract: Contract,
    inputs: Mapping[str, Path | None],
    options: Options,
    banned: Collection[str] = (),
    *,
    together: bool = False,
    rejects: Path | None = None,
    raw_rejects: bool = False,
) -> Validation:
    """`inputs` gives each file by the name to call it, and None for standard input. `banned` is in lower case."""
    done, wanted = Validation(), [name for each in contract.fields for name in possible_names(each)]
    with temporary_database() as database:
        kept = Rejects(database, rejects, raw_rejects) if rejects else None
        tables = [
            open_table(database, label, path, wanted, options.spelling.encoding) for label, path in inputs.items()
        ]
        database.seal()
        try:
            judge = BatchJudge(database, contract, options)
        except Unsupported as error:
            raise CannotCheck(f"{contract.at()}: {error}") from None
        for batch in [tables] if together else [[table] for table in tables]:
            judgement = judge.judge(batch)
            done.rows += sum(part.rows for part in judgement.parts)
            done.rejected += judgement.rejected
            done.findings += describe_findings(contract, judgement, banned)
            notes = describe_notes(contract, judgement, options.spelling.notation)
            done.notes = list(dict.fromkeys([*done.notes, *notes]))
            done.verdicts += [([table.label for table in batch], verdict) for verdict in judgement.verdicts]
            if kept:
                kept.add(judgement)
        if kept:
            kept.write()
    return done
