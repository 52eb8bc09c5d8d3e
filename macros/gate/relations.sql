{# The gate's nodes are found through the graph, because a project's naming macros can make anything of an alias. #}
{% macro candidate_node() %}
    {{ return(graph.nodes[modules.re.sub('__accepted$', '__candidate', model.unique_id)]) }}
{% endmacro %}


{# The next model of the same contract version: the accepted table after the candidate, and the published view after that. #}
{% macro node_after(node) %}
    {% for other in graph.nodes.values() if other.resource_type == 'model' and node.unique_id in other.depends_on.nodes %}
        {% if covenant.contract_facts(other) == covenant.contract_facts(node) %}
            {{ return(other) }}
        {% endif %}
    {% endfor %}
{% endmacro %}


{% macro node_relation(node) %}
    {{ return(this.incorporate(path={'database': node.database, 'schema': node.schema, 'identifier': node.alias})) }}
{% endmacro %}


{# The rejects are no dbt model, but get the name that the project would give to one. #}
{% macro rejects_relation(node) %}
    {# Version 0.1.0 took the name from the candidate's alias, and a table that it made stays in use. #}
    {% set earlier = covenant.relation_beside(node.alias | replace('__candidate', '__rejects')) %}
    {% if earlier.identifier != node.alias and covenant.relation_exists(earlier) %}
        {{ return(earlier) }}
    {% endif %}
    {% set name, candidate = modules.re.sub('__candidate$', '__rejects', node.name), graph.nodes[node.unique_id] %}
    {% set alias = generate_alias_name(name if candidate.config.alias else none, dict(candidate, name=name, alias=name)) | trim %}
    {# A macro that heeds neither the name nor the alias gives the candidate's own. #}
    {{ return(covenant.relation_beside(name if alias | lower == node.alias | lower else alias)) }}
{% endmacro %}


{% macro relation_beside(identifier) %}
    {{ return(this.incorporate(path={'identifier': identifier}, type='table')) }}
{% endmacro %}


{# Each run has a table of its own, so that two at once cannot mix. What a killed run left is dropped a day later. #}
{% macro new_batch_relation(node, purpose='') %}
    {% set prefix, now = 'batch_' ~ local_md5(node.alias)[:8] ~ '_', run_started_at.timestamp() | int %}
    {% for name in adapter.dispatch('tables_beside', 'covenant')(this) %}
        {% set started = modules.re.fullmatch(prefix ~ '(\\d+)_[0-9a-f]{8}', name | lower) %}
        {% do adapter.drop_relation(covenant.relation_beside(name)) if started and started[1] | int < now - 86400 %}
    {% endfor %}
    {{ return(covenant.relation_beside(prefix ~ now ~ '_' ~ local_md5(invocation_id ~ purpose)[:8])) }}
{% endmacro %}


{% macro default__tables_beside(relation) %}
    {{ return(list_relations_without_caching(relation) | map(attribute=1) | list) }}
{% endmacro %}
