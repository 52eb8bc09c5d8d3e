{#
    What the nodes of one run tell each other. `graph` is the one object that they all share.
    verdicts: by check. queries: the offending rows of a test, by check.
    batches and scratch: by candidate, the batch that was checked, and the tables that were made for it.
    windows: for each `increment` without a gate, which rows its tests read.
#}
{% macro run_state() %}
    {{ return(graph.setdefault('covenant_' ~ invocation_id, {'verdicts': {}, 'queries': {}, 'batches': {}, 'scratch': {}, 'windows': {}})) }}
{% endmacro %}


{# Which contract a generated model belongs to. #}
{% macro contract_facts(node) %}
    {% set facts = {} %}
    {% for key in ('contract', 'contract_version', 'owner', 'contact') if key in node.config.meta %}
        {% do facts.update({key: node.config.meta[key]}) %}
    {% endfor %}
    {{ return(facts) }}
{% endmacro %}


{# Stores the verdict of a step that is not a dbt test, such as the type guard. #}
{% macro record_verdict(node, rule, promised, measured) %}
    {% set suffix = '' if node.get('version') is none else '_v' ~ node.version %}
    {% set name = node.name | replace('__candidate', '') ~ suffix ~ '_' ~ rule %}
    {% set verdict = covenant.verdict(dict(covenant.contract_facts(node), check=name, rule=rule, promised=promised), 'error', measured) %}
    {% do covenant.run_state().verdicts.update({name: verdict}) %}
    {{ return(verdict) }}
{% endmacro %}
