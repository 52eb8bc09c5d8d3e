{# At most a share of the rows `among` meet `condition`. With `seconds`, older rows are left out. #}
{% macro check_row_share(relation, arguments, facts) %}
    {% set query %}
        select count(*), count(case when {{ arguments.condition }} then 1 end)
        from {{ relation }}
        where {{ arguments.get('among', '1 = 1') }}
        {% if 'seconds' in arguments %}
            {% set since = covenant.now() - modules.datetime.timedelta(seconds=arguments.seconds) %}
            and {{ arguments.column }} >= {{ covenant.moment_literal(since, arguments.clock) }}
        {% endif %}
    {% endset %}
    {% set total, count = run_query(query)[0] | map('int') %}
    {% if total == 0 %}
        {{ return({'outcome': 'not_checked', 'seen': 'there are no rows to measure'}) }}
    {% endif %}
    {% set share = count / total %}
    {{ return({
        'outcome': 'failed' if share > arguments.at_most else 'passed',
        'seen': covenant.format_number(count) ~ ' of ' ~ covenant.format_count(total, 'row')
            ~ ' (' ~ covenant.format_number((share * 100) | round(2)) ~ '%) ' ~ arguments.words,
        'value': share,
        'high': arguments.at_most,
    }) }}
{% endmacro %}
