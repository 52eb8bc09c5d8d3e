{% macro snowflake__replace_table(table, copy) %}
    {% do covenant.run_statement('create or replace table ' ~ table.render() ~ ' clone ' ~ copy.render()) %}
    {% do adapter.drop_relation(copy) %}
{% endmacro %}
