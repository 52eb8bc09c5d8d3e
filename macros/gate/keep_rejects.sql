{# Appends offending rows, each with the rule that it broke. A row that is there for the same rule is not added again. #}
{% macro keep_rejects(rejects, node, offending) %}
    {% set columns, text = covenant.declared_columns(node), covenant.engine_record().text %}
    {% do covenant.retype_columns(rejects, node) if covenant.relation_exists(rejects) %}
    {% do covenant.add_columns(rejects, dict(
        covenant_rule=text, covenant_check=text, covenant_version=text, covenant_rejected_at=covenant.engine_record().timestamp,
        covenant_row_hash=text, **columns
    )) %}

    {% set pieces = ["''"] %}
    {% for name in columns | sort %}
        {# A NULL adds nothing to the hash, so a row keeps its hash when the contract gains a field that is empty. #}
        {% set piece = dbt.concat([covenant.literal('|' ~ name ~ '='), covenant.as_text(name, columns[name])]) %}
        {% do pieces.append('case when ' ~ name ~ " is null then '' else " ~ piece ~ ' end') %}
    {% endfor %}
    {% for facts, rows in offending %}
        {% set insert %}
            insert into {{ rejects.render() }} (
                covenant_rule, covenant_check, covenant_version, covenant_rejected_at, covenant_row_hash, {{ columns | join(', ') }}
            )
            select
                {{ covenant.literal(facts.rule) }}, {{ covenant.literal(facts.check) }}, {{ covenant.literal(facts.contract_version) }},
                cast('{{ covenant.now().strftime("%Y-%m-%d %H:%M:%S") }}' as {{ covenant.engine_record().timestamp }}),
                covenant_row_hash, {{ columns | join(', ') }}
            from (select offending.*, {{ dbt.hash(dbt.concat(pieces)) }} as covenant_row_hash from ({{ rows }}) as offending) as refused
            where not exists (
                select 1
                from {{ rejects.render() }} as kept
                where kept.covenant_check = {{ covenant.literal(facts.check) }} and kept.covenant_row_hash = refused.covenant_row_hash
            )
        {% endset %}
        {% do covenant.run_statement(insert) %}
    {% endfor %}
{% endmacro %}


{# A column whose type changed is widened if that loses nothing. Otherwise the old values stay under another name. #}
{% macro retype_columns(rejects, node) %}
    {% set declared, kept, changed = {}, [], [] %}
    {% for name, type in covenant.declared_columns(node).items() %}
        {% do declared.update({name | trim('"`') | lower: type}) %}
    {% endfor %}
    {% set present = covenant.describe_columns(rejects) | list %}
    {% for bare, old in present %}
        {% set name, new = adapter.quote(bare), declared.get(bare | lower, old) %}
        {% if covenant.type_fits(new, old) %}
            {% do kept.append(name) %}
        {% elif covenant.type_fits(old, new) %}
            {% do changed.append('cast(' ~ name ~ ' as ' ~ new ~ ') as ' ~ name) %}
        {% else %}
            {% do changed.append('cast(null as ' ~ new ~ ') as ' ~ name) %}
            {% do changed.append('rejects.' ~ name ~ ' as ' ~ adapter.quote(bare ~ '__before_' ~ present | length)) %}
        {% endif %}
    {% endfor %}
    {# Few engines can change a column's type in place, so the table is copied. #}
    {% if changed %}
        {% set copy = covenant.new_batch_relation(node, 'rejects') %}
        {% do covenant.copy_rows(copy, 'select ' ~ (kept + changed) | join(', ') ~ ' from ' ~ rejects.render() ~ ' as rejects') %}
        {% do covenant.replace_table(rejects, copy) %}
    {% endif %}
{% endmacro %}
