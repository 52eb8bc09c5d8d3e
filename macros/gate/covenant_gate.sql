{# The table behind a gated view. It is replaced only by a batch that this very run has copied and checked. #}
{% materialization covenant_gate, default %}
    {% set accepted, state = this.incorporate(type='table'), covenant.run_state() %}
    {% set node = covenant.candidate_node() %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}
    {% call statement('main') %}select 1{% endcall %}

    {% if flags.EMPTY %}
        {% do covenant.add_columns(accepted, covenant.declared_columns(node)) %}
    {% else %}
        {% do covenant.stage_batch(node, ref(node.name)) if node.unique_id not in state.broken %}
        {% if state.broken[node.unique_id] %}
            {% do adapter.commit() %}
            {% set checks = state.broken[node.unique_id] | map(attribute='check') | join(', ') %}
            {% do exceptions.raise_compiler_error('The gate refused the batch, which broke ' ~ checks ~ '.') %}
        {% endif %}
        {% do covenant.lock_relation(accepted) %}
        {% do covenant.carry_removed_columns(accepted, state.batches[node.unique_id]) if covenant.relation_exists(accepted) %}
        {% set overtaken = covenant.replace_table(accepted, state.batches[node.unique_id]) == 'overtaken' %}
    {% endif %}

    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() %}
    {% if not flags.EMPTY %}
        {% do state.batches.pop(node.unique_id) %}
        {% do covenant.record_gate(node, 'passed', 'another run had published a later batch' if overtaken else 'the batch was published') %}
    {% endif %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [accepted]}) }}
{% endmaterialization %}


{% macro candidate_node() %}
    {{ return(graph.nodes[modules.re.sub('__accepted$', '__candidate', model.unique_id)]) }}
{% endmacro %}


{# The gate's pre-hook. It checks upstream's types when the candidate, which usually does, was not selected in this run. #}
{% macro guard_gate(upstream) %}
    {% if execute and covenant.candidate_node().unique_id not in covenant.run_state().broken %}
        {% do covenant.guard_upstream(upstream, covenant.candidate_node()) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# Readers' views name a removed field until dbt replaces them, so its column stays, without values. #}
{% macro carry_removed_columns(accepted, batch) %}
    {% set present = covenant.columns_of(batch) %}
    {% for name, type in covenant.describe_columns(accepted) if name | lower not in present %}
        {% do covenant.run_statement('alter table ' ~ batch.render() ~ ' add column ' ~ adapter.quote(name) ~ ' ' ~ type) %}
    {% endfor %}
{% endmacro %}
