{# It only reads. Any of a gate's tables may be missing, and those of version 0.1.0 have no history and no resolved rejects. #}
{% macro gate_status(candidates) %}
    {% set answers = [] %}
    {% for candidate in candidates %}
        {% do answers.append(covenant.read_gate_status(covenant.open_named_gate(candidate))) %}
    {% endfor %}
    {% do covenant.print_gate_answer(answers) %}
{% endmacro %}


{% macro read_gate_status(gate) %}
    {% set state, increment = covenant.read_gate_state(gate), gate.settings.get('increment', {}) %}
    {% set obstacle = covenant.describe_view(gate.accepted) if covenant.is_view(gate.accepted) else covenant.find_rollback_obstacle(gate, state) %}
    {{ return({
        'is_built': covenant.has_table(gate.accepted),
        'shut_at': state.get('shut_at'),
        'mark': state.get('mark') if increment and not increment.personal else none,
        'events': covenant.read_last_events(gate) if state.number else [],
        'obstacle': obstacle,
        'way_back': none if obstacle else {
            'published_at': state.way_back.published_at,
            'rows_added': state.way_back.rows_added,
            'rows_removed': state.way_back.rows_removed,
        },
        'rejects_table': covenant.name_relation(gate.rejects),
        'open_rejects': covenant.count_open_rejects(gate) if covenant.has_table(gate.rejects) else [],
    }) }}
{% endmacro %}


{# The last event of each kind. #}
{% macro read_last_events(gate) %}
    {% set query %}
        select * from {{ gate.batches }}
        where event_number in (select max(event_number) from {{ gate.batches }} group by event)
    {% endset %}
    {{ return(covenant.fetch_records(query, [
        'event_number', 'event', 'happened_at', 'contract_version', 'summary', 'rows_read', 'rows_added', 'rows_removed', 'rows_held',
    ])) }}
{% endmacro %}


{% macro count_open_rejects(gate) %}
    {% set query %}
        select covenant_rule, covenant_check, count(*) as total, min(covenant_rejected_at) as oldest
        from {{ gate.rejects }}
        {{ 'where covenant_resolved_at is null' if 'covenant_resolved_at' in covenant.columns_of(gate.rejects) }}
        group by covenant_rule, covenant_check
    {% endset %}
    {{ return(covenant.fetch_records(query, ['covenant_rule', 'covenant_check', 'total', 'oldest'])) }}
{% endmacro %}
