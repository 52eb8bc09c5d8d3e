{# Runs the gate's checks, keeps the rejects, and returns the verdicts that refuse the batch. #}
{% macro judge_batch(gate, batch) %}
    {% set checks = covenant.list_gate_checks(gate) %}
    {% set on_rows = checks | selectattr('scope', 'in', ('row', 'key')) | list %}
    {% do batch.update(published=covenant.preview_publication(gate, batch)) %}

    {% set offending = covenant.run_gate_checks(gate, batch, on_rows) %}
    {% do covenant.quarantine_rows(gate, batch, on_rows, offending) if 'quarantine' in gate.settings %}
    {% do offending.extend(covenant.run_gate_checks(gate, batch, checks | reject('in', on_rows) | list)) %}
    {% do covenant.run_statement('drop view ' ~ batch.published.render()) if batch.since %}

    {% set verdicts, broken = covenant.run_state().verdicts, [] %}
    {% for check in checks if verdicts[check.facts.check].outcome == 'failed' %}
        {% do broken.append(verdicts[check.facts.check]) %}
    {% endfor %}
    {% do batch.update(has_rejects=offending | length > 0) %}
    {{ return(broken) }}
{% endmacro %}


{# A gate that takes every batch whole gives its checks no scope, since they all read the same rows. #}
{% macro list_gate_checks(gate) %}
    {% set checks = [] %}
    {% for entry in gate.node.config.meta.checks %}
        {% set facts = dict(covenant.contract_facts(gate.node), **entry.facts) %}
        {% do checks.append(dict(entry, facts=facts, scope=entry.get('scope', 'table'))) %}
    {% endfor %}
    {{ return(checks) }}
{% endmacro %}


{# What readers would see if the batch passed. For an increment that is a view, so a check reads only what it needs of the history. #}
{% macro preview_publication(gate, batch) %}
    {% if not batch.since %}
        {{ return(batch.table) }}
    {% endif %}
    {% set view, names = covenant.relation_beside('covenant_' ~ local_md5(invocation_id ~ gate.node.alias)), gate.columns | join(', ') %}
    {% set create %}
        create view {{ view.render() }} as
        select {{ names }} from {{ batch.table }}
        union all
        select {{ names }} from {{ gate.accepted }}
        where {{ gate.settings.increment.column }} < {{ batch.since }}
            {{ 'and not ' ~ covenant.is_among(gate.key, batch.earlier) if batch.oldest != batch.since }}
    {% endset %}
    {% do covenant.run_statement(create) %}
    {{ return(view) }}
{% endmacro %}


{# Records each verdict, and stores and returns the offending rows: for each broken check, its facts and a query. #}
{% macro run_gate_checks(gate, batch, checks) %}
    {% set offending = [] %}
    {% for check in checks %}
        {% set found = covenant.run_gate_check(gate, batch, check) %}
        {% set measured = covenant.judge_rows(found, check.facts) if 'rows' in found else found %}
        {% set verdict = covenant.verdict(check.facts, check.severity, measured) %}
        {% do covenant.run_state().verdicts.update({check.facts.check: verdict}) %}
        {% if verdict.outcome == 'failed' and 'rejects' in found %}
            {% do offending.append([check.facts, covenant.keep_batch_rows(gate, batch, check, found.rejects)]) %}
        {% endif %}
    {% endfor %}
    {% do covenant.keep_rejects(gate, offending) %}
    {{ return(offending) }}
{% endmacro %}


{% macro run_gate_check(gate, batch, check) %}
    {% set arguments = dict(check.arguments, gate=gate, batch=batch) %}
    {% for key, template in check.get('templates', {}).items() %}
        {% do arguments.update({key: render(template)}) %}
    {% endfor %}
    {# A batch replaces the rows of its own keys, so the grain can break only inside it. #}
    {% set reads_batch_alone = check.scope == 'row' or check.facts.rule == 'grain' %}
    {% do arguments.update(values_from=batch.table) if batch.since and not reads_batch_alone %}
    {{ return(covenant.check(check.test, batch.table if reads_batch_alone else batch.published, arguments, check.facts)) }}
{% endmacro %}


{# A check on a key also finds the accepted rows that the batch clashes with. Those are no rejects. #}
{% macro keep_batch_rows(gate, batch, check, rows) %}
    {% if check.scope != 'key' or check.facts.rule == 'grain' or not gate.key or not (batch.since or 'held' in batch) %}
        {{ return(rows) }}
    {% endif %}
    {% set not_held = 'not ' ~ covenant.is_among(gate.key, batch.held) if 'held' in batch else '1 = 1' %}
    {% set clashing = 'select * from (' ~ rows ~ ') as clashing where ' ~ not_held %}
    {% if not batch.since %}
        {{ return(clashing) }}
    {% endif %}
    {# Snowflake and BigQuery refuse a correlated subquery under `or`. #}
    {{ return(
        clashing ~ ' and ' ~ covenant.is_among(gate.key, batch.table)
        ~ '\nunion all\n' ~ clashing ~ ' and (' ~ gate.key | join(' is null or ') ~ ' is null)'
    ) }}
{% endmacro %}
