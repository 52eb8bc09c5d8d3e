{#
    Stores what the batch changes, in place of what the batch before it changed, and counts it. Rows that stay are not stored.
    `changes` has the fingerprint of each row that comes or goes, and `replaced` has the rows that go.
#}
{% macro record_changes(gate, batch, number) %}
    {% set fingerprint = covenant.fingerprint(gate.columns) %}
    {% set query %}
        select 1 as format_version, {{ number }} as event_number, covenant_row, sum(was) as rows_before, sum(1 - was) as rows_after
        from (
            select {{ fingerprint }} as covenant_row, 1 as was from {{ batch.earlier }} as earlier
            union all
            select {{ fingerprint }}, 0 from {{ batch.table }}
        ) as both_sides
        group by covenant_row
        having 2 * sum(was) <> count(*)
    {% endset %}
    {% set changes = covenant.make_scratch_table(gate, 'changes', query) %}
    {% set removed, added = run_query(
        'select coalesce(sum(rows_before), 0) as removed, coalesce(sum(rows_after), 0) as added from ' ~ changes
    )[0] | map('int') %}
    {% if removed or added %}
        {% set goes = covenant.is_among([fingerprint], changes, ['covenant_row']) if removed else '1 = 0' %}
        {% do covenant.drop_table(gate.changes) %}
        {% do covenant.drop_table(gate.replaced) %}
        {% do covenant.copy_rows(gate.changes, 'select * from ' ~ changes) %}
        {% do covenant.copy_rows(gate.replaced, 'select * from ' ~ batch.earlier ~ ' as earlier where ' ~ goes) %}
    {% endif %}
    {{ return({'rows_added': added, 'rows_removed': removed}) }}
{% endmacro %}


{# Why the last batch cannot be taken back, or none. #}
{% macro find_rollback_obstacle(gate, state) %}
    {% set way_back = state.get('way_back') %}
    {% if state.get('shut_at') %}
        {{ return('it was rolled back at ' ~ state.shut_at ~ ' UTC already, and only one batch can be taken back') }}
    {% elif not way_back %}
        {{ return('no batch that can be taken back is on record') }}
    {% elif 'obstacle' in way_back %}
        {{ return(way_back.obstacle) }}
    {% endif %}
    {% for table in (gate.accepted, gate.changes, gate.replaced) if not covenant.has_table(table) or covenant.is_view(table) %}
        {{ return('the table ' ~ covenant.name_relation(table) ~ ' is gone') }}
    {% endfor %}
    {% if covenant.find_missing_columns(gate.accepted, way_back.columns)
        or not covenant.has_rows(gate.changes, 'event_number = ' ~ way_back.number)
        or covenant.count_rows(gate.accepted, covenant.is_leaving(covenant.find_changed_rows(gate, way_back.columns))) != way_back.rows_added %}
        {{ return('the accepted table no longer has the rows that the batch of ' ~ way_back.published_at ~ ' UTC gave it') }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{% macro find_changed_rows(gate, columns) %}
    {{ return({'expressions': [covenant.fingerprint(columns)], 'rows': gate.changes, 'columns': ['covenant_row']}) }}
{% endmacro %}


{# Restores the rows from before the last batch that changed any, and shuts the gate. Returns `done` and a `message`. #}
{% macro roll_back_gate(gate) %}
    {% do covenant.lock_relation(gate.accepted) %}
    {% set state = covenant.read_gate_state(gate) %}
    {% set obstacle = covenant.find_rollback_obstacle(gate, state) %}
    {% if obstacle %}
        {{ return({'done': false, 'message': 'nothing was rolled back, because ' ~ obstacle}) }}
    {% endif %}
    {% set way_back = state.way_back %}
    {% set leaving = covenant.find_changed_rows(gate, way_back.columns) if way_back.rows_added else none %}
    {% do covenant.change_rows(gate.accepted, way_back.columns, leaving, gate.replaced) %}
    {% do covenant.reopen_rejects(gate, way_back.number) %}
    {% set message = 'the batch of ' ~ way_back.published_at ~ ' UTC was taken back: ' ~ covenant.format_count(way_back.rows_added, 'row')
        ~ ' taken out and ' ~ covenant.format_number(way_back.rows_removed) ~ ' put back' %}
    {% do covenant.record_event(
        gate, 'rolled_back', message, {'rows_added': way_back.rows_removed, 'rows_removed': way_back.rows_added},
        dict(way_back.before, promises=covenant.find_restored_promises(state), way_back=none, shut_at=covenant.format_clock())
    ) %}
    {% do covenant.drop_table(gate.changes) %}
    {% do covenant.drop_table(gate.replaced) %}
    {% do adapter.commit() %}
    {{ return({'done': true, 'message': message}) }}
{% endmacro %}


{# A field that was removed meanwhile has lost its values for good. If it comes back it must count as new, so that all rows are read. #}
{% macro find_restored_promises(state) %}
    {% set restored = {} %}
    {% for name, promise in (state.way_back.before.promises or {}).items() %}
        {% set is_kept = name.split(' ', 1)[-1] in state.way_back.columns and name in (state.get('promises') or [name]) %}
        {% do restored.update({name: promise}) if is_kept or not name.startswith('field ') %}
    {% endfor %}
    {{ return(restored or none) }}
{% endmacro %}


{% macro resume_gate(gate) %}
    {% do covenant.lock_relation(gate.accepted) %}
    {% if not covenant.read_gate_state(gate).get('shut_at') %}
        {{ return({'done': false, 'message': 'the gate was not shut'}) }}
    {% endif %}
    {% set message = 'the gate is open, and the next build takes a batch' %}
    {% do covenant.record_event(gate, 'resumed', message, changed={'shut_at': none}) %}
    {% do adapter.commit() %}
    {{ return({'done': true, 'message': message}) }}
{% endmacro %}
