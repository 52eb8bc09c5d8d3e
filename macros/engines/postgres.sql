{#
    The adapter's own listing gives only ARRAY or USER-DEFINED for such types, so this reads the catalog.
    It bypasses dbt's cache too: the list is empty if the relation does not exist at this moment.
#}
{% macro postgres__describe_columns(relation) %}
    {% set query %}
        select
            attname,
            case typtype when 'e' then 'enum' when 'd' then format_type(typbasetype, typtypmod) else format_type(atttypid, atttypmod) end
        from pg_attribute
        inner join pg_type on pg_type.oid = atttypid
        where attrelid = {{ covenant.postgres_oid(relation) }} and attnum > 0 and not attisdropped
        order by attnum
    {% endset %}
    {{ return(run_query(query) | map('list') | list) }}
{% endmacro %}


{% macro postgres_oid(relation) %}
    {{ return('to_regclass(' ~ covenant.literal(relation.render()) ~ ')') }}
{% endmacro %}


{# Another build may have changed the relation since dbt filled its cache. #}
{% macro postgres__is_view(relation) %}
    {{ return(run_query("select 1 from pg_class where relkind = 'v' and oid = " ~ covenant.postgres_oid(relation)) | length > 0) }}
{% endmacro %}


{% macro postgres__median(expression) %}
    {{ return('percentile_cont(0.5) within group (order by ' ~ expression ~ ')') }}
{% endmacro %}


{#
    dbt leaves it to the driver to begin a transaction, and the driver begins none after a `commit` in SQL, with which
    every operation starts. Under `autocommit`, dbt may never end one.
#}
{% macro postgres__lock_relation(relation) %}
    {% do covenant.run_statement('begin') if not target.get('autocommit') %}
    {% do covenant.run_statement('select pg_advisory_xact_lock(hashtextextended(' ~ covenant.literal(relation.render()) ~ ', 0))') %}
{% endmacro %}


{# The copy's comment holds its time, so that of two concurrent runs the one with the later rows wins. #}
{% macro postgres__copy_rows(copy, query) %}
    {% do covenant.default__copy_rows(copy, query) %}
    {% set now = run_query("select to_char(clock_timestamp() at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')")[0][0] %}
    {% do covenant.run_statement('comment on table ' ~ copy.render() ~ " is 'Copied at " ~ now ~ " UTC'") %}
{% endmacro %}


{#
    Dropping the table would drop its views, so it is refilled, in one transaction. TRUNCATE would make readers wait,
    and show an empty table to one with an older snapshot.
#}
{% macro postgres__replace_table(table, copy) %}
    {% set present, wanted = dict(covenant.describe_columns(table)), covenant.describe_columns(copy) %}
    {% if not present %}
        {% do covenant.rename_table(copy, table) %}
        {{ return(none) }}
    {% endif %}
    {% set names, changes, retyped = [], [], [] %}
    {% for name, type in wanted %}
        {% do names.append(adapter.quote(name)) %}
        {% if name not in present %}
            {% do changes.append('add column ' ~ names[-1] ~ ' ' ~ type) %}
        {% elif present[name] != type %}
            {% do changes.append('alter column ' ~ names[-1] ~ ' type ' ~ type ~ ' using null') %}
            {% do retyped.append(name) %}
        {% endif %}
    {% endfor %}
    {% set views = covenant.drop_dependent_views(table, 'retype ' ~ retyped | join(', ') ~ ' in') if retyped else [] %}
    {% do covenant.run_statement('alter table ' ~ table.render() ~ ' ' ~ changes | join(', ')) if changes %}
    {% do covenant.restore_views(views) %}
    {% do covenant.run_statement('delete from ' ~ table.render()) %}
    {% do covenant.run_statement('insert into ' ~ table.render() ~ ' (' ~ names | join(', ') ~ ') select * from ' ~ copy.render()) %}
    {% do covenant.pass_on_comment(copy, table) %}
    {% do covenant.run_statement('drop table ' ~ copy.render()) %}
{% endmacro %}


{% macro read_comment(table) %}
    {{ return(run_query('select obj_description(' ~ covenant.postgres_oid(table) ~ ", 'pg_class') as note")[0][0] or '') }}
{% endmacro %}


{% macro pass_on_comment(copy, table) %}
    {% do covenant.run_statement('comment on table ' ~ table.render() ~ ' is ' ~ covenant.literal(covenant.read_comment(copy))) %}
{% endmacro %}


{% macro postgres__is_overtaken(table, copy) %}
    {% set held = covenant.read_comment(table) %}
    {{ return(held.startswith('Copied at ') and held > covenant.read_comment(copy)) }}
{% endmacro %}


{# Refilling would write every row and index entry anew, so only the rows that differ are written. #}
{% macro postgres__apply_whole_batch(gate, batch, counts, keeps_columns) %}
    {% if not keeps_columns %}
        {{ return(covenant.default__apply_whole_batch(gate, batch, counts, keeps_columns)) }}
    {% elif counts.rows_added or counts.rows_removed %}
        {% set leaving = covenant.find_changed_rows(gate, gate.columns) if counts.rows_removed else none %}
        {% do covenant.change_rows(gate.accepted, gate.columns, leaving, covenant.select_added_rows(gate, batch)) %}
    {% endif %}
    {% do covenant.pass_on_comment(batch.table, gate.accepted) %}
{% endmacro %}


{% macro postgres__change_rows(table, columns, leaving, arriving) %}
    {% do covenant.delete_and_insert_rows(table, columns, leaving, arriving) %}
{% endmacro %}


{% macro postgres__fingerprint(columns) %}
    {{ return('cast(md5(cast(row(' ~ columns | join(', ') ~ ') as text)) as uuid)') }}
{% endmacro %}


{% macro postgres__has_table(relation) %}
    {{ return(covenant.postgres__describe_columns(relation) | length > 0) }}
{% endmacro %}


{% macro postgres__read_obstacle(relation) %}
    {% set role, may_read = run_query('select current_user, has_table_privilege(' ~ covenant.literal(relation.render()) ~ ", 'select')")[0] %}
    {{ return(none if may_read else role ~ ' may not read it') }}
{% endmacro %}


{% macro postgres__write_obstacle(relation) %}
    {% set query %}
        select case
            when current_setting('transaction_read_only') = 'on' then 'the database is read-only'
            when space.oid is null then
                case when not has_database_privilege(current_database(), 'create') then current_user || ' may not create the schema' end
            when not has_schema_privilege(space.oid, 'usage') then current_user || ' may not use the schema'
            when found.oid is null then
                case when not has_schema_privilege(space.oid, 'create') then current_user || ' may not create a table there' end
            when not has_table_privilege(found.oid, 'insert') then current_user || ' may not insert into it'
            else (select 'the table has a constraint, ' || min(conname) from pg_constraint where conrelid = found.oid)
        end
        from (select 1) as one
        left join pg_namespace as space on space.nspname = {{ covenant.literal(relation.schema) }}
        left join pg_class as found on found.relnamespace = space.oid and found.relname = {{ covenant.literal(relation.identifier) }}
    {% endset %}
    {{ return(run_query(query)[0][0]) }}
{% endmacro %}
