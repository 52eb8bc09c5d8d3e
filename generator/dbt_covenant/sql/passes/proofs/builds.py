"""What is certain about a model that has several ways to be built, or that keeps the rows of earlier builds."""

from collections.abc import Sequence

from dbt_covenant.sql.guarantees import Doubt, Guarantees, merge_assumptions
from dbt_covenant.sql.passes.proofs.promises import judge_grain, open_columns
from dbt_covenant.sql.passes.proofs.rows import Rows
from dbt_covenant.sql.passes.proofs.stacks import Branch, add_shared_keys, merge_columns
from dbt_covenant.sql.passes.proofs.summaries import summarise_rows


def combine_builds(builds: Sequence[Guarantees], doubt: Doubt, kept_key: Sequence[str] | None) -> Guarantees:
    """`kept_key` is None where each build starts afresh. Otherwise only that key holds across runs, if it is one."""
    names = [*dict.fromkeys((*(name for build in builds for name in build.columns), *(kept_key or ())))]
    branches = [Branch(*open_columns(build, names)) for build in builds]
    rows, columns = Rows.from_identity(len(names), doubt), range(len(names))
    for position in columns:
        parts = [branch.rows.facts_of(branch.columns[position]) for branch in branches]
        # An earlier run may have met parents that are gone by now.
        rows.facts[position] = merge_columns(parts)._replace(parent=None)
    if kept_key is None:
        add_shared_keys(rows, columns, branches, are_stacked=False)
    elif kept_key:
        judgements = [judge_grain(build, kept_key) for build in builds]
        if fan_outs := [each for judgement in judgements for each in judgement.doubts if each.kind == "fan-out"]:
            rows.identity[len(names)] = fan_outs[0]
        elif not any(judgement.doubts for judgement in judgements):
            assumes = merge_assumptions(judgement.assumes for judgement in judgements)
            rows.add_dependency(map(names.index, kept_key), rows.identity, assumes=assumes)
    unlisted = builds[0].unlisted if all(each.unlisted == builds[0].unlisted for each in builds) else doubt
    combined = summarise_rows(rows, dict(zip(names, columns, strict=True)), unlisted, len(names) + 1)
    # An incremental run keeps the types of the full build, which comes first.
    shared = builds[:1] if kept_key is not None else builds
    return combined._replace(
        types={n: t for n, t in builds[0].types.items() if all(b.types.get(n) == t for b in shared)}
    )
