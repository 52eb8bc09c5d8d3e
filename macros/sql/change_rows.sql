{# A condition: the expressions equal `columns` in some row of `rows`, which is a relation or a query in brackets. #}
{% macro is_among(expressions, rows, columns=none) %}
    {% set selected, equal = [], [] %}
    {# The subquery has no other names than these, so that the expressions can only mean the outer row. #}
    {% for expression, column in zip(expressions, columns or expressions) %}
        {% do selected.append(column ~ ' as covenant_key_' ~ loop.index) %}
        {% do equal.append('covenant_key_' ~ loop.index ~ ' = ' ~ expression) %}
    {% endfor %}
    {{ return(
        'exists (select 1 from (select ' ~ selected | join(', ') ~ ' from ' ~ rows ~ ' as listed) as covenant_sought where '
        ~ equal | join(' and ') ~ ')'
    ) }}
{% endmacro %}


{% macro count_rows(rows, condition='1 = 1') %}
    {{ return(run_query('select count(*) as total from ' ~ rows ~ ' as counted where ' ~ condition)[0][0] | int) }}
{% endmacro %}


{# A hash of a row that tells it from any other. `columns` gives each one's type by its name in SQL. #}
{% macro fingerprint(columns) %}
    {{ return(adapter.dispatch('fingerprint', 'covenant')(columns)) }}
{% endmacro %}

{% macro default__fingerprint(columns) %}
    {{ return(covenant.hash_row(columns, {})) }}
{% endmacro %}


{#
    Takes rows out of a table and puts others in, as one step.
    leaving: those rows go in which `expressions` equal `columns` in one of `rows`, and `within` holds. Or none.
    arriving: a query in brackets, or a relation, that has `columns`.
#}
{% macro change_rows(table, columns, leaving, arriving) %}
    {% do adapter.dispatch('change_rows', 'covenant')(table, columns, leaving, arriving) if leaving %}
    {% do covenant.insert_rows(table, columns, arriving) if not leaving %}
{% endmacro %}

{% macro default__change_rows(table, columns, leaving, arriving) %}
    {% set keys, no_keys, equal, values, no_values, names = [], [], [leaving.get('within', '1 = 1')], [], [], [] %}
    {% for expression, column in zip(leaving.expressions, leaving.columns) %}
        {% do keys.append(column ~ ' as covenant_key_' ~ loop.index) %}
        {% do no_keys.append('case when 1 = 0 then ' ~ expression ~ ' end') %}
        {% do equal.append('covenant_key_' ~ loop.index ~ ' = ' ~ expression) %}
    {% endfor %}
    {% for name, type in columns.items() %}
        {% do names.append('covenant_value_' ~ loop.index) %}
        {% do no_values.append('cast(null as ' ~ type ~ ') as ' ~ names[-1]) %}
    {% endfor %}
    {% set merge %}
        merge into {{ table.render() }} as stored
        using (
            select 0 as covenant_arrives, leaving.*, {{ no_values | join(', ') }}
            from (select distinct {{ keys | join(', ') }} from {{ leaving.rows }} as listed) as leaving
            union all
            select 1, {{ no_keys | join(', ') }}, {{ columns | join(', ') }} from {{ arriving }} as arriving
        ) as covenant_changes
        on {{ equal | join(' and ') }}
        when matched then delete
        when not matched and covenant_arrives = 1 then insert ({{ columns | join(', ') }}) values ({{ names | join(', ') }})
    {% endset %}
    {% do covenant.run_statement(merge) %}
{% endmacro %}


{# For engines on which a model's statements share one transaction. #}
{% macro delete_and_insert_rows(table, columns, leaving, arriving) %}
    {% do covenant.run_statement('delete from ' ~ table.render() ~ ' where ' ~ covenant.is_leaving(leaving)) %}
    {% do covenant.insert_rows(table, columns, arriving) %}
{% endmacro %}


{% macro is_leaving(leaving) %}
    {{ return(leaving.get('within', '1 = 1') ~ ' and ' ~ covenant.is_among(leaving.expressions, leaving.rows, leaving.columns)) }}
{% endmacro %}


{% macro insert_rows(table, columns, rows) %}
    {% set names = columns | join(', ') %}
    {% do covenant.run_statement('insert into ' ~ table.render() ~ ' (' ~ names ~ ') select ' ~ names ~ ' from ' ~ rows ~ ' as arriving') %}
{% endmacro %}


{# `values` gives each new value by its column's name in SQL. The condition must never be NULL. #}
{% macro update_rows(table, values, condition) %}
    {% do adapter.dispatch('update_rows', 'covenant')(table, values, condition) if covenant.has_rows(table, condition) %}
{% endmacro %}

{% macro default__update_rows(table, values, condition) %}
    {% set assignments = values.items() | map('join', ' = ') | join(', ') %}
    {% do covenant.run_statement('update ' ~ table.render() ~ ' set ' ~ assignments ~ ' where ' ~ condition) %}
{% endmacro %}


{# The condition must never be NULL. #}
{% macro delete_rows(table, condition) %}
    {% do adapter.dispatch('delete_rows', 'covenant')(table, condition) %}
{% endmacro %}

{% macro default__delete_rows(table, condition) %}
    {% do covenant.run_statement('delete from ' ~ table.render() ~ ' where ' ~ condition) %}
{% endmacro %}
