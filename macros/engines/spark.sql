{# Databricks inherits these. #}

{# dbt escapes a comment's quotes, but not its backslashes, nor the `${name}` that Spark would expand. #}
{% macro spark__fit_comments(node) %}
    {% set escapes = covenant.engine_record().escapes %}
    {% for item in [node] + node.columns.values() | list %}
        {% do item.update(description=item.description | replace('\\', escapes['\\']) | replace('${', escapes['${'])) %}
    {% endfor %}
{% endmacro %}


{# DESCRIBE leaves out all but 25 members of a struct. #}
{% macro spark__describe_columns(relation) %}
    {% set columns = [] %}
    {% for name, type in covenant.default__describe_columns(relation) %}
        {% set whole = 'select typeof(first(' ~ adapter.quote(name) ~ ')) from ' ~ relation.render() ~ ' where false' %}
        {% do columns.append([name, run_query(whole)[0][0] if ' more field' in type else type]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro spark__table_options() %}{{ return(' using parquet') }}{% endmacro %}


{% macro spark__tables_beside(relation) %}
    {{ return(run_query('show tables in ' ~ relation.without_identifier() ~ " like 'batch_*'") | map(attribute=1) | list) }}
{% endmacro %}


{% macro spark__replace_table(table, copy) %}
    {% do covenant.rename_into_place(table, covenant.lay_out_copy(table, copy)) %}
{% endmacro %}


{# Nothing replaces a Parquet table in one step. An overwrite deletes first, so the old table is renamed instead. #}
{% macro rename_into_place(table, copy) %}
    {% set previous = table.incorporate(path={'identifier': table.identifier ~ '__previous'}).render() %}
    {% if covenant.relation_exists(table) %}
        {% do covenant.run_statement('drop table if exists ' ~ previous) %}
        {% do covenant.run_statement('alter table ' ~ table.render() ~ ' rename to ' ~ previous) %}
    {% endif %}
    {% do covenant.run_statement('alter table ' ~ copy.render() ~ ' rename to ' ~ table.render()) %}
    {% do covenant.run_statement('drop table if exists ' ~ previous) %}
{% endmacro %}


{# A Parquet table can be added to, but no row of it can change. So these three write it anew. #}
{% macro spark__change_rows(table, columns, leaving, arriving) %}
    {% set values = {} %}
    {% for name in covenant.columns_of(table) %}
        {% do values.update({name: 'null'}) %}
    {% endfor %}
    {% for name in columns %}
        {% do values.update({name | trim('`') | lower: name}) %}
    {% endfor %}
    {% set arrivals = 'select ' ~ values.values() | join(', ') ~ ' from ' ~ arriving ~ ' as arriving' %}
    {% do covenant.rewrite_without(table, covenant.is_leaving(leaving), arrivals) %}
{% endmacro %}


{% macro spark__update_rows(table, values, condition) %}
    {% set selected = {} %}
    {% for name, _ in covenant.describe_columns(table) %}
        {% do selected.update({name | lower: adapter.quote(name)}) %}
    {% endfor %}
    {% for name, value in values.items() %}
        {% do selected.update({name | trim('`') | lower: value}) %}
    {% endfor %}
    {% do covenant.rewrite_without(table, condition, 'select ' ~ selected.values() | join(', ') ~ ' from ' ~ table ~ ' where ' ~ condition) %}
{% endmacro %}


{% macro spark__delete_rows(table, condition) %}
    {% do covenant.rewrite_without(table, condition) %}
{% endmacro %}


{% macro rewrite_without(table, condition, arrivals=none) %}
    {% set query = 'select * from ' ~ table ~ ' where not (' ~ condition ~ ')' ~ (' union all ' ~ arrivals if arrivals else '') %}
    {% do covenant.rename_into_place(table, covenant.make_successor(table, query)) %}
{% endmacro %}
