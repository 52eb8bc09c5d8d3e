{#
    A pre-hook of the gate's models. dbt merges `grants` privilege by privilege, so no config can take back all that a project
    grants on every model, and the candidate would show readers a refused batch.
#}
{% macro withhold_grants() %}
    {% do config.get('grants').clear() if execute and config.get('grants') %}
    {{ return('') }}
{% endmacro %}


{# Most engines make the candidate anew at each build, without the grants that it had. #}
{% macro default__revoke_grants(relation) %}{% endmacro %}
