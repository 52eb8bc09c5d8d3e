"""Words that need quotes as column names."""

# Quotes make a name case-sensitive on Snowflake, so only the words that it reserves are quoted there.
_SNOWFLAKE = """
all alter and any as between by case cast check column connect constraint create cross current current_date
current_time current_timestamp current_user delete distinct drop else exists false following for from full grant group
having ilike in increment inner insert intersect into is join lateral left like localtime localtimestamp minus natural
not null of on or order qualify regexp revoke right rlike row rows sample select set some start table tablesample then
to trigger true try_cast union unique update using values when whenever where with
"""

# Elsewhere a needless quote is harmless, so one list serves every engine.
_OTHERS = """
analyse analyze anti array asc asof assert_rows_modified asymmetric at authorization backup binary both collate
collation columns concurrently contains credentials cube current_catalog current_path current_role current_schema
deallocate default deferrable define delta desc describe disable do enable encode encrypt encryption end enum escape
except exclude execute explicit extract fetch foreign freeze generated glob grouping groups hash identity if ignore
initially interval isnull lambda language leading limit lookup map merge new no normalize notnull nulls off offline
offset old only open outer over overlaps parallel partition percent permissions pivot pivot_longer pivot_wider placing
positional preceding prepare primary proto range raw readratio recover recursive references respect restore returning
rollup semi session_user show similar skip snapshot struct summarize symmetric sysdate system system_user tag timestamp
top trailing treat trim tuple unbounded unnest unpack unpivot user variadic verbose wallet window within without
"""

SNOWFLAKE_RESERVED = frozenset(_SNOWFLAKE.split())
RESERVED = SNOWFLAKE_RESERVED | frozenset(_OTHERS.split())
