{# The table behind a gated view. It is replaced only by a batch that this very run has copied and checked. #}
{% materialization covenant_gate, default %}
    {% set accepted, node = this.incorporate(type='table'), covenant.candidate_node() %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}
    {% call statement('main') %}select 1{% endcall %}

    {% set batch = none if flags.EMPTY else covenant.checked_batch(node) %}
    {% do covenant.lock_relation(accepted) %}
    {% if flags.EMPTY %}
        {% do covenant.keep_accepted_rows(accepted, node) %}
    {% elif invocation_args_dict.get('sample') %}
        {% set outcome = covenant.publish_sample(accepted, node, batch) %}
    {% else %}
        {% set outcome = covenant.publish_batch(accepted, batch) %}
    {% endif %}

    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() %}
    {% if not flags.EMPTY %}
        {% do covenant.run_state().batches.pop(node.unique_id) %}
        {% do covenant.record_gate(node, 'passed', outcome) %}
    {% endif %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [accepted.incorporate(type='view') if covenant.is_view(accepted) else accepted]}) }}
{% endmaterialization %}


{# The gate's pre-hook. It checks upstream's types when the candidate, which usually does, was not selected in this run. #}
{% macro guard_gate(upstream) %}
    {% if execute and covenant.candidate_node().unique_id not in covenant.run_state().broken %}
        {% do covenant.guard_upstream(upstream, covenant.candidate_node()) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# The copy that kept the contract. A batch that broke it fails the node, once its rejects are stored. #}
{% macro checked_batch(node) %}
    {% set state = covenant.run_state() %}
    {% do covenant.stage_batch(node, ref(node.name)) if node.unique_id not in state.broken %}
    {% if state.broken[node.unique_id] %}
        {% do adapter.commit() %}
        {% set checks = state.broken[node.unique_id] | map(attribute='check') | join(', ') %}
        {% do exceptions.raise_compiler_error('The gate refused the batch, which broke ' ~ checks ~ '.') %}
    {% endif %}
    {{ return(state.batches[node.unique_id]) }}
{% endmacro %}


{# Returns what happened, for the log. #}
{% macro publish_batch(accepted, batch) %}
    {% do covenant.carry_removed_columns(accepted, batch) if covenant.relation_exists(accepted) %}
    {% set overtaken = covenant.replace_table(accepted, batch) == 'overtaken' %}
    {{ return('another run had published a later batch' if overtaken else 'the batch was published') }}
{% endmacro %}


{# A sample never takes the place of accepted rows. Where there are none, as in a new CI schema, it gives models something to read. #}
{% macro publish_sample(accepted, node, batch) %}
    {% if covenant.relation_exists(accepted) and covenant.has_rows(accepted) %}
        {% do covenant.keep_accepted_rows(accepted, node) %}
        {% do adapter.drop_relation(batch) %}
        {% set outcome = 'the sample was not published, because it would replace accepted rows' %}
    {% else %}
        {% do covenant.publish_batch(accepted, batch) %}
        {% set outcome = 'the sample was published, because the gate held no rows' %}
    {% endif %}
    {% do log('Covenant: ' ~ node.config.meta.contract ~ ' ' ~ node.config.meta.contract_version ~ ': ' ~ outcome ~ '.', info=true) %}
    {{ return(outcome) }}
{% endmacro %}


{# Readers' views name a removed field until dbt replaces them, so its column stays, without values. #}
{% macro carry_removed_columns(accepted, batch) %}
    {% set present = covenant.columns_of(batch) %}
    {% for name, type in covenant.describe_columns(accepted) if name | lower not in present %}
        {% do covenant.run_statement('alter table ' ~ batch.render() ~ ' add column ' ~ adapter.quote(name) ~ ' ' ~ type) %}
    {% endfor %}
{% endmacro %}
