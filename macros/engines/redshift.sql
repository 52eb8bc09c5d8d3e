{# dbt would give Redshift the macros for PostgreSQL, whose catalog and functions it mostly lacks. #}

{% macro redshift__describe_columns(relation) %}{{ return(covenant.default__describe_columns(relation)) }}{% endmacro %}

{% macro redshift__median(expression) %}{{ return(covenant.default__median(expression)) }}{% endmacro %}

{% macro redshift__lock_relation(relation) %}{% endmacro %}

{% macro redshift__copy_rows(copy, query) %}{% do covenant.default__copy_rows(copy, query) %}{% endmacro %}

{% macro redshift__is_view(relation) %}{{ return(covenant.default__is_view(relation)) }}{% endmacro %}

{% macro redshift__drop_view(view) %}{{ return(covenant.default__drop_view(view)) }}{% endmacro %}

{% macro redshift__may_read(view, identifier) %}{{ return(true) }}{% endmacro %}

{% macro redshift__revoke_grants(relation) %}{% endmacro %}

{% macro redshift__write_obstacle(relation) %}{{ return(none) }}{% endmacro %}

{% macro redshift__has_table(relation) %}{{ return(covenant.default__has_table(relation)) }}{% endmacro %}

{% macro redshift__fingerprint(columns) %}{{ return(covenant.default__fingerprint(columns)) }}{% endmacro %}

{% macro redshift__is_overtaken(table, copy) %}{{ return(false) }}{% endmacro %}

{% macro redshift__apply_whole_batch(gate, batch, counts, keeps_columns) %}
    {% do covenant.default__apply_whole_batch(gate, batch, counts, keeps_columns) %}
{% endmacro %}

{# The published views are late-binding, so they find the new table by its name, as on DuckDB. #}
{% macro redshift__replace_table(table, copy) %}
    {% do covenant.duckdb__replace_table(table, covenant.lay_out_copy(table, copy)) %}
{% endmacro %}

{# Redshift cannot select from VALUES. #}
{% macro redshift__rows_of(rows, names) %}
    {% set first = zip(rows[0], names) | map('join', ' as ') | list %}
    {{ return('(\nselect ' ~ ([first] + rows[1:]) | map('join', ', ') | join('\nunion all select ') ~ '\n) as given') }}
{% endmacro %}
