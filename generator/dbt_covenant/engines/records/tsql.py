from dbt_covenant.engines.engine import SqlDialect
from dbt_covenant.engines.semantics import Semantics

# Consumers' T-SQL is read, but no dbt files are generated for it.
TSQL = SqlDialect(
    name="tsql",
    semantics=Semantics(
        concat_skips_null=True,
        greatest_skips_null=True,
        plus_joins_text=True,
        cuts_unsized_text=True,
        lateral_aliases=False,
        having_prefers_aliases=False,
        recursive_without_keyword=True,
        optional_semicolons=True,
        folds_text=True,
        like_has_classes=True,
    ),
)
