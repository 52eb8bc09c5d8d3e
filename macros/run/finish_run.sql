{# The package's on-run-end hook: says what was broken or not checked, and returns the statement that logs it all. #}
{% macro finish_run(results) %}
    {% if not execute %}
        {# dbt parses the hook before it builds anything, so a mistyped var gives one error and changes nothing. #}
        {% do [covenant.now(), covenant.is_sample(), covenant.accepted_rules(), covenant.keeps_log()] %}
    {% endif %}
    {% if not covenant.is_building() %}
        {{ return('') }}
    {% endif %}
    {% do covenant.print_unused_acceptances() %}
    {% set state = covenant.run_state() %}
    {% for batch in state.batches.values() %}
        {% do adapter.drop_relation(batch) %}
    {% endfor %}
    {% for result in results if result.node.resource_type == 'test' %}
        {% set facts = result.node.config.meta or {} %}
        {% if 'contract_version' in facts and 'check' in facts and facts.check not in state.verdicts %}
            {% set measured = covenant.measure_test_result(result, facts, state.queries.get(facts.check)) %}
            {% do state.verdicts.update({facts.check: covenant.verdict(facts, result.node.config.severity, measured)}) %}
        {% endif %}
    {% endfor %}

    {% set verdicts = state.verdicts.values() | selectattr('contract_version') | sort(attribute='check') %}
    {% if not verdicts %}
        {{ return('') }}
    {% endif %}
    {% do covenant.print_verdicts(verdicts) %}
    {{ return(covenant.closing_statement(verdicts) if covenant.prepare_log(verdicts) else '') }}
{% endmacro %}


{# dbt tells only how many rows a test returned, so a failed test's query runs again to get their values. #}
{% macro measure_test_result(result, facts, query) %}
    {% set reason = 'skipped after an earlier failure' if result.status == 'skipped' else covenant.reason_not_to_check(facts.rule) %}
    {% if reason %}
        {{ return({'outcome': 'not_checked', 'seen': reason}) }}
    {% elif result.failures is none %}
        {{ return({'outcome': 'error', 'seen': 'the test could not run; its error is in the output of dbt'}) }}
    {% elif result.failures == 0 %}
        {{ return({'outcome': 'passed', 'seen': ''}) }}
    {% endif %}
    {% set builtin = {
        'accepted_values': {'shows': ['value_field'], 'weight': 'n_records'},
        'unique': {'shows': ['unique_field'], 'weight': 'n_records', 'repeats': true},
        'relationships': {'shows': ['from_field']},
    } %}
    {% set shape = query or builtin.get(result.node.test_metadata.name, {}) %}
    {{ return(covenant.judge_rows(dict(shape, rows=result.node.compiled_code), facts)) }}
{% endmacro %}
