{# Appends offending rows, each with the rule that it broke. A row that is there for the same rule is not added again. #}
{% macro keep_rejects(rejects, node, offending) %}
    {% set columns, text = covenant.declared_columns(node), covenant.engine_record().text %}
    {% do covenant.retype_columns(rejects, node) if covenant.relation_exists(rejects) %}
    {% do covenant.add_columns(rejects, dict(
        covenant_rule=text, covenant_check=text, covenant_version=text, covenant_rejected_at=covenant.engine_record().timestamp,
        covenant_row_hash=text, **columns
    )) %}

    {# A stored hash goes out of date when a field is widened or removed, so the stored values are hashed again too. #}
    {% set row_hash = covenant.hash_row(columns, covenant.columns_of(rejects)) if offending %}
    {% for facts, rows in offending %}
        {% set insert %}
            insert into {{ rejects.render() }} (
                covenant_rule, covenant_check, covenant_version, covenant_rejected_at, covenant_row_hash, {{ columns | join(', ') }}
            )
            select
                {{ covenant.literal(facts.rule) }}, {{ covenant.literal(facts.check) }}, {{ covenant.literal(facts.contract_version) }},
                cast('{{ covenant.now().strftime("%Y-%m-%d %H:%M:%S") }}' as {{ covenant.engine_record().timestamp }}),
                covenant_row_hash, {{ columns | join(', ') }}
            from (select offending.*, {{ row_hash }} as covenant_row_hash from ({{ rows }}) as offending) as refused
            where not exists (
                select 1
                from {{ rejects.render() }} as kept
                where kept.covenant_check = {{ covenant.literal(facts.check) }} and kept.covenant_row_hash = refused.covenant_row_hash
            ) and not exists (
                select 1
                from (
                    select {{ row_hash }} as covenant_row_hash
                    from {{ rejects.render() }}
                    where covenant_check = {{ covenant.literal(facts.check) }}
                ) as kept
                where kept.covenant_row_hash = refused.covenant_row_hash
            )
        {% endset %}
        {% do covenant.run_statement(insert) %}
    {% endfor %}
{% endmacro %}


{# The hash of a row's fields, as the rejects would hold them: `stored` may give a column a wider type than its field has. #}
{% macro hash_row(columns, stored) %}
    {% set pieces, groups = [], ["''"] %}
    {% for name in columns | sort %}
        {% set type = stored.get(name | trim('"`') | lower, columns[name]) %}
        {% set value = name if covenant.type_fits(type, columns[name]) else 'cast(' ~ name ~ ' as ' ~ type ~ ')' %}
        {# A NULL adds nothing to the hash, so a row keeps its hash when the contract gains a field that is empty. #}
        {% set piece = dbt.concat([covenant.literal('|' ~ name ~ '='), covenant.as_text(value, columns[name])]) %}
        {% do pieces.append('case when ' ~ name ~ " is null then '' else " ~ piece ~ ' end') %}
    {% endfor %}
    {# Engines limit how deep an expression goes, and each `||` of a chain is one level. #}
    {% for group in pieces | batch(50) %}
        {% do groups.append('(' ~ dbt.concat(group) ~ ')') %}
    {% endfor %}
    {{ return(dbt.hash(dbt.concat(groups))) }}
{% endmacro %}


{#
    A column whose type changed is widened if that loses nothing. Otherwise the old values stay under another name.
    A view in the table's place becomes a table of the same rows.
#}
{% macro retype_columns(rejects, node) %}
    {% set declared, kept, changed = covenant.declared_types(node), [], [] %}
    {% set present = covenant.describe_columns(rejects) | list %}
    {% for bare, old in present %}
        {% set name, new = adapter.quote(bare), declared.get(bare | lower, old) %}
        {% if covenant.type_fits(new, old) %}
            {% do kept.append(name) %}
        {% elif covenant.type_fits(old, new) %}
            {% do changed.append('cast(' ~ name ~ ' as ' ~ new ~ ') as ' ~ name) %}
        {% else %}
            {# PostgreSQL would cut the ending off a name of more than 63 bytes. #}
            {% set stem = bare.encode()[:44].decode('utf-8', 'ignore') %}
            {% set ending = '__before_' ~ (present | length) ~ ('' if stem == bare else '_' ~ loop.index) %}
            {% do changed.append('cast(null as ' ~ new ~ ') as ' ~ name) %}
            {% do changed.append('earlier.' ~ name ~ ' as ' ~ adapter.quote(stem ~ ending)) %}
        {% endif %}
    {% endfor %}
    {% do covenant.rewrite_table(rejects, node, kept + changed) if changed or covenant.is_view(rejects) %}
{% endmacro %}
