{#
    A view computes nothing until it is read, so a cast in it can fail for every reader of a column that no test reads.
    This computes all of `columns` (each a name in SQL and a type) in one scan. Jinja cannot catch the warehouse's
    error, so the caller records `unselectable_fields()` first, and replaces that verdict if it gets control back.
#}
{% macro select_fields(rows, columns) %}
    {% set aggregates = [] %}
    {% for name, type in columns %}
        {# An optimiser may count a value that cannot be NULL without computing it, but not every type has a maximum. #}
        {% set is_ordered = covenant.read_type(type).kind in ('exact', 'float', 'date', 'timestamp', 'timestamptz') %}
        {% do aggregates.append('case when max(' ~ name ~ ') is null then 0 else 1 end' if is_ordered else 'count(' ~ name ~ ')') %}
    {% endfor %}
    {% set query %}
        select {% for aggregate in aggregates %}{{ aggregate }} as field_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
        from {{ rows }}
    {% endset %}
    {% do run_query(query) if aggregates %}
{% endmacro %}


{% macro unselectable_fields() %}
    {{ return({'outcome': 'failed', 'seen': 'selecting the fields raised an error, which is in the output of dbt'}) }}
{% endmacro %}


{# Whether a relation's values are computed when it is read. Those of a table are not, so it needs no scan. #}
{% macro is_computed(relation) %}
    {{ return(relation.is_cte or adapter.dispatch('is_upstream_view', 'covenant')(relation)) }}
{% endmacro %}

{# `get_relation` raises an error for a name in another letter case, which these engines accept. #}
{% macro default__is_upstream_view(relation) %}
    {% for row in list_relations_without_caching(relation) if row[1] | lower == relation.identifier | lower %}
        {{ return(row[3] == 'view') }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{% macro snowflake__is_upstream_view(relation) %}{{ return(covenant.is_cached_view(relation)) }}{% endmacro %}

{% macro bigquery__is_upstream_view(relation) %}{{ return(covenant.is_cached_view(relation)) }}{% endmacro %}

{% macro spark__is_upstream_view(relation) %}{{ return(covenant.is_cached_view(relation)) }}{% endmacro %}

{% macro is_cached_view(relation) %}
    {% set found = adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
    {{ return(found is not none and found.is_view) }}
{% endmacro %}
