{# Which violations `contracts report --notify` has posted. They are kept beside the log, so every machine knows them. #}
{% macro read_notified(since) %}
    {% set relation = covenant.log_relation('covenant_notified') %}
    {% set columns = {'violation': covenant.engine_record().text, 'violated_on': 'date', 'notified_at': covenant.engine_record().timestamp} %}
    {% set obstacle = covenant.prepare_table(relation, columns) %}
    {% if obstacle %}
        {{ return({'obstacle': covenant.name_relation(relation) ~ ' cannot be written, because ' ~ obstacle}) }}
    {% endif %}
    {% set query = 'select violation from ' ~ relation ~ ' where violated_on >= cast(' ~ covenant.literal(since) ~ ' as date)' %}
    {{ return({'notified': covenant.fetch_records(query, ['violation']) | map(attribute='violation') | list}) }}
{% endmacro %}


{# `violations` gives each one's day by its id. #}
{% macro mark_notified(violations) %}
    {% set rows = [] %}
    {% for id, day in violations.items() %}
        {% do rows.append([covenant.literal(id), covenant.literal(day)]) %}
    {% endfor %}
    {% set insert %}
        insert into {{ covenant.log_relation('covenant_notified') }} (violation, violated_on, notified_at)
        select violation, cast(violated_on as date), cast('{{ run_started_at.strftime("%Y-%m-%d %H:%M:%S") }}' as {{ covenant.engine_record().timestamp }})
        from {{ covenant.rows_of(rows, ['violation', 'violated_on']) }}
    {% endset %}
    {% do covenant.run_statement(insert) %}
    {% do adapter.commit() %}
{% endmacro %}
