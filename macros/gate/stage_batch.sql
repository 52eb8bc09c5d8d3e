{#
    The post-hook of a candidate view. It makes the one copy of the batch, and checks that copy, so what is
    published is what was checked, whatever happens upstream meanwhile. It writes beside the running node, because
    under --defer the candidate may be production's.
#}
{% macro stage_batch(node=none, candidate=none) %}
    {% do adapter.dispatch('revoke_grants', 'covenant')(this) if execute and candidate is none %}
    {# `dbt clone` runs hooks too. #}
    {% if not covenant.is_building() or flags.EMPTY %}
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

    {% set rejects = covenant.rejects_relation(node) %}
    {% do covenant.keep_rejects(rejects, node, offending) %}
    {% if broken %}
        {% set kept = ' The offending rows are in ' ~ rejects.schema ~ '.' ~ rejects.identifier ~ '.' if offending else '' %}
        {% do covenant.record_gate(node, 'failed', 'the batch was not published; ' ~ covenant.describe_published_rows(node) ~ kept) %}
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


{# What readers see after a refusal. A view from before the gate is replaced only once a batch has passed. #}
{% macro describe_published_rows(node) %}
    {% set accepted = covenant.node_after(node) %}
    {% set view = covenant.node_relation(covenant.node_after(accepted)) %}
    {% set has_accepted = covenant.relation_exists(covenant.node_relation(accepted)) %}
    {% if covenant.relation_exists(view) and not (has_accepted and adapter.dispatch('may_read', 'covenant')(view, accepted.alias)) %}
        {{ return(view.schema ~ '.' ~ view.identifier ~ ' is not behind the gate until a batch passes, so its readers MAY SEE the refused rows.') }}
    {% endif %}
    {{ return('readers keep the last accepted rows.' if has_accepted else 'no batch has been accepted yet.') }}
{% endmacro %}


{# Whether a view may read the table of this name. Without the view's definition, that cannot be ruled out. #}
{% macro default__may_read(view, identifier) %}
    {{ return(true) }}
{% endmacro %}
