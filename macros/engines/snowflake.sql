{# Rows that are written in the order of the clustering key need no reclustering. #}
{% macro snowflake__replace_table(table, copy) %}
    {% set order = covenant.list_columns(' order by', covenant.find_layout(table).get('cluster_by')) %}
    {% set source = ' as select * from ' ~ copy.render() ~ order if order else ' clone ' ~ copy.render() %}
    {% do covenant.run_statement('create or replace table ' ~ table.render() ~ source) %}
    {% do adapter.drop_relation(copy) %}
{% endmacro %}


{# A cast to text would cut a timestamp to milliseconds. #}
{% macro snowflake__fingerprint(columns) %}
    {{ return('hash(' ~ columns | join(', ') ~ ')') }}
{% endmacro %}
