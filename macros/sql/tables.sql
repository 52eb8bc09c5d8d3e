{# Runs a statement in the node's transaction. #}
{% macro run_statement(sql) %}
    {% call statement('covenant_change') %}{{ sql }}{% endcall %}
{% endmacro %}


{% macro relation_exists(relation) %}
    {{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier) is not none) }}
{% endmacro %}


{# Creates a table, or adds the columns that it lacks. `columns` gives each one's type by its name in SQL. #}
{% macro add_columns(relation, columns) %}
    {% do covenant.lock_relation(relation) %}
    {% if covenant.relation_exists(relation) %}
        {% set present = covenant.columns_of(relation) %}
        {% for name, type in columns.items() if name | trim('"`') | lower not in present %}
            {% do covenant.run_statement('alter table ' ~ relation.render() ~ ' add column ' ~ name ~ ' ' ~ type) %}
        {% endfor %}
    {% else %}
        {% set definitions = columns.items() | map('join', ' ') | join(', ') %}
        {% do covenant.run_statement('create table if not exists ' ~ relation.render() ~ ' (' ~ definitions ~ ')' ~ covenant.table_options()) %}
        {% do adapter.cache_added(relation) %}
    {% endif %}
{% endmacro %}


{% macro table_options() %}
    {{ return(adapter.dispatch('table_options', 'covenant')()) }}
{% endmacro %}

{% macro default__table_options() %}
    {{ return('') }}
{% endmacro %}


{# Makes another run that changes the relation wait until this transaction ends, where the engine can. #}
{% macro lock_relation(relation) %}
    {% do adapter.dispatch('lock_relation', 'covenant')(relation) %}
{% endmacro %}

{% macro default__lock_relation(relation) %}{% endmacro %}


{% macro copy_rows(copy, query) %}
    {% do adapter.dispatch('copy_rows', 'covenant')(copy, query) %}
{% endmacro %}

{% macro default__copy_rows(copy, query) %}
    {% do covenant.run_statement('create table ' ~ copy.render() ~ covenant.table_options() ~ ' as ' ~ query) %}
{% endmacro %}


{#
    Gives a table the rows and columns of a copy, and drops the copy. If another run has already published later rows,
    it keeps those and returns 'overtaken'.
#}
{% macro replace_table(table, copy) %}
    {{ return(adapter.dispatch('replace_table', 'covenant')(table, copy)) }}
{% endmacro %}

{% macro default__replace_table(table, copy) %}
    {% do covenant.run_statement('create or replace table ' ~ table.render() ~ covenant.table_options() ~ ' as select * from ' ~ copy.render()) %}
    {% do adapter.drop_relation(copy) %}
{% endmacro %}


{# A generated model's column types, by each one's name in SQL. #}
{% macro declared_columns(node) %}
    {% set columns = {} %}
    {% for column in node.columns.values() %}
        {% do columns.update({adapter.quote(column.name) if column.get('quote') else column.name: column.data_type}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
