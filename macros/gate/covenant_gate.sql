{# The table behind a gated view. It is changed only by a batch that this very run has copied and checked. #}
{% materialization covenant_gate, default %}
    {% set accepted, node = this.incorporate(type='table'), covenant.candidate_node() %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}
    {% call statement('main') %}select 1{% endcall %}

    {% do covenant.lock_relation(accepted) %}
    {% set gate = covenant.open_gate(node) %}
    {% set batch = none if flags.EMPTY else covenant.checked_batch(gate) %}
    {% do covenant.drop_unwanted_indexes(accepted) %}
    {% if not batch %}
        {% do covenant.keep_accepted_rows(accepted, node) %}
    {% elif invocation_args_dict.get('sample') %}
        {% set outcome = covenant.publish_sample(gate, batch) %}
    {% else %}
        {% set outcome = covenant.publish_batch(gate, batch) %}
    {% endif %}
    {% do covenant.complete_layout(accepted) %}
    {% do covenant.drop_scratch_tables(node.unique_id) %}

    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() %}
    {% do covenant.record_gate(node, 'passed', outcome) if batch %}
    {% if batch and 'increment' in gate.settings and not invocation_args_dict.get('sample') %}
        {% do log('Covenant: ' ~ gate.name ~ ': ' ~ outcome ~ '.', info=true) %}
    {% endif %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [accepted.incorporate(type='view') if covenant.is_view(accepted) else accepted]}) }}
{% endmaterialization %}


{# The gate's pre-hook. It checks upstream's types when the candidate, which usually does, was not selected in this run. #}
{% macro guard_gate(upstream) %}
    {% if execute and covenant.candidate_node().unique_id not in covenant.run_state().batches %}
        {% do covenant.guard_upstream(upstream, covenant.candidate_node()) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# The batch that kept the contract, or none while the gate is shut. One that broke it fails the node, once its rejects are stored. #}
{% macro checked_batch(gate) %}
    {% set node, batches = gate.node, covenant.run_state().batches %}
    {% set was_built = node.unique_id in batches %}
    {% if not was_built or covenant.is_outdated(gate, batches[node.unique_id]) %}
        {% do covenant.drop_scratch_tables(node.unique_id) %}
        {% do covenant.stage_batch(node, ref(node.name)) %}
    {% endif %}
    {% set batch = dict(batches[node.unique_id], has_old_view=not was_built) %}
    {% if batch.broken %}
        {% do adapter.commit() %}
        {% set checks = batch.broken | map(attribute='check') | join(', ') %}
        {% do exceptions.raise_compiler_error('The gate refused the batch, which broke ' ~ checks ~ '.') %}
    {% endif %}
    {{ return(none if batch.get('is_shut') else batch) }}
{% endmacro %}


{# Whether another run has changed what the batch's verdict rests on. That of a plain whole batch rests on no accepted row. #}
{% macro is_outdated(gate, batch) %}
    {% set state = covenant.read_gate_state(gate) %}
    {{ return(state.generation != batch.generation and (gate.settings or state.get('shut_at') or batch.get('is_shut'))) }}
{% endmacro %}
