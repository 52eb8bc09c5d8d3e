{# BigQuery cannot select from VALUES, and refuses a union of a few hundred rows as too complex. #}
{% macro bigquery__rows_of(rows, names) %}
    {% set first = zip(rows[0], names) | map('join', ' as ') | list %}
    {{ return('unnest([\nstruct(' ~ ([first] + rows[1:]) | map('join', ', ') | join('),\nstruct(') ~ ')\n]) as given') }}
{% endmacro %}


{# BigQuery has an exact median only as a window function. #}
{% macro bigquery__median(expression) %}
    {{ return('approx_quantiles(' ~ expression ~ ', 1000)[safe_offset(500)]') }}
{% endmacro %}


{% macro bigquery__tables_beside(relation) %}
    {{ return(list_relations_without_caching(relation) | map(attribute='identifier') | list) }}
{% endmacro %}


{# BigQuery refuses a longer description. #}
{% macro bigquery__fit_comments(node) %}
    {% do node.update(description=node.description | truncate(16384, leeway=0)) %}
    {% for column in node.columns.values() %}
        {% do column.update(description=column.description | truncate(1024, leeway=0)) %}
    {% endfor %}
{% endmacro %}
