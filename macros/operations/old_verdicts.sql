{#
    The condition for the rows of the result log that can go.
    log.contracts: only these, each a `name` and perhaps a `major`; none for all.
    log.bands: how many earlier builds each band compares with, by its check. log.notify_days: how far back --notify looks.
#}
{% macro select_old_verdicts(cutoff, log) %}
    {% set conditions, named = ['format_version = 1', 'checked_at <= ' ~ cutoff], [] %}
    {% for contract in log.contracts %}
        {% set major = " and contract_version like '" ~ contract.major | int ~ ".%'" if contract.major is not none else '' %}
        {% do named.append('contract = ' ~ covenant.literal(contract.name) ~ major) %}
    {% endfor %}
    {% do conditions.append('(' ~ named | join(' or ') ~ ')') if named %}
    {% set old = ['case when ' ~ conditions | join(' and ') ~ ' then 1 else 0 end = 1'] %}
    {% for needed in (covenant.select_band_history(log.bands), covenant.select_unposted(log.notify_days)) if needed %}
        {% do old.append('not ' ~ covenant.is_among(['invocation_id', 'check_name'], '(' ~ needed ~ ')')) %}
    {% endfor %}
    {{ return(old | join(' and ')) }}
{% endmacro %}


{# The rows that `earlier_builds` would read. #}
{% macro select_band_history(bands) %}
    {% set rows = [] %}
    {% for check, builds in bands.items() %}
        {% do rows.append([covenant.literal(check), builds | int]) %}
    {% endfor %}
    {% set query %}
        select invocation_id, check_name
        from (
            select invocation_id, check_name, row_number() over (partition by check_name order by logged_at desc) as place
            from {{ covenant.log_relation() }} as build
            where {{ covenant.is_comparable_build() }}
        ) as ranked
        join (select band, builds from {{ covenant.rows_of(rows, ['band', 'builds']) if rows }}) as bands on band = check_name
        where place <= builds
    {% endset %}
    {{ return(query if rows else none) }}
{% endmacro %}


{# The violations that `contracts report --notify` has yet to post. None if it has never been used. #}
{% macro select_unposted(days) %}
    {% set notified = covenant.log_relation('covenant_notified') %}
    {% if not covenant.relation_exists(notified) %}
        {{ return(none) }}
    {% endif %}
    {% set day = 'coalesce(judged_day, cast(checked_at as date))' %}
    {% set id = dbt.concat(['check_name', "'/'", covenant.as_text(day), "'/'", 'outcome']) %}
    {% set since = (covenant.now() - modules.datetime.timedelta(days=days - 1)).date() %}
    {% set query %}
        select invocation_id, check_name
        from {{ covenant.log_relation() }} as verdicts
        {# A gate's record is never posted as a violation, but tells that a violation's batch was refused. #}
        where outcome in ('failed', 'warned') and {{ day }} >= cast('{{ since }}' as date)
            and not {{ covenant.is_among([id], notified, ['violation']) }}
    {% endset %}
    {{ return(query) }}
{% endmacro %}
