{# A measurement with the facts of its check, and its outcome adjusted by `severity` and the var `contracts_accept`. #}
{% macro verdict(facts, severity, measured) %}
    {% set verdict = dict(facts, severity=severity | lower, **measured) %}
    {% if verdict.outcome == 'failed' %}
        {% if covenant.is_accepted(facts) %}
            {% do verdict.update(outcome='accepted') %}
        {% elif verdict.severity == 'warn' %}
            {% do verdict.update(outcome='warned') %}
        {% endif %}
    {% endif %}
    {{ return(verdict) }}
{% endmacro %}


{% macro is_accepted(facts) %}
    {{ return(facts.get('rule') in covenant.accepted_rules().get(facts.get('contract'), [])) }}
{% endmacro %}


{# The var `contracts_accept`, as lists of rules by contract. It admits unusual measurements, and never bad rows. #}
{% macro accepted_rules() %}
    {% set allowed = ['volume', 'drift', 'freshness', 'null_rate'] %}
    {% set written = var('contracts_accept', {}) or {} %}
    {% set advice = "Write the var as contracts_accept: {orders: [volume]}. It admits " ~ allowed | join(', ') ~ "." %}
    {% if written is not mapping %}
        {% do exceptions.raise_compiler_error(advice) %}
    {% endif %}
    {% set accepted = {} %}
    {% for contract, rules in written.items() %}
        {% set rules = rules if rules is sequence and rules is not string else [rules] %}
        {% for rule in rules if rule not in allowed %}
            {% do exceptions.raise_compiler_error("'" ~ rule ~ "' cannot be accepted. " ~ advice) %}
        {% endfor %}
        {% do accepted.update({contract: rules}) %}
    {% endfor %}
    {{ return(accepted) }}
{% endmacro %}
