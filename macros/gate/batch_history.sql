{# One row for each batch, rollback and resume of a gate. The last row's `state` is all that the next build needs to know. #}
{% macro history_columns() %}
    {% set engine, count = covenant.engine_record(), dbt.type_bigint() %}
    {{ return({
        'format_version': dbt.type_int(), 'event_number': count, 'event': engine.text, 'happened_at': engine.timestamp,
        'invocation_id': engine.text, 'contract_version': engine.text, 'summary': engine.text, 'mark': engine.text,
        'rows_read': count, 'rows_added': count, 'rows_removed': count, 'rows_held': count, 'state': engine.text,
    }) }}
{% endmacro %}


{#
    number: that of the last event. generation: that of the last event which was no refusal.
    shut_at: when a rollback shut the gate. mark: where the next increment starts, before its lookback.
    promises: what every accepted row was checked for. columns_hash: the columns of the last batch.
    way_back: what `roll_back` needs to undo the last batch that changed anything.
#}
{% macro read_gate_state(gate) %}
    {% set rows = [] %}
    {% if covenant.has_table(gate.batches) %}
        {% set rows = run_query(
            'select format_version, event_number, state from ' ~ gate.batches.render() ~ ' order by event_number desc limit 1'
        ) %}
    {% endif %}
    {% if not rows | length %}
        {{ return({'number': 0, 'generation': 0}) }}
    {% elif rows[0][0] != 1 %}
        {% do exceptions.raise_compiler_error(
            covenant.name_relation(gate.batches) ~ ' has format ' ~ rows[0][0] ~ ', which a later release of Covenant'
            ~ ' wrote. Readers keep what they had. Upgrade the dbt package covenant.'
        ) %}
    {% endif %}
    {{ return(dict(fromjson(rows[0][2]), number=rows[0][1] | int)) }}
{% endmacro %}


{# `event` is published, refused, rolled_back or resumed. `changed` holds the parts of the state that it changes. #}
{% macro record_event(gate, event, summary, counts={}, changed={}) %}
    {% set columns = covenant.history_columns() %}
    {% do covenant.lock_relation(gate.batches) %}
    {% do covenant.add_columns(gate.batches, columns) if not covenant.has_table(gate.batches) %}
    {% set state = dict(covenant.read_gate_state(gate), **changed) %}
    {% set number = state.pop('number') + 1 %}
    {% do state.update(generation=number) if event != 'refused' %}
    {% set row = dict(
        counts, format_version=1, event_number=number, event=event, happened_at=covenant.format_clock(),
        invocation_id=invocation_id, contract_version=gate.node.config.meta.contract_version, summary=summary,
        mark=state.get('mark'), state=tojson(state)
    ) %}
    {% set values = [] %}
    {% for name, type in columns.items() %}
        {% set value = 'null' if row.get(name) is none else covenant.literal(row[name] | string) %}
        {% do values.append('cast(' ~ value ~ ' as ' ~ type ~ ')') %}
    {% endfor %}
    {% do covenant.run_statement('insert into ' ~ gate.batches.render() ~ ' (' ~ columns | join(', ') ~ ') select ' ~ values | join(', ')) %}
{% endmacro %}
