{#
    Takes the offending rows out of the batch, and puts the last good rows of their keys in.
    That can break a promise on keys, such as when a held row's old code is now another row's. So those are checked again.
#}
{% macro quarantine_rows(gate, batch, checks, offending) %}
    {% set verdicts, broken, rounds = covenant.run_state().verdicts, {}, [offending] %}
    {% set on_keys = checks | selectattr('scope', 'equalto', 'key') | rejectattr('facts.rule', 'equalto', 'grain') | list %}
    {% do batch.update(rows_held=0) %}
    {% for round in range(1, 21) %}
        {% for facts, _ in rounds[-1] %}
            {% do broken.setdefault(facts.check, verdicts[facts.check]) %}
        {% endfor %}
        {% if not rounds[-1] or not covenant.hold_rows(gate, batch, checks, rounds[-1], round) %}{% break %}{% endif %}
        {% do rounds.append(covenant.run_gate_checks(gate, batch, on_keys)) %}
    {% endfor %}

    {% set still_broken = rounds[-1] | map('first') | map(attribute='check') | list %}
    {% do batch.update(is_over_max=covenant.is_over_max(gate, batch)) %}
    {% for check, verdict in broken.items() if check not in still_broken %}
        {% do verdicts.update({check: verdict if batch.is_over_max else dict(verdict, outcome='warned', held=true)}) %}
    {% endfor %}
{% endmacro %}


{# Returns how many rows it held. `batch.held` lists them, with their keys and the checks that they broke. #}
{% macro hold_rows(gate, batch, checks, offending, round) %}
    {% set fingerprint, row_hash = covenant.fingerprint(gate.columns), covenant.hash_reject(gate) %}
    {% set query %}
        {% for facts, rows in offending %}
        select
            {{ round }} as covenant_round, cast({{ covenant.literal(facts.check) }} as {{ covenant.engine_record().text }}) as covenant_check,
            {{ fingerprint }} as covenant_row, {{ row_hash }} as covenant_row_hash{% for name in gate.key %}, {{ name }}{% endfor %}
        from ({{ rows }}) as offending
        {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% set held = covenant.make_scratch_table(gate, 'held' ~ round, query) %}
    {% do covenant.run_statement('insert into ' ~ batch.held ~ ' select * from ' ~ held) if 'held' in batch %}
    {% do batch.setdefault('held', held) %}

    {% set leaving = {'expressions': [fingerprint], 'rows': held, 'columns': ['covenant_row']} %}
    {% set count = covenant.count_rows(batch.table, covenant.is_leaving(leaving)) %}
    {% do covenant.change_rows(batch.table, gate.columns, leaving, covenant.select_last_good_rows(gate, batch, checks, held)) if count %}
    {% do batch.update(rows_held=batch.rows_held + count) %}
    {{ return(count) }}
{% endmacro %}


{# A row that was accepted before a promise was tightened is good only if it keeps that promise too. #}
{% macro select_last_good_rows(gate, batch, checks, held) %}
    {% if not gate.key or not batch.has_earlier or batch.retyped %}
        {% set nothing = [] %}
        {% for name, type in gate.columns.items() %}
            {% do nothing.append('cast(null as ' ~ type ~ ') as ' ~ name) %}
        {% endfor %}
        {{ return('(select ' ~ nothing | join(', ') ~ ' from ' ~ held ~ ' where 1 = 0)') }}
    {% endif %}
    {% set rows = 'select * from ' ~ batch.earlier ~ ' as earlier where ' ~ covenant.is_among(gate.key, held) %}
    {% if not batch.tightened %}
        {{ return('(' ~ rows ~ ')') }}
    {% endif %}
    {% set table, conditions = covenant.make_scratch_table(gate, 'last good ' ~ held.identifier, rows), ['1 = 1'] %}
    {% for check in checks if check.severity == 'error' and check.test != 'row_change' and (check.scope == 'row' or check.facts.rule == 'grain') %}
        {% set found = covenant.run_gate_check(gate, dict(batch, table=table), check) %}
        {% do conditions.append('not ' ~ covenant.is_among(gate.key, '(' ~ found.rejects ~ ')')) if 'rejects' in found %}
    {% endfor %}
    {{ return('(select * from ' ~ table ~ ' where ' ~ conditions | join(' and ') ~ ')') }}
{% endmacro %}


{# An increment reads again what earlier batches held. Those rows are left out of its share, or a quiet day would be refused. #}
{% macro is_over_max(gate, batch) %}
    {% set most = gate.settings.quarantine %}
    {% if 'rows' in most or not batch.rows_held %}
        {{ return(batch.rows_held > most.get('rows', 0)) }}
    {% endif %}
    {% set known = covenant.count_rows_held_before(gate, batch) if batch.since else 0 %}
    {{ return(batch.rows_held - known > (most.share * (batch.rows_read - known)) | round(9)) }}
{% endmacro %}


{% macro count_rows_held_before(gate, batch) %}
    {% set rejects = '(select * from ' ~ gate.rejects ~ ' where covenant_resolved_at is null and covenant_held_in is not null)' %}
    {% set query %}
        select coalesce(sum(copies), 0) as total
        from (
            select max(copies) as copies
            from (
                select covenant_row, covenant_check, count(*) as copies
                from {{ batch.held }}
                where {{ covenant.is_among(['covenant_row_hash'], rejects) }}
                group by covenant_row, covenant_check
            ) as by_check
            group by covenant_row
        ) as by_row
    {% endset %}
    {{ return(run_query(query)[0][0] | int) }}
{% endmacro %}


{# The check `quarantine`: how many rows were held, and why. #}
{% macro check_held_rows(relation, arguments, facts) %}
    {% set batch = arguments.batch %}
    {% if not batch.rows_held %}
        {{ return({'outcome': 'passed', 'seen': 'no row was held', 'value': 0}) }}
    {% endif %}
    {% set verdicts, reasons = covenant.run_state().verdicts, [] %}
    {% for check, count in run_query('select covenant_check, count(*) as total from ' ~ batch.held ~ ' group by covenant_check order by 2 desc, 1') %}
        {% do reasons.append(covenant.format_number(count) ~ ' broke ' ~ check) %}
    {% endfor %}
    {% set share = covenant.format_number(batch.rows_held) ~ ' of ' ~ covenant.format_count(batch.rows_read, 'row') %}
    {% set fate = ' would be held, which is too many: ' if batch.is_over_max else ' held: ' %}
    {% set rejects = arguments.gate.rejects %}
    {{ return({
        'outcome': 'failed',
        'seen': share ~ fate ~ reasons | join(', ') ~ '. They are in ' ~ covenant.name_relation(rejects),
        'value': batch.rows_held,
    }) }}
{% endmacro %}
