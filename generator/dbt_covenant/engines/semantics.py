"""How an engine reads SQL, where the engines differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Semantics:
    # Names.
    # An item of a select list, or WHERE, may use the alias of another item.
    lateral_aliases: bool = True
    # Which wins when an alias of the select list and a column of a table have one name.
    having_prefers_aliases: bool = True
    group_by_prefers_aliases: bool = False
    # `$2` is the second column, and not a parameter.
    dollar_positions: bool = False
    # Any subquery in FROM sees the tables to its left, without LATERAL.
    implicit_lateral: bool = False
    # `from orders o, o.items` unnests an array.
    arrays_as_tables: bool = False
    # UNNEST in FROM shows the members of a struct as columns.
    unnest_shows_members: bool = False
    # The columns of FLATTEN, where it has fixed ones.
    flatten_columns: tuple[str, ...] = ()
    # A star's RENAME may name a column that is missing, until its new name is used.
    lenient_rename: bool = False
    # `note.upper()` is `upper(note)`.
    dot_calls: bool = False

    # CTEs.
    # A CTE that nothing uses is never bound, so it may name missing columns.
    skips_unused_ctes: bool = False
    # A CTE may list more column names than its query has columns.
    lenient_cte_names: bool = False
    recursive_without_keyword: bool = False

    # Statements.
    optional_semicolons: bool = False
    # COPY INTO ... FROM may read a table or a query.
    copy_reads_tables: bool = False

    # The kinds of dbt's constraints that it checks. The others are only recorded.
    enforced_constraints: tuple[str, ...] = ("not_null",)

    # NULL.
    # CONCAT takes NULL as empty text, and GREATEST and LEAST leave it out. Otherwise they give NULL for it.
    concat_skips_null: bool = False
    greatest_skips_null: bool = False
    # These give NULL where other engines raise an error.
    division_by_zero_is_null: bool = False
    failed_cast_is_null: bool = False

    # Text.
    plus_joins_text: bool = False
    # A cast to a text type without a length cuts long values short.
    cuts_unsized_text: bool = False
    # Comparisons ignore letter case and trailing blanks.
    folds_text: bool = False
    like_escapes_by_backslash: bool = False
    # In LIKE, brackets hold a set of characters.
    like_has_classes: bool = False
    similar_to_is_regex: bool = False
    regexp_replace_once: bool = False
