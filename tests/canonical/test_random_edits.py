"""DuckDB never contradicts an edit that we pass in silence. COVENANT_EDITS sets their number; `-s` shows counts."""

import os
import random
from collections import Counter

from canonical.estate import differs_in_duckdb, find_changes, is_silent, list_findings
from canonical.queries import COLUMNS, edit_query, make_query, write_models

EDITS = int(os.environ.get("COVENANT_EDITS", "120"))
# So many share a project, whose sources are then read only once.
_BATCH = 20


def make_edit(seed):
    chance = random.Random(seed)
    query = make_query(chance, chance.choice([1, 2, 2, 3, 3]))
    edited, is_refactoring = edit_query(chance, query)
    return write_models(query, f"q{seed}"), write_models(edited, f"q{seed}"), is_refactoring


def try_edits(seeds):
    """Gives each edit's name, what became of it, and its two sides."""
    edits = {f"q{seed}": make_edit(seed) for seed in seeds}
    sides = [{name: sql for edit in edits.values() for name, sql in edit[side].items()} for side in (0, 1)]
    changes = find_changes(*sides, dict.fromkeys(edits, COLUMNS))
    for name, (before, after, is_refactoring) in edits.items():
        try:
            # Every tenth is explained in full, which takes twice as long.
            passes = not list_findings(changes[name]) if name.endswith("0") else is_silent(changes[name])
        except Exception as error:
            yield name, "crash", before, after, repr(error)
            continue
        if not passes:
            outcome = "refactoring reported" if is_refactoring else "reported"
        elif before != after and differs_in_duckdb(before, after, name, COLUMNS):
            outcome = "contradiction"
        else:
            outcome = "refactoring silent" if is_refactoring else "silent"
        yield name, outcome, before, after


def test_no_silent_edit_changes_the_results():
    results = [each for start in range(0, EDITS, _BATCH) for each in try_edits(range(start, start + _BATCH))]
    counts = Counter(each[1] for each in results)
    print(dict(counts))
    assert [each for each in results if each[1] in ("crash", "contradiction")] == []
    assert counts["silent"] > EDITS / 20
    assert counts["refactoring reported"] <= counts["refactoring silent"] / 50
