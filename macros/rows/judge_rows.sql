{#
    Measures a query for offending rows.
    rows: the query. shows: expressions whose values explain them. weight: how many rows each one stands for.
    repeats: each one is a repeated key. rejects: the offending rows in full, if `rows` is not that.
#}
{% macro judge_rows(query, facts) %}
    {% set weight = query.get('weight', 1) %}
    {% set offending = '(\n' ~ query.rows ~ '\n) as offending' %}
    {% set groups, count = run_query('select count(*), sum(' ~ weight ~ ') from ' ~ offending)[0] %}
    {% if groups == 0 %}
        {{ return({'outcome': 'passed', 'seen': ''}) }}
    {% endif %}

    {% set count = (count - groups if query.get('repeats') else count) | int %}
    {% set seen = covenant.format_count(count, 'surplus row' if query.get('repeats') else 'row') %}
    {% if facts.get('personal') %}
        {% set seen = seen ~ ' (the values are personal, and not shown)' %}
    {% elif query.get('shows') %}
        {% set seen = seen ~ ': ' ~ covenant.list_commonest_values(offending, query.shows, weight, facts) %}
    {% endif %}
    {{ return({'outcome': 'failed', 'seen': seen, 'value': count}) }}
{% endmacro %}


{% macro list_commonest_values(offending, expressions, weight, facts) %}
    {% set most = 20 if facts.get('rule') in ('enum', 'handles') else 5 %}
    {% set positions = range(2, expressions | length + 2) | join(', ') %}
    {% set query %}
        select sum({{ weight }}){% for expression in expressions %}, {{ covenant.as_text(expression) }} as shown_{{ loop.index }}{% endfor %}
        from {{ offending }}
        group by {{ positions }}
        order by 1 desc, {{ positions }}
        limit {{ most + 1 }}
    {% endset %}
    {% set rows, entries = run_query(query), [] %}
    {% for row in rows.limit(most) %}
        {% set values = [] %}
        {% for expression in expressions %}
            {% set label = '' if facts.get('field') and expressions | length == 1 else expression ~ ' = ' %}
            {% do values.append(label ~ covenant.format_value(row[loop.index])) %}
        {% endfor %}
        {% do entries.append(values | join(', ') ~ ' (' ~ covenant.format_count(row[0], 'row') ~ ')') %}
    {% endfor %}
    {{ return(entries | join('; ') ~ ('; and more' if rows | length > most else '')) }}
{% endmacro %}
