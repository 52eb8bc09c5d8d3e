"""DuckDB finds no counterexample to anything that is proved of a random query.

COVENANT_RANDOM_QUERIES=20000 tries more of them, and `pytest -s` prints the counts.
"""

import os
import threading
from collections import Counter

import duckdb

from proofs.prover import find_broken, list_proved, prove_models
from proofs.random_sql import make_databases, make_models

QUERIES = int(os.environ.get("COVENANT_RANDOM_QUERIES", "200"))
# A query is run on one database of each kind: with full tables, with small ones, and with some that are empty.
KINDS = [(9,), (3, 5), (0, 0, 2, 6)]
DATABASES_OF_A_KIND = 5


def try_query(seed, databases, counts):
    """What is proved of one query and yet broken."""
    models = make_models(seed)
    texts = {name: query.sql for name, query in models.queries.items()}
    table = prove_models(texts, are_tables_open=seed % 2 == 1)
    if table is None:
        counts["not bound"] += 1
        return set()
    proved = list_proved(table, [*[*models.queries.values()][-1].columns])
    first = seed % DATABASES_OF_A_KIND * len(KINDS)
    chosen = databases[first : first + len(KINDS)]
    # A few queries in a long run join so often that their result would not fit in memory.
    alarm = threading.Timer(10, lambda: [database.interrupt() for database in chosen])
    alarm.start()
    try:
        broken = find_broken(proved, models.sql, chosen) if proved else set()
    except (duckdb.BinderException, duckdb.NotImplementedException, duckdb.DataError, duckdb.InterruptException):
        counts["refused by DuckDB"] += 1
        return set()
    finally:
        alarm.cancel()
    counts.update(promise.rule for promise in proved)
    return broken


def test_nothing_proved_has_a_counterexample():
    databases, counts = make_databases(1, KINDS * DATABASES_OF_A_KIND), Counter()
    wrong = {seed: broken for seed in range(QUERIES) if (broken := try_query(seed, databases, counts))}
    print(f"{QUERIES} queries, {len(wrong)} contradicted: {dict(counts)}")
    assert not wrong, make_models(min(wrong)).sql
    assert counts["not bound"] + counts["refused by DuckDB"] < QUERIES / 10
    assert all(counts[rule] > QUERIES / 4 for rule in ("required", "unique", "grain", "enum"))
