"""SQL means the same after `</script` and `<!--` are taken out of it."""

import re

import duckdb
import jinja2
import pytest
import sqlglot
from sqlglot import exp

from dbt_covenant.engines.records import ENGINES
from dbt_covenant.render.static_docs import escape_sql

BREAKS_PAGE = re.compile(r"(?i)</script|<!--")


@pytest.mark.parametrize(
    "sql",
    [
        "'</script>'",
        "'a\\</ScRiPt b<!--''<!--'",
        "'''</script>'''",
        "E'\\n</script>\\t'",
        "$x$it's </script>$x$",
        "json '\"</script>\"'",
        "'</script>'[1:2]",
        "'x</script>' like '%</script_' /* <!-- */ -- </script>",
    ],
)
def test_a_literal_keeps_its_value(sql):
    escaped = escape_sql(sql, ENGINES["duckdb"])
    assert not BREAKS_PAGE.search(escaped)
    assert duckdb.execute(f"select {escaped}").fetchall() == duckdb.execute(f"select {sql}").fetchall()


@pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)
def test_on_every_engine(engine):
    value = "'a\\</script>'\n<!--'"
    escaped = escape_sql(engine.text(value), engine)
    assert not BREAKS_PAGE.search(escaped)
    parts = sqlglot.parse_one(escaped, read=engine.name).find_all(exp.Literal, bfs=False)
    assert "".join(part.this for part in parts) == value


def test_jinja_still_runs():
    query = "select '{{ \"{\" }}</script>' {# it's <!-- #} {% if '<!--' | length == 4 %}, 1{% endif %}"
    escaped = escape_sql(query, ENGINES["duckdb"], has_jinja=True)
    assert not BREAKS_PAGE.search(escaped)
    assert duckdb.execute(jinja2.Template(escaped).render()).fetchall() == [("{</script>", 1)]


def test_other_sql_is_left_alone():
    sql = "a < '<script>' and \"</script>\" = '</b>'"
    assert escape_sql(sql, ENGINES["duckdb"]) == sql
