{% macro snowflake__replace_table(table, copy) %}
    {% do covenant.run_statement('create or replace table ' ~ table.render() ~ ' clone ' ~ copy.render()) %}
    {% do adapter.drop_relation(copy) %}
{% endmacro %}


{# A cast to text would cut a timestamp to milliseconds. #}
{% macro snowflake__fingerprint(columns) %}
    {{ return('hash(' ~ columns | join(', ') ~ ')') }}
{% endmacro %}
