{#
    The post-hook of a candidate view. It makes the one copy of the batch, and checks that copy, so what is
    published is what was checked, whatever happens upstream meanwhile. It writes beside the running node, because
    under --defer the candidate may be production's.
#}
{% macro stage_batch(node=none, candidate=none) %}
    {% if not execute or flags.EMPTY %}
        {{ return('') }}
    {% endif %}
    {% set node, candidate, state = node or model, candidate or this, covenant.run_state() %}
    {% do covenant.lock_relation(covenant.relation_beside(node.alias)) %}
    {% set batch = covenant.new_batch_relation(node) %}
    {% set names = covenant.declared_columns(node) | join(', ') %}
    {% do covenant.copy_rows(batch, 'select ' ~ names ~ ' from ' ~ candidate.render()) %}

    {% set broken, offending = [], [] %}
    {% for entry in node.config.meta.checks %}
        {% set facts, arguments = dict(covenant.contract_facts(node), **entry.facts), dict(entry.arguments) %}
        {% for key, template in entry.get('templates', {}).items() %}
            {% do arguments.update({key: render(template)}) %}
        {% endfor %}
        {% set found = covenant.check(entry.test, batch, arguments, facts) %}
        {% set verdict = covenant.verdict(facts, entry.severity, covenant.judge_rows(found, facts) if 'rows' in found else found) %}
        {% do state.verdicts.update({facts.check: verdict}) %}
        {% if verdict.outcome == 'failed' %}
            {% do broken.append(verdict) %}
            {% do offending.append([facts, found.rejects]) if 'rejects' in found %}
        {% endif %}
    {% endfor %}

    {% set rejects = covenant.relation_beside(node.alias | replace('__candidate', '__rejects')) %}
    {% do covenant.keep_rejects(rejects, node, offending) %}
    {% if broken %}
        {% set kept = ' The offending rows are in ' ~ rejects.schema ~ '.' ~ rejects.identifier ~ '.' if offending else '' %}
        {% do covenant.record_gate(node, 'failed', 'the batch was not published; readers keep the last accepted rows, if any.' ~ kept) %}
        {% do adapter.drop_relation(batch) %}
    {% else %}
        {% do state.batches.update({node.unique_id: batch}) %}
    {% endif %}
    {% do state.broken.update({node.unique_id: broken}) %}
    {{ return('') }}
{% endmacro %}


{% macro record_gate(node, outcome, seen) %}
    {% do covenant.record_verdict(node, 'gate', 'only a batch that keeps the contract is published', {'outcome': outcome, 'seen': seen}) %}
{% endmacro %}


{% macro relation_beside(identifier) %}
    {{ return(api.Relation.create(database=this.database, schema=this.schema, identifier=identifier, type='table')) }}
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
