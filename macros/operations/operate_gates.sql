{# The operations behind `contracts gate`. They name a gate by its candidate model, and print one line of JSON. #}
{% macro print_gate_answer(answer) %}
    {% do print('covenant-gate: ' ~ tojson(answer)) %}
{% endmacro %}


{# An operation has no `this`, so the gate's tables are looked for beside its candidate. #}
{% macro open_named_gate(candidate) %}
    {% set node = graph.nodes.get('model.' ~ project_name ~ '.' ~ candidate) %}
    {% if not node %}
        {% do exceptions.raise_compiler_error('There is no enabled model ' ~ candidate ~ '. Run `contracts generate`.') %}
    {% endif %}
    {% do covenant.run_state().update(home=covenant.node_relation(node)) %}
    {{ return(covenant.open_gate(node)) }}
{% endmacro %}


{% macro gate_rollback(candidate) %}
    {% set gate = covenant.open_named_gate(candidate) %}
    {% set answer = covenant.refuse_view([gate.accepted, gate.rejects, gate.batches]) or covenant.roll_back_gate(gate) %}
    {% if answer.done %}
        {% do covenant.log_gate_event(gate, 'warned', covenant.describe_shut_gate(gate, covenant.format_clock())) %}
    {% endif %}
    {% do covenant.print_gate_answer(answer) %}
{% endmacro %}


{% macro gate_resume(candidate) %}
    {% set gate = covenant.open_named_gate(candidate) %}
    {% set answer = covenant.refuse_view([gate.batches]) or covenant.resume_gate(gate) %}
    {% do covenant.log_gate_event(gate, 'not_checked', answer.message) if answer.done %}
    {% do covenant.print_gate_answer(answer) %}
{% endmacro %}


{% macro refuse_view(tables) %}
    {% for table in tables if covenant.is_view(table) %}
        {{ return({'done': false, 'is_view': true, 'message': 'nothing was changed, because ' ~ covenant.describe_view(table)}) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro describe_view(table) %}
    {{ return(covenant.name_relation(table) ~ ' is a view, as `dbt clone` leaves, and its rows are those of another table') }}
{% endmacro %}


{# So that `contracts report` knows whether the gate is shut without waiting for a build. #}
{% macro log_gate_event(gate, outcome, seen) %}
    {% do covenant.record_gate(gate.node, outcome, seen) %}
    {% set verdicts = covenant.run_state().verdicts.values() | list %}
    {% if covenant.prepare_log(verdicts) %}
        {% do covenant.run_statement(covenant.log_statement(verdicts)) %}
        {% do adapter.commit() %}
    {% endif %}
{% endmacro %}
