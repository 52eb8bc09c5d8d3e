"""Macros of dbt and dbt_utils that ask the warehouse, in a form that needs less of it.

Each gives None where it has no such form, and the installed macro is then called.
"""

from collections.abc import Callable, Iterable
from typing import Any

from dbt_covenant.markers import OPTIONAL, PARAMETER
from dbt_covenant.project.jinja.placeholders import MADE_UP_COUNT
from dbt_covenant.project.jinja.stand_ins import key_of_relation


def star(*given: Any, **named: Any) -> str | None:
    """`dbt_utils.star` follows the table as `*` does, unless it also renames the columns."""
    options = dict(zip(("from", "relation_alias", "except", "prefix", "suffix"), given, strict=False)) | named
    if options.get("prefix") or options.get("suffix") or options.get("rename"):
        return None
    alias = options.get("relation_alias")
    return (f"{alias}." if alias else "") + _star(options.get("except") or ())


def union_relations(relations: Iterable[object], *given: Any, **named: Any) -> str | None:
    """`dbt_utils.union_relations` is a union by name, unless it picks or retypes columns."""
    if given or named.get("column_override") or named.get("include"):
        return None
    label, where = named.get("source_column_name", "_dbt_source_relation"), named.get("where")

    def select(relation: object) -> str:
        # The label's real text starts with the warehouse's names for the database and the schema.
        columns = f"'{PARAMETER}.{key_of_relation(relation)[1]}' as {label}, " if label else ""
        columns += _star(named.get("exclude") or ())
        return f"(select {columns} from {relation}{f' where {where}' if where else ''})"

    return " union all by name ".join(map(select, relations))


UTILITIES: dict[str, Callable[..., str | None]] = {"star": star, "union_relations": union_relations}


def series_macros(
    dateadd: Callable[..., object], note_stand_in: Callable[[], None]
) -> dict[str, Callable[..., object]]:
    """dbt's own `date_spine` and its parts. The number of periods decides no name, so any will do."""

    def get_intervals_between(start_date: str, end_date: str, datepart: str) -> int:
        note_stand_in()
        return MADE_UP_COUNT

    def generate_series(upper_bound: object) -> str:
        note_stand_in()
        numbers = "select 1 as generated_number union all select 2"
        return f"select generated_number from ({numbers}) as numbers where generated_number <= {upper_bound}"

    def date_spine(datepart: str, start_date: str, end_date: str) -> str:
        name, period = f"date_{datepart}", dateadd(datepart, "generated_number - 1", start_date)
        periods = f"select {period} as {name} from ({generate_series(MADE_UP_COUNT)}) as series"
        return f"select {name} from ({periods}) as periods where {name} <= {end_date}"

    return {function.__name__: function for function in (get_intervals_between, generate_series, date_spine)}


def _star(left_out: Iterable[str]) -> str:
    names = ", ".join(OPTIONAL + name for name in left_out)
    return f"* except ({names})" if names else "*"
